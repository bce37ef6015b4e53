"""Word files."""

import pytest

from pagetext_retriever.extract.document.markdown import to_markdown
from pagetext_retriever.extract.document.sanitise import sanitise
from pagetext_retriever.extract.docx.number_formats import formatted
from tests.support.zips import DOT, article_of, cell, docx, item, numbering, para, part, run

BEGIN, SEPARATE, END = (f'<w:r><w:fldChar w:fldCharType="{step}"/></w:r>' for step in ("begin", "separate", "end"))


def html(body, **parts):
    return article_of(docx(body, **parts)).html


def field(instruction, result):
    return BEGIN + code(instruction) + SEPARATE + run(result) + END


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
    counted = numbering("decimal", "lowerRoman", "bullet").replace("%1.%2.", "%2.")
    assert html(body + item("h", 1, style="Heading2"), numbering=counted) == (
        '<ol><li>a<ol type="i"><li>b<ul><li>c</li></ul></li></ol></li><li>d</li></ol><p>e</p>'
        '<ol start="3"><li>f</li></ol><ol><li>g</li></ol><h2>i. h</h2>'
    )
    clauses = html(
        item("a") + item("b", 1) + item("h", 1, style="Heading2"), numbering=numbering("decimal", "lowerRoman")
    )
    assert clauses == "<ol><li>a<ul><li>1.i. b</li></ul></li></ol><h2>1.ii. h</h2>"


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
        (para('<w:r><w:sym w:font="Symbol" w:char="F06D"/><w:sym w:font="Webdings"/></w:r>'), "μ[Symbol]"),
        ('<w:altChunk r:id="page.html"/>', "<p>Imported</p>"),
        ('<w:altChunk r:id="page.mht"/>', "<p>Café</p>"),
        ('<w:altChunk r:id="old.rtf"/>', "[Imported document]"),
    ],
)
def test_what_is_not_text_leaves_a_picture_its_words_or_a_mark(body, left):
    assert left in html(body, files=FILES, links={name[5:]: name[5:] for name in FILES})


def level(depth, form, pattern, more=""):
    return f'<w:lvl w:ilvl="{depth}"><w:numFmt w:val="{form}"/><w:lvlText w:val="{pattern}"/>{more}</w:lvl>'


def scheme(*levels, override=""):
    lists = "".join(
        f'<w:num w:numId="{key}"><w:abstractNumId w:val="1"/>{own}</w:num>' for key, own in ((1, ""), (2, override))
    )
    return f'<w:abstractNum w:abstractNumId="1">{"".join(levels)}</w:abstractNum>{lists}'


def lines(body, **parts):
    return article_of(docx(body, **parts)).text.replace("\n\n", "\n").split("\n")


@pytest.mark.parametrize(
    ("form", "labels"),
    [
        ("lowerLetter", {2: "b", 28: "bb"}),
        ("upperRoman", {0: "0", 14: "XIV"}),
        ("russianUpper", {10: "К"}),
        ("decimalZero", {7: "07", 12: "12"}),
        ("001", {12: "012"}),
        ("decimalFullWidth", {10: "１０"}),
        ("decimalEnclosedCircle", {20: "⑳", 21: "21"}),
        ("chineseCountingThousand", {10: "十", 21: "二十一", 105: "一百零五", 110: "一百一十"}),
        ("chineseLegalSimplified", {12: "壹拾贰"}),
        ("japaneseCounting", {1: "一", 111: "百十一", 205: "二百五"}),
        ("ideographZodiacTraditional", {11: "甲戌"}),
        ("aiueo", {44: "ﾜ", 47: "ｱ"}),
        ("koreanLegal", {1: "하나", 21: "스물하나"}),
        ("hebrew1", {15: "טו", 123: "קכג"}),
        ("ordinal", {2: "2nd", 12: "12th", 23: "23rd"}),
        ("cardinalText", {121: "One hundred twenty-one"}),
        ("ordinalText", {4: "Fourth", 8: "Eighth", 12: "Twelfth", 20: "Twentieth", 21: "Twenty-first"}),
        ("unheardOf", {3: "3"}),
    ],
)
def test_number_formats(form, labels):
    assert {count: formatted(count, form) for count in labels} == labels


@pytest.mark.parametrize(
    ("levels", "depths", "labels"),
    [
        (
            [level(0, "upperRoman", "Part %1"), level(1, "decimal", "%1.%2", "<w:isLgl/>")],
            "0101",
            "Part I|1.1|Part II|2.1",
        ),
        (
            [level(0, "decimal", "%1."), level(1, "lowerLetter", "(%2)", '<w:lvlRestart w:val="0"/>')],
            "0101",
            "1.|(a)|2.|(b)",
        ),
        ([level(0, "decimal", "%1."), level(1, "decimal", "%1.%2")], "110", "1.1|1.2|2."),
        ([level(0, "none", "Note%1:")], "0", "Note:"),
        ([level(0, "decimal", "&lt;b&gt;%1")], "0", "<b>1"),
        ([level(0, 'custom" w:format="001, 002, 003, ...', "R%1")], "00", "R001|R002"),
    ],
)
def test_a_label_that_no_counter_gives_is_text(levels, depths, labels):
    body = "".join(item("x", depth) for depth in depths)
    assert lines(body, numbering=scheme(*levels)) == [f"{label} x" for label in labels.split("|")]


def test_labels_follow_styles_and_overrides_and_skip_hidden_items():
    styles = """<w:style w:styleId="Clause"><w:pPr><w:numPr><w:numId w:val="1"/></w:numPr></w:pPr></w:style>
        <w:style w:styleId="Own"><w:basedOn w:val="Clause"/></w:style>"""
    levels = level(0, "decimal", "%1."), level(1, "decimal", "%1.%2", '<w:pStyle w:val="Clause"/>')
    override = '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="7"/></w:lvlOverride>'
    hidden = para(run("unseen", "<w:vanish/>"), "Clause", "<w:rPr><w:vanish/></w:rPr>")
    body = item("a") + para("b", "Clause") + hidden + para("c", "Own") + item("d", 0, 2) + para("e", "Own")
    written = lines(body, styles=styles, numbering=scheme(*levels, override=override))
    assert written == ["1. a", "1.1 b", "1.2 c", "7. d", "7.1 e"]


def font(name):
    return f'<w:rFonts w:ascii="{name}" w:hAnsi="{name}"/>'


def test_symbol_fonts_are_read_as_they_are_drawn():
    styles = f'<w:style w:styleId="Greek"><w:rPr>{font("Symbol")}</w:rPr></w:style>'
    body = para(
        run("m\uf0b3 Ω", font("Symbol")) + run("üJþ\uf0e0", font("Wingdings")) + run("m", font("Segoe UI Symbol"))
    )
    body += para(run("a") + run("b", font("Arial")) + run("c", '<w:rFonts w:asciiTheme="minorHAnsi"/>'), "Greek")
    body += para(run("W", '<w:rStyle w:val="Greek"/>') + BEGIN + code('SYMBOL 109 \\f "Symbol"') + END)
    assert lines(body, styles=styles) == ["μ≥ Ω✓☺☑→m", "αbc", "Ωμ"]


def test_hidden_text_is_left_out_with_its_notes():
    styles = """<w:style w:styleId="Secret"><w:rPr><w:vanish/></w:rPr></w:style>
        <w:style w:styleId="Own"><w:basedOn w:val="Secret"/></w:style>"""
    note = '<w:r><w:rPr><w:vanish/></w:rPr><w:footnoteReference w:id="2"/></w:r>'
    body = para(run("a") + run("x", '<w:rStyle w:val="Own"/>') + note) + para("x", "Own")
    body += para(run("x") + run("b", '<w:vanish w:val="0"/>'), "Secret")
    assert lines(body, styles=styles, footnotes=f'<w:footnote w:id="2">{para("x")}</w:footnote>') == ["a", "b"]


LINK, LINKED = "HYPERLINK https://a.example/", '<a href="https://a.example/">a</a>'


def code(text):
    return f"<w:r><w:instrText>{text}</w:instrText></w:r>"


@pytest.mark.parametrize(
    ("content", "written"),
    [
        (BEGIN + code("IF ") + field("MERGEFIELD Sex", "F") + code(' = "F" "a" "x"') + SEPARATE + run("a") + END, "a"),
        (BEGIN + code("IF ") + "</w:p><w:p>" + field("PAGE", "1") + SEPARATE + run("a") + END, "a"),
        (BEGIN + code("HYPERLINK ") + field("REF x", "https://a.example/") + SEPARATE + run("a") + END, LINKED),
        (field(LINK + " other \\tdlt inline \\l \\tdsub other", "a"), LINKED),
        (field('HYPERLINK \\o "Use \\l here" "https://a.example/"', "a"), LINKED),
        (BEGIN + code(LINK) + SEPARATE + run("a") + f"<w:del>{END}</w:del>" + run("c"), LINKED + "c"),
        (BEGIN + code(LINK) + SEPARATE + run("a"), LINKED),
        (f"<w:del>{BEGIN}</w:del>" + field(LINK, "a"), LINKED),
        (BEGIN + code("PAGE") + run("a"), "a"),
    ],
)
def test_a_field_shows_only_its_result_and_ends(content, written):
    assert html(para(content) + para("b")) == f"<p>{written}</p><p>b</p>"


def maths(tag, properties="", **operands):
    """An operand is text, or else XML."""
    said = "".join(f'<m:{name} m:val="{value}"/>' for name, value in (each.split("=") for each in properties.split()))
    inner = "".join(
        f"<m:{name}>{each if each.startswith('<') else f'<m:r><m:t>{each}</m:t></m:r>'}</m:{name}>"
        for name, given in operands.items()
        for each in ([given] if isinstance(given, str) else given)
    )
    return f"<m:{tag}><m:{tag}Pr>{said}</m:{tag}Pr>{inner}</m:{tag}>"


ROWS = [f"<m:e><m:r><m:t>{a}</m:t></m:r></m:e><m:e><m:r><m:t>{b}</m:t></m:r></m:e>" for a, b in ("12", "34")]


@pytest.mark.parametrize(
    ("equation", "tex", "text"),
    [
        (FRACTION, r"\frac{a+b}{2}", "(a+b)/2"),
        (maths("d", e=maths("f", "type=noBar", num="n", den="k")), r"\binom{n}{k}", "(n; k)"),
        (maths("sSup", e="10", sup="3"), "10^{3}", "10³"),
        (maths("sSup", e="2", sup="n+1"), "2^{n+1}", "2^(n+1)"),
        ("<m:r><m:t>1</m:t></m:r>" + maths("f", num="1", den="2"), r"1\frac{1}{2}", "1 1/2"),
        (maths("sSubSup", e="α", sub="i", sup="2"), r"\alpha_{i}^{2}", "α_i^2"),
        (maths("rad", "degHide=1", e="2x"), r"\sqrt{2x}", "√(2x)"),
        (maths("rad", deg="3", e="x"), r"\sqrt[3]{x}", "(x)^(1/3)"),
        (maths("nary", "chr=∑", sub="i=1", sup="n", e="i"), r"\sum_{i=1}^{n}i", "∑_(i=1)^n i"),
        (maths("nary", e="x"), r"\int x", "∫x"),
        (
            maths("d", "begChr=[ endChr=]", e=maths("m", mr=ROWS)),
            r"\left[\begin{matrix}1 & 2 \\ 3 & 4\end{matrix}\right]",
            "[1 2; 3 4]",
        ),
        (
            maths("d", "begChr={ endChr=", e=maths("eqArr", e=["x&amp;=1", "y=2"])),
            r"\left\{\begin{matrix}x=1 \\ y=2\end{matrix}\right.",
            "{x=1; y=2",
        ),
        (maths("acc", "chr=\u20d7", e="v"), r"\vec{v}", "v\u20d7"),
        (maths("func", fName=maths("limLow", e="lim", lim="n→∞"), e="a"), r"\lim_{n\to \infty}\,a", "lim_(n→∞)\u2009a"),
        (maths("box", e="5%$"), r"5\%\$", "5%$"),
    ],
)
def test_an_equation_is_mathml_and_so_tex_in_markdown(equation, tex, text):
    article = article_of(docx(para(f"<m:oMath>{equation}</m:oMath>")))
    assert article.html.startswith("<p><math>")
    assert (to_markdown(sanitise(article.html)), article.text) == (f"${tex}$\n", text)


def test_an_equation_on_its_own_line_is_displayed():
    written = html(para(f"<m:oMathPara><m:oMath>{FRACTION}</m:oMath></m:oMathPara>"))
    assert to_markdown(sanitise(written)) == "$$\\frac{a+b}{2}$$\n"
