"""Long pages, and what stays inside their body."""

import pytest

from pagetext_retriever.extract.finish.article import finish
from tests.support.drafts import draft
from tests.support.pages import PARAGRAPHS, page, paragraphs

WARNING = "Switch off the mains, and hang the key on your belt, before you lift the cover of the pump."
MENU = "".join(f'<li><a href="/wiki/{n}">The canal at mile {n}</a></li>' for n in range(12))
INSIDE = {
    "a heading in a box": ('<div class="label">Water in August</div>', "Water in August"),
    "a numbered figure with no picture": (
        '<div class="figure"><div class="caption">Figure 2 Levels of the upper pound</div></div>',
        "Levels of the upper pound",
    ),
    "a table in its own boxes": (
        '<div class="scroll"><div><table><tr><th>Lock<th>Rise<tr><td>Top<td>2.4 m</table></div></div>',
        "2.4 m",
    ),
    "a signature": ("<dl><dt>fill(pound, litres)</dt><dd><p>Opens the paddles.</p></dd></dl>", "fill(pound, litres)"),
}


def extracted(source):
    return finish(draft(source))


def sections(count, extra="", heading="h2"):
    def section(number):
        texts = [f"{text} That was in year {number}." for text in PARAGRAPHS]
        middle = extra if number == count // 2 else ""
        body = paragraphs(texts[:2]) + middle + paragraphs(texts[2:])
        return f"<section><{heading}>Year {number}</{heading}>{body}</section>"

    return "".join(map(section, range(count)))


@pytest.mark.parametrize("heading", ["h1", "h2"])
@pytest.mark.parametrize("count", [3, 40])
def test_every_section_stays(count, heading):
    article = extracted(page(body=sections(count, heading=heading)))
    assert [article.text.count(f"That was in year {n}.") for n in range(count)] == [len(PARAGRAPHS)] * count
    assert article.metadata.confidence > 0.8


@pytest.mark.parametrize(("markup", "words"), INSIDE.values(), ids=INSIDE)
def test_what_stands_in_a_long_text_stays(markup, words):
    assert words in extracted(page(body=sections(30, markup))).text


@pytest.mark.parametrize("box", ['role="navigation"', 'class="navbox"', 'class="sidebar"'])
def test_a_box_of_navigation_goes_from_a_long_text(box):
    assert "at mile" not in extracted(page(body=sections(30, f"<div {box}><ul>{MENU}</ul></div>"))).text


@pytest.mark.parametrize("markup", ["<p>{}</p>", '<div class="admonition"><p>{}</p></div>', "<ul><li>{}</ul>"])
def test_a_warning_that_its_author_repeats_stays_in_each_section(markup):
    body = sections(3).replace("</h2>", "</h2>" + markup.format(WARNING))
    assert extracted(page(body=body)).text.count(WARNING) == 3


@pytest.mark.parametrize(
    "card",
    [
        '<article><a href="/docs/{0}"><h2>{0}</h2><p>4 items</p></a></article>',
        '<div class="tile"><h3><a href="/docs/{0}">{0}</a></h3><p>How it is done.</p></div>',
    ],
)
def test_a_manuals_index_keeps_its_cards(card):
    names = ["Mooring", "Loading", "Painting", "Lookout"]
    cards = "".join(map(card.format, names))
    main = f"<header><h1>Deck work</h1><p>All that happens above the waterline.</p></header><div>{cards}</div>"
    html = extracted(f"<title>Deck work</title><nav><ul>{MENU}</ul></nav><main>{main}</main>").html
    assert [f"/docs/{name}" in html for name in names] == [True] * 4


def test_an_abstract_stays_though_controls_part_it_from_the_text():
    abstract = '<div class="abstract"><h2>Highlights</h2><ul><li>Oak gates leak less.</ul></div>'
    assert "Oak gates leak less." in extracted(page(body=f"{abstract}<ul>{MENU}</ul><div>{sections(4)}</div>")).text


def test_the_next_story_on_the_page_is_left_out():
    def story(title, texts):
        return f"<article><h1>{title}</h1><time>2 May 2026</time>{paragraphs(texts)}</article>"

    other = [f"Sourdough wants a warm corner, {n} spoons of rye and very little else from its baker." for n in range(4)]
    text = extracted(f"<title>The lock</title><main>{story('The lock', PARAGRAPHS)}{story('Bread', other)}</main>").text
    assert (PARAGRAPHS[-1] in text, "Sourdough" in text) == (True, False)
