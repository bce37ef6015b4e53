"""The table of kinds of document. A new kind is one row here, and one reader in `extract/`."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import partial

from pagetext_common import feed, picture
from pagetext_common.errors import Code, PageError
from pagetext_retriever.model.document import media_type
from pagetext_retriever.model.mime_start import is_mail, is_saved_page
from pagetext_retriever.model.platforms.table import PLATFORMS
from pagetext_retriever.model.source_code import language_of_type

Test = Callable[[bytes, str], object]
"""Of a document's first bytes and its media type."""

_HTML_START = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*(?:<\?xml[^>]*>\s*)?(?><!--.*?-->\s*)*+<(?:!doctype\s+html|html|head|body)[\s>]",
    re.IGNORECASE | re.DOTALL,
)
_HTML_TAG = re.compile(rb"\s*<(?:!--|meta|title|script|div|p|h1|article|table|a)[\s>]", re.IGNORECASE)
_FEED_START = re.compile(
    rb"""(?:\xef\xbb\xbf)?\s*+(?:(?><[?!][^>]*+>\s*+)*+<(?:rss|feed|rdf:RDF)\s|\{\s*"version"\s*:\s*"[^"]*jsonfeed\.org)"""
)
_FEED_TYPE = re.compile(r"(?:rss|atom|rdf)\+xml$|feed\+json$")
_PDF_START = re.compile(rb"%PDF-\d\.\d\s*(?:%|\d+ \d+ obj)")
ZIP_START = b"PK\x03\x04"
OLE_START = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
"""Microsoft's compound file. Word wraps a zip in one to encrypt it."""
_EMPTY = re.compile(rb"\s{0,100}")
_HTML_TYPES = {"text/html", "application/xhtml+xml"}
_TEXT_TYPES = {"text/plain", "text/markdown", "text/x-markdown", "text/x-rst"}
# Windows labels a CSV file as Excel's.
_CSV_TYPE = re.compile(r"\w+/(?:x-)?(?:[ct]sv|(?:comma|tab)-separated-values|vnd\.ms-excel)")
# Media types that say nothing, or that the bytes have disproved. The last is what `curl --data-binary` sends.
_VAGUE_TYPES = {
    "",
    "application/octet-stream",
    "application/binary",
    "binary/octet-stream",
    "application/force-download",
    "application/x-download",
    "application/pdf",
    "application/x-www-form-urlencoded",
}


def _never(_head: bytes, _media_type: str) -> bool:
    return False


@dataclass(frozen=True, slots=True, kw_only=True)
class Kind:
    name: str
    reader: str
    """The module in `extract/` whose `read` takes it. Named and not imported, since only extractors load it."""
    title: str = ""
    """How the message for an unsupported document lists it."""
    has_signature: Test = _never
    """Whether the bytes prove the kind. The first row that passes wins."""
    is_labelled: Test = _never
    """Tried next, and only on bytes that look like text."""
    has_members: Callable[[Collection[str]], object] | None = None
    """For a kind that is a zip file: whether these names, in lower case, prove it. They stand at the file's end, so
    until an extractor has read them the document's kind is ZIP."""
    endings: tuple[str, ...] = ()
    """Of a file's name. They name the kind of what would otherwise be plain text."""
    size_setting: str = "max_html_bytes"
    cpu_setting: str = "extract_html_seconds"
    output_settings: tuple[str, ...] = ()
    """The fields of `ReaderSettings` that shape its articles. A change of one outdates them."""
    is_slow: bool = False
    """Whether it often takes an extractor seconds, or comes in crowds. Such work never holds every extractor."""
    has_own_extractors: bool = False
    """Whether its libraries stay out of the other extractors, where they would take a large page's address space."""
    has_snapshot: bool = True
    key_prefix: str = ""
    """Only for a kind that is no article. It is asked for under this prefix, and stored as an envelope."""
    accept: str = ""
    """The Accept header for a kind with a prefix."""
    is_polled: bool = False
    """Whether clients poll it, as they do a feed. It is then fresh for PAGETEXT_FEED_SECONDS."""

    @property
    def is_article(self) -> bool:
        return not self.key_prefix

    def too_large(self, limit: int) -> PageError:
        advice = f"Open it at its own address, or ask the operator to raise PAGETEXT_{self.size_setting.upper()}."
        return PageError(Code.TOO_LARGE, f"The document is over {limit:,} bytes once decompressed. {advice}")


HTML = Kind(
    name="html",
    reader="html.reader",
    title="HTML",
    has_signature=lambda head, _: _HTML_START.match(head),
    # An empty answer may still forward to a page, by its Refresh header.
    is_labelled=lambda head, media: (
        media in _HTML_TYPES or (media in _VAGUE_TYPES and _HTML_TAG.match(head)) or _EMPTY.fullmatch(head)
    ),
)
FEED = Kind(
    name="feed",
    reader="feeds",
    has_signature=lambda head, _: _FEED_START.match(head),
    has_snapshot=False,
    key_prefix=feed.KEY_PREFIX,
    accept="application/rss+xml,application/atom+xml,application/feed+json,application/xml;q=0.9,*/*;q=0.8",
    is_polled=True,
)
PICTURE = Kind(
    name="picture",
    reader="picture",
    size_setting="max_picture_bytes",
    is_slow=True,
    has_own_extractors=True,
    has_snapshot=False,
    key_prefix=picture.KEY_PREFIX,
    accept="image/jpeg,image/png,image/gif,image/svg+xml,image/*;q=0.8,*/*;q=0.5",
)
# Files that may be large and slow to read share the limits of a PDF.
_large_file = partial(Kind, size_setting="max_pdf_bytes", cpu_setting="extract_pdf_seconds", is_slow=True)
ZIP = _large_file(name="zip", reader="zips", has_signature=lambda head, _: head.startswith((ZIP_START, OLE_START)))
TEXT = Kind(
    name="text",
    reader="text",
    title="plain text",
    is_labelled=lambda _, media: (
        media in _TEXT_TYPES or media in _VAGUE_TYPES or (language_of_type(media) and not _FEED_TYPE.search(media))
    ),
)
_ROWS = (
    HTML,
    ZIP,
    # Before PDF, whose signature may stand anywhere in the first bytes.
    _large_file(name="mhtml", reader="mail.saved_page", title="MHTML", has_signature=is_saved_page),
    _large_file(name="email", reader="mail.message", title="EML", has_signature=is_mail),
    _large_file(
        name="pdf",
        reader="pdf",
        title="PDF",
        output_settings=("ocr_languages", "ocr_pages", "extract_pdf_seconds"),
        has_signature=lambda head, media: (
            head.lstrip().startswith(b"%PDF-") or (media not in _TEXT_TYPES and _PDF_START.search(head))
        ),
    ),
    _large_file(
        name="docx",
        reader="docx",
        title="DOCX",
        has_members=lambda names: any(re.fullmatch(r"word/[^/]+\.xml", name) for name in names),
    ),
    _large_file(
        name="epub",
        reader="epub",
        title="EPUB",
        has_members=lambda names: (
            ("meta-inf/container.xml" in names or "mimetype" in names)
            and any(name.endswith((".opf", ".xhtml")) for name in names)
        ),
    ),
    _large_file(name="pptx", reader="slides", title="PPTX", has_members=lambda names: "ppt/presentation.xml" in names),
    _large_file(
        name="xlsx",
        reader="sheets.xlsx",
        title="XLSX",
        has_members=lambda names: "xl/workbook.xml" in names or ("workbook.xml" in names and "_rels/.rels" in names),
    ),
    _large_file(
        name="ods",
        reader="sheets.ods",
        title="ODS",
        has_members=lambda names: "mimetype" in names and "content.xml" in names,
    ),
    _large_file(
        name="csv",
        reader="sheets.delimited",
        title="CSV",
        is_labelled=lambda head, media: _CSV_TYPE.fullmatch(media) and not _HTML_TAG.match(head),
        endings=(".csv", ".tsv"),
    ),
    TEXT,
    *(Kind(name=row.reader, reader=row.reader) for row in PLATFORMS if row.reader),
    PICTURE,
    FEED,
    replace(
        FEED,
        name="items",
        reader="feeds.items",
        has_signature=_never,
        key_prefix=feed.ITEMS_PREFIX,
        accept="text/html,application/xhtml+xml,*/*;q=0.8",
    ),
)
KINDS = {kind.name: kind for kind in _ROWS}


def kind_of_key(key: str) -> Kind:
    """An article's key does not say which kind its document will be, and counts as HTML."""
    return next((kind for kind in _ROWS if kind.key_prefix and key.startswith(kind.key_prefix)), HTML)


def unsupported(content_type: str, head: bytes, is_feed: bool = False) -> PageError:
    media = media_type(content_type)
    named = f" (it is labelled {media})" if re.fullmatch(r"[\w.+-]{1,40}/[\w.+-]{1,80}", media) else ""
    if is_feed or FEED.has_signature(head, media) or _FEED_TYPE.search(media):
        advice = "If it is a feed, subscribe to /1.0/feeds?url= with its address."
    else:
        advice = "Open it in your browser, or send the address of a page about it."
    *others, last = (kind.title for kind in KINDS.values() if kind.title)
    return PageError(Code.UNSUPPORTED_TYPE, f"The document is not {', '.join(others)} or {last}{named}. {advice}")
