import textwrap

import pytest

from pagetext_retriever.extract import pipeline
from pagetext_retriever.model.document import Document
from tests.support.drafts import URL
from tests.support.pages import PARAGRAPHS, paragraphs


def read(text, charset="utf-8"):
    return pipeline.draft(Document(URL, f"text/plain; charset={charset}", text.encode(charset), kind="text"))


def test_wrapped_lines_become_paragraphs():
    assert read("\n\n".join(textwrap.fill(text, 60) for text in PARAGRAPHS).replace("\n", "\r\n")).html == paragraphs()


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("Write <hour> & <boat>.", "<p>Write &lt;hour&gt; &amp; &lt;boat&gt;.</p>"),
        ("- rope\n- windlass", "<p>- rope<br>- windlass</p>"),
        ("Boat    Hour\nOtter   7", "<pre>Boat    Hour\nOtter   7</pre>"),
        ("```\nopen()\n\nshut()\n```", "<pre>open()\n\nshut()</pre>"),
        ("One.\n\n## Gates\n\nTwo.", "<p>One.</p><h2>Gates</h2><p>Two.</p>"),
        ("A\x00B\x1b.", "<p>AB.</p>"),
    ],
)
def test_the_writers_layout_is_kept(text, html):
    assert read(text).html == html


@pytest.mark.parametrize("top", ["Écluse", "Écluse\n======", "# Écluse"])
def test_a_first_line_that_stands_alone_is_the_title(top):
    metadata = read(f"{top}\n\n{PARAGRAPHS[0]}", "latin-1").metadata
    assert (metadata.kind, metadata.title) == ("text", "Écluse")
