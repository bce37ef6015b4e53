"""Workbooks and presentations, made from pieces of their XML."""

from html import escape

from pagetext_common.settings import SharedSettings
from pagetext_retriever.extract import pipeline
from pagetext_retriever.extract.finish.article import finish
from pagetext_retriever.model.admission import admit
from pagetext_retriever.model.document import Document
from tests.support.zips import zipped

_OFFICE = "http://schemas.openxmlformats.org"
_LINKS = f"{_OFFICE}/officeDocument/2006/relationships"
_SHEET = f'xmlns="{_OFFICE}/spreadsheetml/2006/main" xmlns:r="{_LINKS}"'
_SLIDE = f'xmlns="{_OFFICE}/presentationml/2006/main" xmlns:a="{_OFFICE}/drawingml/2006/main" xmlns:r="{_LINKS}"'
_OPEN = " ".join(
    f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "table", "text", "style")
)


def served(body, name="file", media="", **options):
    """The article of a file at an address with this name."""
    document = Document(f"https://gazette.example/{name}", media, body.encode() if isinstance(body, str) else body)
    return finish(pipeline.draft(admit(document, SharedSettings()), **options))


def links(**targets):
    """Each id is also the link's type."""
    listed = (f'<Relationship Id="{key}" Type="{_LINKS}/{key}" Target="{to}"/>' for key, to in targets.items())
    return f"<Relationships>{''.join(listed)}</Relationships>"


def text_row(*texts):
    return "<row>" + "".join(f'<c t="inlineStr"><is><t>{escape(text)}</t></is></c>' for text in texts) + "</row>"


def xlsx(*sheets, formats=(), strings="", settings="", hidden=(), prolog=""):
    """A cell's style is its place in `formats`, which holds codes, or the numbers of built-in ones."""
    numbers = range(1, len(sheets) + 1)
    states = {n: "hidden" if n in hidden else "visible" for n in numbers}
    listed = "".join(f'<sheet name="Sheet {n}" state="{states[n]}" r:id="s{n}"/>' for n in numbers)
    ids = {each: each if isinstance(each, int) else 164 + at for at, each in enumerate(formats)}
    codes = "".join(
        f'<numFmt numFmtId="{ids[each]}" formatCode="{escape(each)}"/>' for each in ids if ids[each] != each
    )
    styles = "".join(f'<xf numFmtId="{ids[each]}"/>' for each in formats)
    members = {
        "xl/workbook.xml": f"<workbook {_SHEET}><workbookPr {settings}/><sheets>{listed}</sheets></workbook>",
        "xl/_rels/workbook.xml.rels": links(**{f"s{n}": f"sheets/{n}.xml" for n in numbers}),
        "xl/styles.xml": f"<styleSheet {_SHEET}><numFmts>{codes}</numFmts><cellXfs>{styles}</cellXfs></styleSheet>",
        "xl/sharedStrings.xml": f"<sst {_SHEET}>{strings}</sst>",
    }
    for n, rows in enumerate(sheets, 1):
        content = f'<dimension ref="A1:XFD1048576"/><sheetData>{rows}</sheetData>'
        members[f"xl/sheets/{n}.xml"] = f"{prolog}<worksheet {_SHEET}>{content}</worksheet>"
    return zipped(members)


def ods_row(*texts, rows=1, columns=1):
    cells = "".join(
        f'<table:table-cell table:number-columns-repeated="{columns}"><text:p>{text}</text:p></table:table-cell>'
        for text in texts
    )
    return f'<table:table-row table:number-rows-repeated="{rows}">{cells}</table:table-row>'


def ods(*sheets, hidden=()):
    styles = "".join(
        f'<style:style style:name="t{n}"><style:table-properties table:display="false"/></style:style>' for n in hidden
    )
    tables = "".join(
        f'<table:table table:name="Sheet {n}" table:style-name="t{n}">{rows}</table:table>'
        for n, rows in enumerate(sheets, 1)
    )
    content = f"<office:automatic-styles>{styles}</office:automatic-styles><office:body>{tables}</office:body>"
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "content.xml": f"<office:document-content {_OPEN}>{content}</office:document-content>",
        }
    )


def line(text, level=0, bullet=""):
    return f'<a:p><a:pPr lvl="{level}">{bullet}</a:pPr><a:r><a:t>{text}</a:t></a:r></a:p>'


def frame(left, top, width=10, height=10):
    return f'<a:xfrm><a:off x="{left}" y="{top}"/><a:ext cx="{width}" cy="{height}"/></a:xfrm>'


def shape(text, place="", role="", index=0, said=""):
    placeholder = f'<ph type="{role}" idx="{index}"/>' if role else ""
    names = f"<nvSpPr><cNvPr {said}/><nvPr>{placeholder}</nvPr></nvSpPr>"
    return f"<sp>{names}<spPr>{place}</spPr><txBody>{text if text.startswith('<') else line(text)}</txBody></sp>"


def pptx(*slides, layout="", notes="", hidden=(), files=None):
    """The slides' files are named in reverse, since only the presentation's list gives their order."""
    names = {n: f"slide{len(slides) - n}.xml" for n in range(1, len(slides) + 1)}
    listed = "".join(f'<sldId r:id="s{n}"/>' for n in names)
    bullets = "<bodyStyle><a:lvl1pPr><a:buChar/></a:lvl1pPr><a:lvl2pPr><a:buChar/></a:lvl2pPr></bodyStyle>"
    members = {
        "ppt/presentation.xml": f"<presentation {_SLIDE}><sldIdLst>{listed}</sldIdLst></presentation>",
        "ppt/_rels/presentation.xml.rels": links(**{f"s{n}": name for n, name in names.items()}),
        "ppt/layout.xml": f"<sldLayout {_SLIDE}>{layout}</sldLayout>",
        "ppt/_rels/layout.xml.rels": links(slideMaster="master.xml"),
        "ppt/master.xml": f"<sldMaster {_SLIDE}><txStyles>{bullets}</txStyles></sldMaster>",
        "ppt/notes.xml": f"<notes {_SLIDE}>{notes}</notes>",
    }
    for n, shapes in enumerate(slides, 1):
        content = f"<cSld><spTree>{shapes}</spTree></cSld>"
        members[f"ppt/{names[n]}"] = f'<sld {_SLIDE} show="{int(n not in hidden)}">{content}</sld>'
        members[f"ppt/_rels/{names[n]}.rels"] = links(
            slideLayout="layout.xml", notesSlide="notes.xml", image="dot.gif", hyperlink="https://tides.example/"
        )
    return zipped(members | (files or {}))
