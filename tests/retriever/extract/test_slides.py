from tests.support.office import frame, line, pptx, served, shape
from tests.support.zips import DOT


def words(*slides, **parts):
    return served(pptx(*slides, **parts)).text.split()


def test_each_slide_has_a_heading_in_the_order_of_the_show():
    first = shape("Words") + shape("Locks &amp; &lt;b>", role="title") + shape("7", role="sldNum")
    article = served(pptx(first, shape("Secret"), shape("More") + shape("Secret", said='hidden="1"'), hidden=[2]))
    assert (article.metadata.kind, article.metadata.title) == ("slides", "Locks & <b>")
    assert article.text.split("\n\n") == ["Locks & <b>", "Words", "[Hidden slide]", "Slide 3", "More"]
    assert '<h2 id="slide-3">' in article.html


def test_columns_are_read_one_by_one_and_rows_from_left_to_right():
    columns = [("d", 50, 12), ("b", 0, 12), ("c", 50, 0), ("a", 0, 0)]
    rows = [("d", 12, 50), ("b", 12, 0), ("c", 0, 50), ("a", 0, 0)]
    for places in (columns, rows):
        assert words("".join(shape(text, frame(x, y)) for text, x, y in places))[2:] == list("abcd")


def test_groups_nest_and_placeholders_stand_where_the_layout_puts_them():
    inner = f"<grpSp><grpSpPr>{frame(0, 90)}</grpSpPr>{shape('c', frame(0, 0))}</grpSp>"
    group = f"<grpSp><grpSpPr>{frame(0, 20)}</grpSpPr>{inner}{shape('b', frame(0, 70))}</grpSp>"
    slide = shape("d", role="subTitle", index=4) + group + shape("a", frame(0, 0))
    assert words(slide, layout=shape("Click to add", frame(0, 40), "subTitle", 4))[2:] == list("abcd")


def test_bullets_come_from_the_master_unless_a_paragraph_has_its_own():
    lines = (
        line("a") + line("b", 1) + line("c") + line("d", 0, "<a:buNone/>") + line("e", 0, '<a:buAutoNum startAt="3"/>')
    )
    html = served(pptx(shape(lines, role="body"))).html
    assert html.endswith('<ul><li>a<ul><li>b</li></ul></li><li>c</li></ul><p>d</p><ol start="3"><li>e</li></ol>')


def test_tables_pictures_links_and_notes_are_kept():
    def cell(text, said=""):
        return f"<a:tc {said}><a:txBody>{line(text)}</a:txBody></a:tc>"

    head = cell("Fares", 'gridSpan="2"') + cell("", 'hMerge="1"')
    rows = f'<a:tblPr firstRow="1"/><a:tr>{head}</a:tr><a:tr>{cell("Adult")}{cell("4")}</a:tr>'
    picture = '<pic><nvPicPr><cNvPr descr="A weir"/></nvPicPr><blipFill><a:blip r:embed="image"/></blipFill></pic>'
    link = shape('<a:p><a:r><a:rPr b="1"><a:hlinkClick r:id="hyperlink"/></a:rPr><a:t>Tides</a:t></a:r></a:p>')
    slide = f"<graphicFrame><a:tbl>{rows}</a:tbl></graphicFrame>{picture}{link}"
    notes = shape("Speak up", role="body") + shape("1", role="sldNum")
    article = served(pptx(slide, notes=notes, files={"ppt/dot.gif": DOT}))
    assert '<th colspan="2">Fares</th></tr>' in article.html
    assert "![A weir](data:image/gif" in article.markdown
    assert "[**Tides**](https://tides.example/)" in article.markdown
    assert article.html.endswith("<h3>Notes</h3><p>Speak up</p>")
