from lxml.html import HtmlElement

from pagetext_retriever.extract.html.index import Index
from pagetext_retriever.extract.html.parse import parse

PAGE = """<h2 id=a class="Post-Title wide" lang=en>A</h2><p id=b role=note class=wide>B</p>
<h1 id=c class="title" lang=fr dir=ltr>C</h1><h2 id=d class="Post-Title wide">D</h2>"""


def ids(elements: list[HtmlElement]) -> str:
    return "".join(element.get("id", "") for element in elements)


def test_a_search_gives_each_element_once_in_document_order():
    index = Index(parse(PAGE))
    assert ids(index.tagged("h1", "h2")) == "acd"
    assert ids(index.having("dir", "lang")) == "ac"
    assert ids(index.classed("wide", "post-title")) == "abd"
    assert ids(index.classed("title")) == "c"
    assert ids(index.classed_like("title")) == "acd"
    assert ids(index.with_role("note")) == "b"
    assert index.first("h2").get("id") == "a"


def test_a_search_for_what_is_absent_finds_nothing():
    index = Index(parse(PAGE))
    assert index.tagged("table") == index.having("href") == index.classed("post") == index.with_role("tab") == []
    assert index.first("table") is None
