"""Word files and EPUB books, made from pieces of their XML."""

import io
import zipfile
from base64 import b64decode

from pagetext_retriever.extract import pipeline
from pagetext_retriever.extract.finish.article import finish
from pagetext_retriever.model.document import Document
from tests.support.drafts import URL

DOT = b64decode("R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7")
_OFFICE = "http://schemas.openxmlformats.org"
_NAMESPACES = (
    f'xmlns:w="{_OFFICE}/wordprocessingml/2006/main" xmlns:r="{_OFFICE}/officeDocument/2006/relationships" '
    f'xmlns:m="{_OFFICE}/officeDocument/2006/math" xmlns:a="{_OFFICE}/drawingml/2006/main" '
    f'xmlns:mc="{_OFFICE}/markup-compatibility/2006" xmlns:dc="http://purl.org/dc/elements/1.1/"'
)


def zipped(members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def article_of(file, **options):
    return finish(pipeline.draft(Document(URL, "", file, kind="zip"), **options))


def part(root, content, prolog=""):
    return f"{prolog}<{root} {_NAMESPACES}>{content}</{root}>"


def run(text, properties=""):
    return f"<w:r><w:rPr>{properties}</w:rPr><w:t>{text}</w:t></w:r>"


def para(content, style="", properties=""):
    named = f'<w:pStyle w:val="{style}"/>' if style else ""
    return f"<w:p><w:pPr>{named}{properties}</w:pPr>{content if content.startswith('<') else run(content)}</w:p>"


def item(text, depth=0, numbering=1, style=""):
    return para(text, style, f'<w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="{numbering}"/></w:numPr>')


def cell(text, properties=""):
    return f"<w:tc><w:tcPr>{properties}</w:tcPr>{para(text)}</w:tc>"


def numbering(*forms):
    levels = "".join(
        f'<w:lvl w:ilvl="{depth}"><w:numFmt w:val="{form}"/><w:lvlText w:val="{"%1.%2.%3."[: 3 * depth + 3]}"/></w:lvl>'
        for depth, form in enumerate(forms)
    )
    scheme = '<w:abstractNumId w:val="7"/>'
    restart = '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="1"/></w:lvlOverride>'
    lists = f'<w:num w:numId="1">{scheme}</w:num><w:num w:numId="2">{scheme}{restart}</w:num>'
    return f'<w:abstractNum w:abstractNumId="7">{levels}</w:abstractNum>{lists}'


def docx(body, links=None, files=None, prolog="", **parts):
    """`links` maps ids to targets. `parts` are the contents of styles, numbering, footnotes and the like."""
    listed = "".join(
        f'<Relationship Id="{key}" Target="{to}" TargetMode="{"External" if ":" in to else "Internal"}"/>'
        for key, to in (links or {}).items()
    )
    members = {
        "word/document.xml": part("w:document", f"<w:body>{body}</w:body>", prolog),
        "word/_rels/document.xml.rels": part("Relationships", listed),
        **{f"word/{name}.xml": part(f"w:{name}", content) for name, content in parts.items()},
    }
    return zipped(members | (files or {}))


def chapter(body, head="<title/>", prolog=""):
    return f'{prolog}<html xmlns="http://www.w3.org/1999/xhtml"><head>{head}</head><body>{body}</body></html>'


def epub(chapters, metadata="<dc:title>Locks</dc:title>", files=None, spine=None, prolog=""):
    """`chapters` maps addresses to contents, or to None for one that is only listed. `spine` has their places."""
    items = (f'<item id="i{n}" href="{at}" media-type="application/xhtml+xml"/>' for n, at in enumerate(chapters))
    order = "".join(f'<itemref idref="i{n}"/>' for n in spine or range(len(chapters)))
    package = f"<metadata>{metadata}</metadata><manifest>{''.join(items)}</manifest><spine>{order}</spine>"
    members = {
        "mimetype": "application/epub+zip",
        "META-INF/container.xml": '<container><rootfile full-path="OPS/book.opf"/></container>',
        "OPS/book.opf": part("package", package, prolog),
        **{f"OPS/{name}": content for name, content in chapters.items() if content is not None},
    }
    return zipped(members | (files or {}))
