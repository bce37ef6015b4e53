"""Style sheets: the resolver, a page's pictures for one screen size, and a book's emphasis."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

from pagetext_retriever.extract.html.parse import parse
from pagetext_retriever.extract.styles import Styles
from tests.support.drafts import article_of, draft
from tests.support.pages import PARAGRAPHS, page, paragraphs
from tests.support.zips import chapter, epub

[WORD] = parse('<div id="top" class="box"><p><span class="a md:b" style="top:0">x</span></p></div>').iter("span")


@pytest.mark.parametrize(
    ("sheet", "colour"),
    [
        (".a{color:red} .a{color:blue}", "blue"),
        ("span.a{color:red} .a{color:blue} *{color:grey}", "red"),
        ("#top span{color:red} .box .a{color:blue}", "red"),
        ("SPAN{COLOR:red!important} #top .a{color:blue}", "red"),
        (".box > p>.a{color:red} .box > .a{color:blue}", "red"),
        (r"h1, .md\:b{color:red}", "red"),
        ('@charset "utf-8"; /* .a{color:blue} */ .a{color:red; content:"x"', "red"),
        ("@layer base{@media only screen and (min-width:48em){.a{color:red}}}", "red"),
        ("@media print, (width >= 900px){.a{color:red}}", "red"),
        ("@media (max-width:600px){.a{color:red}} @media print{.a{color:red}}", None),
        ("@media (prefers-color-scheme:dark){.a{color:red}}", None),
        (".a:hover, .a::after, p + .a, .a[x], .a.c, :is(q, .a, s){color:red}", None),
        (".a{color:" + "(" * 5000 + "}", ""),
    ],
)
def test_the_cascade_is_followed_for_simple_selectors(sheet, colour):
    assert Styles([sheet], ["color"]).of(WORD).get("color") == colour


def test_an_svg_is_read_and_its_style_attribute_wins():
    [shape] = etree.fromstring('<svg xmlns="http://www.w3.org/2000/svg"><rect style="fill: red"/></svg>')
    assert Styles(["svg rect{fill:blue;stroke:#123}"], ["fill", "stroke"]).of(shape) == {
        "fill": "red",
        "stroke": "#123",
    }


def test_a_selector_with_countless_ways_to_fail_ends():
    *_, deepest = parse("<div>" * 500).iter("div")
    assert Styles([f"q {'div ' * 7}{{color:red}}"], ["color"]).of(deepest) == {}


@given(st.lists(st.sampled_from([*"{}()[];:,>\\\"'.# a*\0", "color", "@media", "/*", "(min-width:1px)"])))
def test_no_sheet_is_an_error(pieces):
    assert set(Styles(["".join(pieces)], ["color"]).of(WORD)) <= {"color"}


def picture(name, classes="", alt="The weir"):
    return f'<img class="{classes}" src="/{name}.jpg" alt="{alt}" width="900" height="600">'


def figure(name, classes):
    return f'<figure class="{classes}">{picture(name)}<figcaption>The weir in flood</figcaption></figure>'


WIDE_FIRST = "<style>.y{display:none}@media(max-width:700px){.x{display:none}.y{display:block}}</style>"
NARROW_FIRST = """<style>article .x { display: none }</style>
    <style media="(min-width: 60em)">article .x { display: block } .y { display: none !important }</style>"""
SLIDES = "<style>.y{display:none}@media(max-width:700px){.x{width:50%}}</style>"


@pytest.mark.parametrize(
    ("head", "markup", "kept"),
    [
        (WIDE_FIRST, picture("b", "y", "Close up") + picture("a", "x"), "a"),
        (WIDE_FIRST, figure("a", "x") + figure("b", "y"), "a"),
        (NARROW_FIRST, f"<div class=y><picture>{picture('b')}</picture></div><div class=x>{picture('a')}</div>", "a"),
        ("", picture("a", "hide-on-mobile") + picture("b", "hide-on-desktop"), "a"),
        ("", figure("b", "art--mobile") + figure("a", "art--desktop"), "a"),
        ("", picture("b", "md:hidden") + picture("a", "hidden md:block"), "a"),
        ("", picture("a", "desktop", "The app on a laptop") + picture("b", "mobile", "The app on a phone"), "ab"),
        (SLIDES, picture("a", "x") + picture("b", "y"), "ab"),
        (WIDE_FIRST, picture("b", "y"), "b"),
    ],
)
def test_a_picture_for_narrow_screens_goes_only_beside_its_twin(head, markup, kept):
    html = draft(page(body=paragraphs(PARAGRAPHS[:2]) + markup + paragraphs(PARAGRAPHS[2:]), head=head)).html
    assert ("".join(re.findall(r"/(\w)\.jpg", html)), html.count("in flood")) == (kept, "in flood" in markup)


@pytest.mark.parametrize(
    ("sheet", "body", "html"),
    [
        ("span.c1{font-style:oblique}", '<p>A <span class="c1">b</span></p>', "<p>A <em>b</em></p>"),
        (".c{font:italic 700 1em serif}", '<p>A <span class="c">b</span></p>', "<p>A <em><strong>b</strong></em></p>"),
        (".c{font-style:italic}", '<p>A <i class="c">b</i></p>', "<p>A <i>b</i></p>"),
        (
            ".c{font-style:italic} .c .r{font-style:normal}",
            '<div class="c"><p>A<span class="r">b</span>c</p></div>',
            "<p><em>A</em>b<em>c</em></p>",
        ),
        ("h2,body{font-weight:bold}", "<h2>A</h2><p>b</p>", "<h2>A</h2><p>b</p>"),
        ('@import url("more.css");', '<p class="m">A</p>', "<p><strong>A</strong></p>"),
        ("", '<p>A <span style="font-style:italic">b</span></p>', "<p>A <em>b</em></p>"),
    ],
)
def test_a_books_style_sheets_give_its_emphasis(sheet, body, html):
    head = '<link rel="stylesheet" href="../css/a.css"/><link rel="stylesheet" href="lost.css"/>'
    files = {"OPS/css/a.css": sheet, "OPS/css/more.css": ".m{font-weight:600}"}
    assert article_of(epub({"text/one.xhtml": chapter(body, head)}, files=files)).html == html


def test_each_chapter_has_its_own_styles():
    heads = {"a.xhtml": "<style>.c{font-style:italic}</style>", "b.xhtml": "<style>.c{color:red}</style>"}
    book = epub({name: chapter('<p class="c">A</p>', head) for name, head in heads.items()})
    assert article_of(book).html == "<p><em>A</em></p><p>A</p>"
