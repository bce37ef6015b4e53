import pytest

from pagetext_common.errors import PageError
from pagetext_retriever.extract import pipeline
from pagetext_retriever.extract.finish.article import finish
from pagetext_retriever.model.admission import sniff
from pagetext_retriever.model.document import Document

SOURCE = "# Tides\n\n## `high` and **low**\nif a <b> c:\n\n\n    print('<script>')\n"


def article(path, media="text/plain", source=SOURCE):
    kind = sniff(media, source.encode()).name
    return finish(pipeline.draft(Document(f"https://tides.sh{path}", media, source.encode(), kind=kind)))


@pytest.mark.parametrize(
    ("path", "media", "language"),
    [
        ("/a/tide.py", "text/plain", "python"),
        ("/TIDE.RS?v=1.md", "application/octet-stream", "rust"),
        ("/Makefile", "text/plain", "makefile"),
        ("/install", "application/x-sh", "bash"),
        ("/tide", "text/x-python; charset=utf-8", "python"),
        ("/tide", "text/x-java-source", "java"),
        ("/tide", "application/javascript", "javascript"),
    ],
)
def test_source_code_is_one_listing_with_its_language(path, media, language):
    found = article(path, media)
    assert found.metadata.kind == "text"
    assert found.markdown.strip() == f"```{language}\n{SOURCE}```"


@pytest.mark.parametrize("path", ["", "/", "/go", "/tide.md", "/notes.txt?from=a.py", "/download.php", "/a.py/notes"])
def test_other_text_is_no_listing(path):
    assert "<strong>low</strong>" in article(path, source="# Tides\n\nBoth `high` and **low** water.\n").html


@pytest.mark.parametrize(
    ("name", "media", "start", "kind"),
    [
        ("README.md", "application/octet-stream", "<h1 align=center>Tides</h1>", "text"),
        ("App.vue", "", "<script>", "text"),
        ("tides.CSV", "text/plain", "day,height", "csv"),
        ("README.md", "text/html", "<h1>Tides</h1>", "html"),
        ("README.md", "application/octet-stream", "<!doctype html>", "html"),
        ("tides.php", "", "<div>", "html"),
        ("tides.html", "", "<div>", "html"),
    ],
)
def test_a_files_name_settles_what_its_bytes_and_label_leave_open(name, media, start, kind):
    assert sniff(media, f"{start}\n{SOURCE}".encode(), name).name == kind


@pytest.mark.parametrize(
    ("front", "title", "tags"),
    [
        ('---\r\nTitle: "No: \\"1\\""\r\ntags:\r\n  - 1.10\r\n  - [a]\r\n---', 'No: "1"', ["1.10"]),
        ("+++\ntitle = 'Tides'\ntags = ['sea']\n+++", "Tides", ["sea"]),
        ("---\ntitle: a: b\n---", None, []),
        ('---\ntitle: "\\UFFFFFFFF"\n---', None, []),
    ],
)
def test_front_matter_gives_metadata_or_else_stays_as_text(front, title, tags):
    found = article("/a.md", source=f"{front}\nHigh water.")
    assert (found.metadata.title, found.metadata.tags, "title" in found.text.lower()) == (title, tags, not title)


SAILINGS = '{"data": [{"id": "sailing_1", "stops": ["**steps**", "`island`"]}]}'
STOPS = '<?xml version="1.0"?>\n<stops><stop>Weir</stop></stops>'


@pytest.mark.parametrize(
    ("path", "media", "source", "language"),
    [
        ("/sailings", "application/json", SAILINGS, "json"),
        ("/README.md", "application/vnd.api+json", SAILINGS, "json"),
        ("/sailings", "", SAILINGS, "json"),
        ("/stops", "text/xml", STOPS, "xml"),
        ("/stops", "application/octet-stream", STOPS, "xml"),
    ],
)
def test_json_and_xml_are_one_listing(path, media, source, language):
    assert article(path, media, source).markdown.strip() == f"```{language}\n{source}\n```"


@pytest.mark.parametrize(
    ("media", "source"),
    [
        ("application/json", '{"title": "Tides", "items": [], "version": "https://jsonfeed.org/version/1.1"}'),
        ("application/xml", f'<?xml version="1.0"?><!-- {"a > b " * 300} --><rss version="2.0"></rss>'),
        ("text/xml", '<a:feed xmlns:a="http://www.w3.org/2005/Atom"/>'),
    ],
)
def test_a_feed_is_no_listing(media, source):
    with pytest.raises(PageError, match=r"/1\.0/feeds"):
        article("/feed", media, source)
