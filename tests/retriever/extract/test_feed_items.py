import pytest

from pagetext_common.feed import Feed, key_for
from pagetext_retriever.extract.draft import Reading
from pagetext_retriever.extract.feeds.items import read
from pagetext_retriever.model.document import Document
from pagetext_retriever.site_rules import Rule

URL = "https://news.example/list"


@pytest.mark.parametrize(
    ("selector", "html", "expected"),
    [
        ("a", '<A HREF=" /b ">B</A><a href="a">A</a>', {"/b": "B", "/a": "A"}),
        ("li", '<li><a href="/a">A</a> <a href="/tag">Tag</a><li>None<li><a href="/b">B</a>', {"/a": "A", "/b": "B"}),
        ("li", '<li><a name="x"></a><a href="mailto:a@news.example">Mail</a><a href="/a">A</a>', {"/a": "A"}),
        ("h2", '<a href="/a"><div><h2>A</h2></div></a>', {"/a": "A"}),
        ("li", '<li><a href="/a"><img src="a.png"></a> A<script>x()</script>', {"/a": "A"}),
        ("a", '<a href="/a"><img></a><a href="/a#comments">A</a><a href="/a?utm_source=x">Again</a>', {"/a": "A"}),
        (
            "a",
            '<a href="#top">Top</a><a href="javascript:x()">X</a><a href="//u:p@b.example/">P</a><a href="/a">A</a>',
            {"/a": "A"},
        ),
        ("a", '<a href="/a"><h2><b>L</b>ocks</h2>Monday<br>noon</a>', {"/a": "Locks Monday noon"}),
        ("a", '<base href="/deep/"><a href="a">A</a>', {"/deep/a": "A"}),
        ("a", '<a href="/a"></a>', {"/a": "https://news.example/a"}),
        (".b a, .a", '<p class="a"><a href="/a">A</a><p class="a b"><a href="/b">B</a>', {"/a": "A", "/b": "B"}),
        (".é", '<meta charset="windows-1252"><a class="é" href="/a">Café</a>', {"/a": "Café"}),
    ],
)
def test_which_links_become_entries(selector, html, expected):
    document = Document(URL, "text/html", html.encode("windows-1252"))
    feed = Feed.from_json(read(Reading(document, Rule(), key=key_for(URL, selector))))
    found = [(entry.link.removeprefix("https://news.example"), entry.link_text) for entry in feed.entries]
    assert found == list(expected.items())
