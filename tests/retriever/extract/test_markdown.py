"""Markdown out, and Markdown in."""

import random
from collections import Counter
from html import escape

import lxml.html
import pytest

from pagetext_retriever.extract import pipeline
from pagetext_retriever.extract.finish.article import finish
from pagetext_retriever.model.document import Document
from tests.support.drafts import markdown_of, render, sanitised

PIECES = [
    *'*_`~[]()<>!\\&#-+=|.:"$ 1a注。€',
    *("  ", "**", "__", "~~", "```", "1. ", "- ", "# ", "---", "&amp;", "&#60;", "<b>", "<a@b.c>", "](", "]:", "word"),
    *("<img src=x onerror=go()>", "[go](javascript:go())", "<http://a.example>"),
]
BLOCKS = [
    "<p>{}</p>",
    "<h2>{}</h2>",
    "<blockquote><p>{}</p></blockquote>",
    "<ul><li>{}</li><li>x<ol><li>{}</li></ol></li></ul>",
    "<table><tr><th>x</th></tr><tr><td>x{}</td></tr></table>",
]


def text(chance):
    return escape("".join(chance.choices(PIECES, k=chance.randint(0, 5))).replace("\\(", "(").replace("\\[", "["))


def line(chance, tags=("strong", "em", "del", "a", "code", "sup", "img", "br")):
    html = text(chance)
    for tag in chance.sample(tags, min(len(tags), chance.randint(0, 2))):
        inner = line(chance, [other for other in tags if other != tag][: chance.choice((0, 2, 7))])
        html += {
            "a": f'<a href="https://a.example/{text(chance)}">x{inner}</a>',
            "code": f"<code>x{text(chance)}</code>x",
            "img": f'<img src="https://a.example/i" alt="{text(chance)}" title="{text(chance)}">',
            "br": "<br>",
        }.get(tag, f"<{tag}>{inner}</{tag}>") + text(chance)
    return html


def reading(html):
    """Each character that shows, with the markup in force on it; and the elements that hold no text."""
    root, names = lxml.html.fragment_fromstring(html, "div"), {"s": "del", "tbody": "tr", "thead": "tr", "p": "div"}
    marked = []
    for piece in root.xpath(".//text()"):
        around = [piece.getparent(), *piece.getparent().iterancestors()][piece.is_tail :]
        marked += [(letter, {names.get(e.tag, e.tag) for e in around}) for letter in "".join(piece.split())]
    return marked, Counter(element.tag for element in root.iter("img", "a", "hr"))


def test_no_text_or_attribute_becomes_markup_and_no_markup_is_lost():
    chance = random.Random(7)
    for _ in range(2500):
        html = sanitised(chance.choice(BLOCKS).format(line(chance) + "x" * chance.randint(0, 1), line(chance)))
        assert reading(render(markdown := markdown_of(html))) == reading(html), (html, markdown)


def test_tex_is_never_markup():
    chance = random.Random(7)
    for _ in range(500):
        html = sanitised(f'<p>x <math alttext="{text(chance)}x{text(chance)}"><mi>x</mi></math> {text(chance)}</p>')
        rendered = lxml.html.fragment_fromstring(render(markdown_of(html)), "div")
        assert [element.tag for element in rendered.iter()] == ["div", "p"], html


@pytest.mark.parametrize(
    "words", ["Python 3.5 (C#) - R&D, $5 + 2 = 7!", "a_b_c, 2 * 3 < 7 > 1 [sic] | ~5 km", r"C:\dir 5* `tick", "#1 hit"]
)
def test_what_is_no_markup_is_not_escaped(words):
    assert markdown_of(f"<p>{escape(words)}</p>") == words + "\n"


@pytest.mark.parametrize(
    ("html", "markdown"),
    [
        ('<math display="block" alttext="a_i^2"><mi>a</mi></math>', "$$a_i^2$$"),
        (r"<p>So \(x_1\) is.</p>", "So $x_1$ is."),
        ("<p><b>a</b><b>b </b>c <b><i>d</i></b></p>", "**ab** c ***d***"),
        ('<ol start="3"><li>a</li></ol><ol><li>b</li></ol>', "3. a\n\n1) b"),
        ('<pre><code class="language-md">```\n\nx</code></pre>', "````md\n```\n\nx\n````"),
        (
            '<table><tr><td rowspan="2">a</td><td colspan="2">b</td></tr><tr><td>c</td><td>d</td></tr></table>',
            "| a | b |  |\n| --- | --- | --- |\n|  | c | d |",
        ),
    ],
)
def test_each_kind_has_its_form(html, markdown):
    assert markdown_of(html) == markdown + "\n"


def test_a_markdown_file_is_known_by_its_name_and_gives_its_front_matter():
    source = '\ufeff---\r\ntitle: "Lock notes"\r\ndate: 2024-05-06\r\n---\r\nSee the *[guide](guide.md)*.\r\n'.encode()
    article = finish(pipeline.draft(Document("https://a.example/docs/README.MD", "text/plain", source, kind="text")))
    assert (article.metadata.title, article.metadata.published) == ("Lock notes", "2024-05-06")
    assert article.markdown == "See the *[guide](https://a.example/docs/guide.md)*.\n"
