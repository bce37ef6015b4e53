from pathlib import Path

import pytest

from pagetext_retriever import extract
from pagetext_retriever.model.kinds import KINDS
from pagetext_retriever.version import sources_of

SOURCES = {name: sources_of(kind) for name, kind in KINDS.items()}
ARTICLES = {name for name, kind in KINDS.items() if kind.is_article}


@pytest.mark.parametrize(
    ("source", "kinds"),
    [
        ("markdown_text.py", ARTICLES),
        ("site_rules.py", set(KINDS)),
        ("xml_feed.py", {"feed", "items"}),
        ("feedparser", {"feed", "items"}),
        ("glyphs.py", {"pdf"}),
        ("pdfminer.six", {"pdf"}),
        ("spool.py", set()),
    ],
)
def test_a_change_outdates_the_kinds_that_it_shapes(source, kinds):
    shaped = {name for name, (files, libraries) in SOURCES.items() if source in {*(f.name for f in files), *libraries}}
    assert shaped == kinds


def test_every_file_of_extraction_counts_towards_some_version():
    counted = set().union(*(files for files, _ in SOURCES.values()))
    files = {file for file in Path(extract.__path__[0]).rglob("*.*") if file.suffix != ".pyc"}
    assert {file.name for file in files - counted} - {"__init__.py"} == {"no_feed.py", "pipeline.py", "trace.py"}
