"""Word files."""

import pytest

from tests.support.zips import DOT, article_of, cell, docx, item, numbering, para, part, run


def html(body, **parts):
    return article_of(docx(body, **parts)).html


def field(instruction, result):
    begin, separate, end = (f'<w:r><w:fldChar w:fldCharType="{step}"/></w:r>' for step in ("begin", "separate", "end"))
    return f"{begin}<w:r><w:instrText>{instruction}</w:instrText></w:r>{separate}{run(result)}{end}"


def drawing(content):
    return para(f"<w:r><w:drawing>{content}</w:drawing></w:r>")


@pytest.mark.parametrize(
    ("body", "said", "title", "text"),
    [
        (para("Locks", "Title") + para("Text"), "Older name", "Locks", "Text"),
        (para("Text"), "Weirs", "Weirs", "Text"),
        (para("Gates", "Heading1") + para("Text"), "Microsoft Word - a.doc", "Gates", "Gates\n\nText"),
        (para("Alone", "Title"), "", "Alone", "Alone"),
    ],
)
def test_metadata_comes_from_the_title_style_and_the_properties(body, said, title, text):
    fields = f"<dc:title>{said}</dc:title><dc:creator>Ada Weir; Admin</dc:creator><dc:language>cy</dc:language>"
    core = part("core", f"{fields}<created>2021-03-04T05:06:07Z</created>")
    article = article_of(docx(body, files={"docProps/core.xml": core}))
    about = article.metadata
    assert (about.kind, about.title, article.text) == ("docx", title, text)
    assert (about.authors, about.published, about.language) == (["Ada Weir"], "2021-03-04T05:06:07+00:00", "cy")


def test_styles_are_known_by_their_names_their_bases_and_their_outline_levels():
    styles = """<w:style w:styleId="berschrift2"><w:name w:val="heading 2"/></w:style>
        <w:style w:styleId="Own"><w:basedOn w:val="berschrift2"/></w:style>
        <w:style w:styleId="Loop"><w:basedOn w:val="Loop"/></w:style>"""
    body = para("a", "Own") + para("b", "Loop", '<w:outlineLvl w:val="2"/>') + para("c", "Quote")
    body += para("if d:", "Code") + para(run("  e", '<w:rStyle w:val="HTML Code"/>'), "Code")
    body += para(run("f", "<w:b/>") + run("g", "<w:b/>") + run("&lt;h&gt;", '<w:b w:val="0"/>'))
    assert html(body, styles=styles) == (
        "<h2>a</h2><h3>b</h3><blockquote><p>c</p></blockquote><pre><code>if d:\n  e</code></pre>"
        "<p><strong>fg</strong>&lt;h&gt;</p>"
    )


def test_lists_nest_count_on_after_a_break_and_restart():
    body = item("a") + item("b", 1) + item("c", 2) + item("d") + para("e") + item("f") + item("g", numbering=2)
    assert html(body + item("h", 1, style="Heading2"), numbering=numbering("decimal", "lowerRoman", "bullet")) == (
        '<ol><li>a<ol type="i"><li>b<ul><li>c</li></ul></li></ol></li><li>d</li></ol><p>e</p>'
        '<ol start="3"><li>f</li></ol><ol><li>g</li></ol><h2>1.i. h</h2>'
    )


def test_a_table_keeps_its_header_and_merged_cells():
    rows = (
        "<w:trPr><w:tblHeader/></w:trPr>" + cell("a", '<w:gridSpan w:val="2"/>'),
        cell("b", '<w:vMerge w:val="restart"/>') + f"<w:sdt><w:sdtContent>{cell('c')}</w:sdtContent></w:sdt>",
        cell("", "<w:vMerge/>") + cell("d"),
        '<w:trPr><w:gridBefore w:val="1"/></w:trPr>' + cell("e"),
        "<w:trPr><w:del/></w:trPr>" + cell("deleted"),
    )
    assert html(f"<w:tbl><w:tr>{'</w:tr><w:tr>'.join(rows)}</w:tr></w:tbl>") == (
        '<table><thead><tr><th colspan="2">a</th></tr></thead><tbody><tr><td rowspan="2">b</td><td>c</td></tr>'
        "<tr><td>d</td></tr><tr><td></td><td>e</td></tr></tbody></table>"
    )


def test_notes_and_comments_link_both_ways():
    sorts = ("endnote", "footnote", "comment")
    marks = "".join(f'<w:r><w:{sort}Reference w:id="2"/></w:r>' for sort in sorts)
    notes = {f"{sort}s": f'<w:{sort} w:id="2">{para("The " + sort)}</w:{sort}>' for sort in sorts}
    written = html(para(marks + '<w:r><w:footnoteReference w:id="9"/></w:r>'), **notes)
    for n, text in enumerate(("The endnote", "The footnote", "Comment: The comment"), 1):
        assert f'<a id="note-ref-{n}" href="#note-{n}">[{n}]</a>' in written
        assert f'<li id="note-{n}">{text} <a href="#note-ref-{n}">↩</a></li>' in written
    assert "[Missing footnote]" in written


def test_only_links_that_lead_somewhere_stay():
    links = {"web": "https://locks.example/?a=1&amp;b=2", "script": "javascript:alert(1)", "disk": "../other.docx"}
    body = "".join(f'<w:hyperlink r:id="{key}">{run(key)}</w:hyperlink>' for key in (*links, "lost"))
    body += field('HYPERLINK "https://weirs.example/" \\l "top" \\o "A tip"', "field")
    body += field("REF here \\h", "see") + field("REF gone \\h", "gone") + field("PAGE", "7")
    marks = '<w:bookmarkStart w:name="here"/><w:bookmarkStart w:name="unused"/>'
    assert html(para(body) + marks + para("End"), links=links) == (
        '<p><a href="https://locks.example/?a=1&amp;b=2">web</a>scriptdisklost'
        '<a href="https://weirs.example/#top">field</a><a href="#at-here">see</a>gone7</p>'
        '<p><span id="at-here"></span>End</p>'
    )


def test_tracked_changes_are_accepted():
    changes = "".join(f"<w:{change}>{run(change)}</w:{change}>" for change in ("ins", "del", "moveFrom", "moveTo"))
    assert html(para("joined ", properties="<w:rPr><w:del/></w:rPr>") + para(changes)) == "<p>joined insmoveTo</p>"


def test_a_text_box_comes_once_after_its_paragraph():
    box = f"<w:drawing><w:txbxContent>{para('Boxed')}</w:txbxContent></w:drawing>"
    forms = f"<mc:AlternateContent><mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback></mc:AlternateContent>"
    assert html(para(f"{run('Before')}<w:r>{forms}</w:r>{run(' after')}")) == "<p>Before after</p><p>Boxed</p>"


FILES = {
    "word/dot.gif": DOT,
    "word/plan.emf": b"\1\0\0\0",
    "word/words.xml": part("a:root", "<a:p><a:t>Boats</a:t></a:p><a:p><a:t>Barges</a:t></a:p>"),
    "word/page.html": "<nav>Imported</nav><script>alert(1)</script>",
    "word/page.mht": "Content-Type: text/html\nContent-Transfer-Encoding: quoted-printable\n\n<p>Caf=C3=A9",
    "word/old.rtf": r"{\rtf1 Old}",
}
FRACTION = "<m:f><m:num><m:r><m:t>a+b</m:t></m:r></m:num><m:den><m:r><m:t>2</m:t></m:r></m:den></m:f>"


@pytest.mark.parametrize(
    ("body", "left"),
    [
        (drawing('<a:docPr descr="A dot"/><a:blip r:embed="dot.gif"/>'), '<img src="data:image/gif;base64,R0lG'),
        (drawing('<a:docPr descr="A plan"/><a:blip r:embed="plan.emf"/>'), "[Picture: A plan]"),
        (drawing('<a:chart r:id="words.xml"/>'), "[Chart: Boats; Barges]"),
        (drawing('<a:relIds r:dm="words.xml"/>'), "[Diagram: Boats; Barges]"),
        (para('<w:r><w:object><OLEObject ProgID="Excel.Sheet"/></w:object></w:r>'), "[Object: Excel.Sheet]"),
        (para(f"<m:oMath>{FRACTION}</m:oMath>"), "(a+b)/2"),
        (para('<w:r><w:sym w:font="Symbol" w:char="F06D"/><w:sym w:font="Webdings"/></w:r>'), "μ[Symbol]"),
        ('<w:altChunk r:id="page.html"/>', "<p>Imported</p>"),
        ('<w:altChunk r:id="page.mht"/>', "<p>Café</p>"),
        ('<w:altChunk r:id="old.rtf"/>', "[Imported document]"),
    ],
)
def test_what_is_not_text_leaves_a_picture_its_words_or_a_mark(body, left):
    assert left in html(body, files=FILES, links={name[5:]: name[5:] for name in FILES})
