"""EPUB books."""

import pytest

from tests.support.zips import DOT, article_of, chapter, epub


def test_chapters_come_once_each_in_the_spines_order_with_the_books_metadata():
    metadata = """<dc:title id="s">A series</dc:title><meta refines="#s" property="title-type">collection</meta>
        <dc:title>Locks&nbsp;&amp; weirs</dc:title>
        <dc:creator>Ada Weir</dc:creator><dc:creator id="i">Bo Pen</dc:creator>
        <meta refines="#i" property="role">ill</meta><dc:date>1999-02-03</dc:date><dc:language>cy</dc:language>"""
    chapters = {"b.xhtml": chapter("<p>Two</p>"), "one%20%C3%A9.xhtml": None}
    article = article_of(epub(chapters, metadata, {"OPS/One é.xhtml": chapter("<h1>One</h1>")}, spine=[1, 0, 1]))
    about = article.metadata
    assert (article.html, about.kind, about.incomplete) == ("<h1>One</h1><p>Two</p>", "epub", False)
    assert (about.title, about.authors) == ("Locks & weirs", ["Ada Weir"])
    assert (about.published, about.language) == ("1999-02-03", "cy")


@pytest.mark.parametrize(
    ("source", "text"),
    [
        (chapter("<p>a&nbsp;b&mdash;c</p>"), "a\xa0b—c"),
        (chapter('<p><a id="x"/>a<script src="s.js"/> b<br></br>c</p>', '<title/><script src="a/b"/>'), "a b\nc"),
        (chapter("a", "<title>Left open"), "a"),
        (chapter('<img src="file:///c:/a.png" alt="a"/>'), "[Picture: a]"),
        ("<p>a & <b>b<p>c", "a & b\n\nc"),
        (chapter("<style><![CDATA[p>a{}]]></style><pre><![CDATA[a <b/> c]]></pre>"), "a <b/> c"),
        (chapter("é", prolog='<?xml version="1.0" encoding="ISO-8859-1"?>').encode("latin-1"), "é"),
        (chapter("é", prolog='<?xml version="1.0" encoding="UTF-16"?>').encode("utf-16"), "é"),
        (chapter('<nav>a</nav><aside hidden="">b</aside><footer class="share ad">c</footer>'), "a\n\nb\n\nc"),
        (chapter('<p>a <audio src="a.mp3">b</audio></p><svg><text>c</text></svg>'), "a [Audio] b\n\nc"),
        (chapter("<epub:switch><epub:case>a</epub:case><epub:default>b</epub:default></epub:switch>"), "b"),
    ],
)
def test_a_chapter_keeps_its_words_however_it_is_written(source, text):
    assert article_of(epub({"a.xhtml": source})).text == text


def test_links_lead_across_chapters_whose_ids_repeat_and_none_is_dead():
    targets = ("#n", "../notes.xhtml#n", "../notes.xhtml#lost", "../plan.pdf", "javascript:x()", "https://a.example/")
    links = "".join(f'<a href="{target}">{n}</a>' for n, target in enumerate(targets))
    chapters = {"text/a.xhtml": chapter(f'<p id="n">{links}</p>'), "notes.xhtml": chapter('<p id="n">Note</p>')}
    assert article_of(epub(chapters, spine=[0])).html == (
        '<p id="c1-n"><a href="#c1-n">0</a><a href="#c2-n">1</a><a href="#c2">2</a>34'
        '<a href="https://a.example/">5</a></p><p id="c2-n"><span id="c2"></span>Note</p>'
    )


def test_covers_small_pictures_and_formulas_stay():
    body = """<svg viewBox="0 0 600 800"><image xlink:href="../dot.gif"/></svg><img src="../dot.gif" width="1"/>
        <img src="lost.png" alt="A map"/><m:math><m:mfenced><m:mi>x</m:mi><m:mn>2</m:mn></m:mfenced></m:math>"""
    html = article_of(epub({"text/a.xhtml": chapter(body)}, files={"OPS/dot.gif": DOT})).html
    assert html.count('<img src="data:image/gif;base64,') == 2
    assert "[Picture: A map]<math><mrow><mo>(</mo><mi>x</mi><mo>,</mo><mn>2</mn><mo>)</mo></mrow></math>" in html


def test_a_missing_chapter_leaves_a_mark_and_the_book_is_incomplete():
    article = article_of(epub({"a.xhtml": None, "b.xhtml": chapter("Two")}))
    assert (article.text, article.metadata.incomplete) == ("[Missing chapter: ops/a.xhtml]\n\nTwo", True)
