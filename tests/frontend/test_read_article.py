"""Fragments, the outline and `find`, on Markdown as pagetext writes it."""

import re

import orjson
import pytest

from pagetext_common.markup import listing_of
from pagetext_common.segments import deflate
from pagetext_frontend.api.read_article import ReadArticle, text_and_note
from pagetext_frontend.model.outcomes import Found
from pagetext_retriever.extract.document.markdown import to_markdown
from pagetext_retriever.extract.document.sanitise import sanitise
from pagetext_retriever.extract.document.tree import to_html

URL = "https://manual.example/locks"
PICTURE = f"data:image/png;base64,{'AAAA' * 50}"
MANUAL = f"""
<p id="page-1">Running head</p>
<p>See <a href="https://manual.example/towpath">the <b>upper</b> gate</a> and Lock.drain.</p>
<h2>3.1 Écluses &amp; weirs</h2><h3>Notes</h3><p>First notes.</p>
<pre><code class="language-sh"># Not a heading\nsay id="ghost"</code></pre>
<p id="page-2">Running head</p><ol type="a"><li>Paddles</li><li id="n:2">Balance beams</li></ol>
<h2>運河の歴史</h2><h3>Notes</h3><p>Second notes.</p>
<p id="page-3"><img src="{PICTURE}" alt="Figure 1"></p><p><span id="odd"></span>Running head</p>
<p id="sum"><math alttext="\\alpha+1"><mi>α</mi></math> is the fall.</p>
<pre id="listing"><code class="language-sh">open --all</code></pre>
<h2>Reference</h2><dl><dt><code>class canal.Weir(height)</code></dt><dd><dl><dt><code>fill(weir)</code></dt></dl></dd>
<dt><code>class canal.Lock(rise)</code></dt><dd><dl><dt><code>fill(lock)</code></dt></dl></dd>
<dt><code>Lock.drain_all()</code></dt><dt><code>Lock.drain(slowly)</code></dt><dd>Lets the water out.</dd></dl>
"""


def read(html, fragment="", **arguments):
    root = sanitise(html)
    html, markdown = to_html(root), to_markdown(root)
    article = deflate(orjson.dumps({"url": URL, "title": "Locks and weirs", "html": html, "markdown": markdown}))
    found = Found("frontend", article, b"", pictures=listing_of(URL, None, html, markdown).pack())
    return text_and_note(found, ReadArticle(url=URL + fragment, **arguments))


@pytest.mark.parametrize(
    ("fragments", "opening"),
    [
        ("page-1 top locks-and-weirs module-locks", "Running head\n\nSee"),
        ("page-2 page=2 zoom=50&page=02", "Running head\n\n- a"),
        ("page=3", "Figure 1\n"),
        ("odd", "Running head\n\n$"),
        ("sum", "$\\alpha"),
        ("listing", "```sh\nopen"),
        ("n:2 n%3A2 :~:text=balance%20beams", "- b"),
        ("31-écluses--weirs ecluses-weirs %C3%89cluses_&_weirs section-3.1", "## 3.1"),
        ("運河の歴史", "## 運河"),
        ("notes user-content-notes", "### Notes\n\nFirst"),
        ("notes-1 notes_1 Notes_2", "### Notes\n\nSecond"),
        ("canal.Lock", "`class canal.Lock"),
        ("canal.Lock.fill", "`fill(lock)"),
        ("Lock.drain canal.Lock.drain", "`Lock.drain(slowly)"),
    ],
)
def test_reading_starts_where_the_fragment_leads(fragments, opening):
    for fragment in fragments.split():
        text, note = read(MANUAL, f"#{fragment}")
        assert text.startswith(opening), fragment
        assert "not found" not in note


@pytest.mark.parametrize("fragment", ["ghost", "not-a-heading", "page=4", "notes-2", "Lock.fly", "-", "%ff", "("])
def test_an_unknown_fragment_is_said(fragment):
    text, note = read(MANUAL, f"#{fragment}")
    assert (text, f"#{fragment} was not found" in note) == (read(MANUAL)[0], True)


def test_start_overrules_a_fragment_and_a_route_is_none():
    whole, note = read(MANUAL)
    assert read(MANUAL, "#reference", start=5)[0] == whole[5:]
    assert read(MANUAL, "#reference", start=0)[0] == whole
    assert read(MANUAL, "#/reference") == (whole, note)


def test_the_first_part_lists_200_headings_without_the_deepest():
    html = "".join(f"<h2>Part {n}</h2><h3>Section {n}</h3><h4>Detail {n}</h4><p>Text.</p>" for n in range(120))
    whole, note = read(html)
    assert "Headings" not in note + read(html, start=9, max_length=9)[1]
    note = read(html, max_length=9)[1]
    listed = re.findall(r"^(\d+): (#+ .*)", note, re.MULTILINE)
    assert [sum(name in text for _, text in listed) for name in ("Part", "Section", "Detail")] == [120, 80, 0]
    assert all(whole.startswith(f"{text}\n", int(start)) for start, text in listed)
    assert "160 more are left out" in note


def test_find_gives_a_definition_before_a_mention_with_true_offsets():
    whole, found = read(MANUAL)[0], read(MANUAL, find=" lock.DRAIN ")[0]
    passages = re.findall(r"\[Characters (\d+) to (\d+).*\]\n", found)
    texts = [whole[int(start) : int(end)] for start, end in passages]
    assert [text[:11] for text in texts] == ["`Lock.drain", "See [the **"]
    assert "Lets the water out." in texts[0]
    assert all(text in found for text in texts)


@pytest.mark.parametrize(
    ("words", "is_found"),
    [('"the upper gate"', True), ("water slowly", True), ("歴史", True), ("towpath", False), ("water paddles", False)],
)
def test_find_looks_for_all_the_words_in_what_a_reader_sees(words, is_found):
    assert read(MANUAL, find=words)[0].startswith("[Characters") == is_found


def test_find_says_what_did_not_fit_and_reaches_into_a_long_paragraph():
    text, note = read(f"<p>{'water ' * 2000}heron {'water ' * 2000}</p>" * 3, find="heron", max_length=2000)
    assert (text.count("heron"), "1 of 3" in note, "The next 2 start at" in note) == (1, True, True)
