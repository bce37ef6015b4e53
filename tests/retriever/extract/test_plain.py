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


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("# Locks\n\n> A guide.\n\n## Docs\n\n- [Gates](/gates.md): how they open", '/gates.md">Gates</a>'),
        ("\ufeff# Schleusen\r\n\r\nErst **ziehen**, dann `warten`.\r\n", "<strong>ziehen</strong>"),
        ("Locks\n=====\n\nSee [gates](https://a.example/) and [weirs](https://b.example/).", ">weirs</a>"),
        ("# 水門\n\n| 船 | 時 |\n|---|---|\n| 鴨 | 7 |", "<td>鴨</td>"),
        ("# Locks\n- [Gates](https://a.example/)", ">Gates</a>"),
    ],
)
def test_markdown_is_known_by_its_content(text, html):
    assert html in read(text).html


@pytest.mark.parametrize(
    "text",
    [
        "# of boats: 3 * 4\nAsk <keeper> about lock #2 *today*.",
        "# Settings\n\n# The <keeper> of the lock\nname = ada\n\n# Gates\ngates = 2**3 + 2**4",
        "# Call `open` first\n# and then `shut`.\nopen <keeper>\ngates[0](up)\ngates[1](down)",
        "import gates\n\n# Calls `open` for the <keeper>.\ngates.open()",
        "Dear <keeper>,\n\n* rope\n* windlass\n\n> You wrote **this**.\n\nSee [1](the note).",
    ],
)
def test_stray_marks_do_not_make_markdown(text):
    assert "&lt;keeper&gt;" in read(text).html
