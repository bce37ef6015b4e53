"""What is written from the one tree: labels, directions, tables and the list of pictures."""

import lxml.html
import pytest

from pagetext_common import entry
from pagetext_common.article import Metadata
from pagetext_common.markup import picture_urls
from pagetext_retriever.extract.draft import Draft
from pagetext_retriever.extract.finish.article import finish
from pagetext_retriever.extract.html.blocks import cut
from pagetext_retriever.extract.html.emit import emit
from pagetext_retriever.policy.likeness import phrases
from tests.support.drafts import URL

ARABIC = "تفتح البوابات العليا في السابعة صباحا قبل أن يصل أول قارب إلى المنعطف القريب من المطحنة القديمة. " * 3
PROSE = f"<p>{'The lock opens at seven. ' * 40}</p>"


def finished(html):
    return finish(Draft(Metadata(url=URL), html))


def emitted(html, without=()):
    """Every block is kept, but for those with these texts."""
    layout = cut(lxml.html.document_fromstring(html))
    return finished(emit(layout, [block for block in layout.blocks if block.text not in without], None, URL, ""))


def table(*rows, caption=""):
    cells = ("".join(cell if cell.startswith("<th") else f"<td>{cell}</td>" for cell in row) for row in rows)
    return f"<table>{caption}{''.join(f'<tr>{row}</tr>' for row in cells)}</table>"


@pytest.mark.parametrize(
    ("html", "text", "markdown"),
    [
        ("<ul><li>x<li>y</ul>", "x\ny", "- x\n- y"),
        ('<ol start="9"><li>x<li><p>y</ol>', "9. x\n10. y", "9. x\n10. y"),
        ('<ol><li>x<li value="7">y</ol>', "1. x\n7. y", "- 1\\. x\n- 7\\. y"),
        ("<ol reversed><li>x<li>y</ol>", "2. x\n1. y", "- 2\\. x\n- 1\\. y"),
        ('<ol type="a" start="26"><li>x<li>y</ol>', "z. x\naa. y", "- z. x\n- aa. y"),
        ('<ol type="i" start="0"><li>x<li>y</ol>', "0. x\ni. y", "- 0\\. x\n- i. y"),
        ('<ol style="list-style: upper-roman" start="4"><li>x<li>y</ol>', "IV. x\nV. y", "- IV. x\n- V. y"),
        ('<ol><li>x<ol type="A"><li>y</ol></ol>', "1. x\nA. y", "1. x\n   - A. y"),
        ("<ol><li><ol><li>x</ol><li>y</ol>", "1. 1. x\n2. y", "1. 1. x\n2. y"),
        ("<ol><li>1. x<li><b>2</b> y</ol>", "1. x\n2. y", "1. x\n2. y"),
    ],
)
def test_a_list_keeps_its_labels_which_are_not_words(html, text, markdown):
    article = emitted(PROSE + html)
    assert article.text.partition("\n\n")[2] == text
    assert article.markdown.partition("\n\n")[2] == markdown + "\n"
    assert article.metadata.word_count == 202


@pytest.mark.parametrize(
    "labels", [("3.1", "3.2"), ("a)", "b)"), ("(i)", "(ii)"), ("第一条", "第二条"), ("[4]", "[5]")]
)
def test_labels_that_are_text_get_no_second_number(labels):
    article = finished("<ol><li>{} x</li><li>{} y</li></ol>".format(*labels))
    assert (article.text, article.html[:4]) == ("{} x\n{} y".format(*labels), "<ul>")


@pytest.mark.parametrize("starts", [("3.5", "2.1"), ("1", "2"), ("A.", "B."), ("1984.", "1985."), ("a)", "Then")])
def test_amounts_and_initials_are_not_labels(starts):
    assert finished("<ol><li>{} <b>x</b></li><li>{} y</li></ol>".format(*starts)).text == "1. {} x\n2. {} y".format(
        *starts
    )


@pytest.mark.parametrize(
    ("code", "turned"),
    [
        ("<pre><code>ls -l</code></pre>", True),
        ("<p><code>read()</code></p>", True),
        (f'<pre>print("{ARABIC}")</pre>', True),
        (f"<pre>{ARABIC}</pre>", False),
        ('<pre dir="rtl">ls</pre>', False),
    ],
)
def test_code_in_a_right_to_left_article_runs_from_left_to_right(code, turned):
    assert emitted(f"<p>{ARABIC}</p>{code}").html.count('dir="ltr"') == turned


def test_a_renumbered_list_has_the_same_phrases():
    steps = "<li>Shut gates</li><li>Open paddles</li><li>Wait</li>"
    stored = (entry.pack(URL, finished(html), ()) for html in (f"<ul>{steps}</ul>", f'<ol start="4">{steps}</ol>'))
    bulleted, numbered = (phrases(entry.unpack(each)) for each in stored)
    assert bulleted == numbered


def test_pictures_on_the_web_are_listed_in_order():
    sources = ("b.png?x=1&amp;y=2", "data:image/png;base64,AAAA", "javascript:go()", "/a.png")
    article = emitted("".join(f'<p><a href="/"><img src="{source}" alt="&lt;A&gt;"></a></p>' for source in sources))
    addresses = ("https://gazette.example/river/b.png?x=1&y=2", "https://gazette.example/a.png")
    assert list(picture_urls(article.html)) == list(addresses)


def test_a_kept_row_keeps_its_label_and_its_columns():
    html = table(["<th>Boat</th>", "<th>Map</th>", "<th>Tons</th>"], ["<th>Heron</th>", "Open", "40"])
    assert emitted(html, without=("Heron", "Open")).text == "Boat\tMap\tTons\nHeron\t\t40"


@pytest.mark.parametrize(
    ("html", "is_data"),
    [
        (table(["<th>Rule</th>", "<th>Text</th>"], ["One", "word " * 700]), True),
        (table(["One", "word " * 700], caption="<caption>Rules</caption>"), True),
        (table(["a", "b", "word " * 700], "def", "ghi"), True),
        (table(["Half", table("1", "2")], ["Whole", "1"]), True),
        (table(["Menu", "word " * 700]), False),
        (table(["Menu", table([PROSE])]), False),
    ],
    ids=range(6),
)
def test_a_long_cell_or_a_formula_does_not_make_data_layout(html, is_data):
    assert ("<table>" in emitted(PROSE + html).html) == is_data


@pytest.mark.parametrize("formula", [r"\[a=b\]", "<math><mi>a</mi></math>", '<img src="https://a.example/f">'])
def test_a_numbered_equation_is_one_line(formula):
    assert finished(table(["", formula, "(2.1)"])).html == f"<p>{formula} (2.1)</p>"
    assert "<table>" in finished(table([formula, "(2.1)"], ["Mean", "(3)"])).html


def test_a_signature_is_code_and_keeps_its_entry_however_long():
    article = emitted(f'<dl><dt class="sig py">open(<em>*gates</em>)</dt><dd>{PROSE * 3}</dd></dl>')
    assert article.html.startswith("<dl><dt><code>open(")
    assert article.markdown.startswith("`open(*gates)`\n\n")


@pytest.mark.parametrize("start", ["<blockquote>", "<b>", "<ul><li>", "<table><tr><td>", "<math><mrow>", "<dl><dd>"])
def test_extreme_depth_loses_no_word(start):
    article = finished(f"{start}word " * 400)
    assert [form.count("word") for form in (article.html, article.text, article.markdown)] == [400] * 3
