"""A fetched or supplied document, and what kind of thing its bytes are."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

from pagetext_common.errors import Code, PageError
from pagetext_common.spool import Spool

if TYPE_CHECKING:  # Extractors import this file, and are 15 MB smaller without pydantic.
    from pagetext_common.settings import SharedSettings
    from pagetext_retriever.settings import RetrieverSettings

Kind = Literal["html", "pdf", "text", "post", "feed"]
Rendering = Literal["never", "if_thin", "always"]

SNIFF_BYTES = 1024
_HTML_START = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*(?:<\?xml[^>]*>\s*)?(?:<!--.*?-->\s*)*+<(?:!doctype\s+html|html|head|body)[\s>]",
    re.IGNORECASE | re.DOTALL,
)
_HTML_TAG = re.compile(rb"\s*<(?:!--|meta|title|script|div|p|h1|article|table|a)[\s>]", re.IGNORECASE)
_FEED_START = re.compile(
    rb"""(?:\xef\xbb\xbf)?\s*+(?:(?:<[?!][^>]*+>\s*+)*+<(?:rss|feed|rdf:RDF)\s|\{\s*"version"\s*:\s*"[^"]*jsonfeed\.org)"""
)
_PDF_START = re.compile(rb"%PDF-\d\.\d\s*(?:%|\d+ \d+ obj)")
_BINARY = re.compile(rb"[\x00-\x08\x0e-\x19\x1c-\x1f]")
_HTML_TYPES = {"text/html", "application/xhtml+xml"}
_TEXT_TYPES = {"text/plain", "text/markdown", "text/x-markdown", "text/x-rst"}
# Labels that say nothing, or that the bytes have already belied. The last is what `curl --data-binary` sends.
_EMPTY_LABELS = {"", "application/octet-stream", "application/pdf", "application/x-www-form-urlencoded"}


@dataclass(frozen=True, slots=True)
class Document:
    url: str
    content_type: str
    body: bytes
    refresh: str | None = None
    """The Refresh header."""
    kind: Kind | None = None
    """Given by a source that knows it, or else by `admit`."""
    rendered: bool = False
    """It is the page as a browser drew it."""
    spool: Spool | None = None
    """Holds the whole of a document that may have to wait. `body` is then only its start."""

    @classmethod
    def spooled(cls, url: str, content_type: str, spool: Spool, refresh: str | None = None) -> Document:
        return cls(url, content_type, spool.read(SNIFF_BYTES), refresh, spool=spool)

    @property
    def size(self) -> int:
        return len(self.spool or self.body)

    def loaded(self) -> Document:
        return self if self.spool is None else replace(self, body=self.spool.read(), spool=None)


@dataclass(frozen=True, slots=True)
class Redirect:
    location: str


def media_type(content_type: str) -> str:
    return content_type.partition(";")[0].strip().lower()


def sniff(content_type: str, body: bytes) -> Kind | None:
    """The bytes decide. The label only settles what they leave open."""
    head, label = body[:SNIFF_BYTES], media_type(content_type)
    if _HTML_START.match(head):
        return "html"
    if head.lstrip().startswith(b"%PDF-") or (label not in _TEXT_TYPES and _PDF_START.search(head)):
        return "pdf"
    if _FEED_START.match(head):
        return None
    controls = 0 if head.startswith((b"\xff\xfe", b"\xfe\xff")) else len(_BINARY.findall(head))
    if controls > len(head) // 50 and "utf-16" not in content_type.lower():
        return None
    if label in _HTML_TYPES or (label in _EMPTY_LABELS and _HTML_TAG.match(head)):
        return "html"
    return "text" if label in _TEXT_TYPES or label in _EMPTY_LABELS else None


def unsupported(content_type: str, head: bytes) -> PageError:
    label = media_type(content_type)
    named = f" (it is labelled {label})" if re.fullmatch(r"[\w.+-]{1,40}/[\w.+-]{1,80}", label) else ""
    if _FEED_START.match(head) or re.search(r"(?:/|rss\+|atom\+|rdf\+)xml$|feed\+json$", label):
        advice = "If it is a feed, subscribe to /1.0/feeds?url= with its address."
    else:
        advice = "Open it in your browser, or send the address of a page about it."
    return PageError(Code.UNSUPPORTED_TYPE, f"The document is not HTML, PDF or plain text{named}. {advice}")


def size_limit(kind: Kind | None, settings: SharedSettings) -> int:
    return settings.max_pdf_bytes if kind == "pdf" else settings.max_html_bytes


def seconds_limit(kind: Kind | None, settings: RetrieverSettings) -> float:
    return settings.extract_pdf_seconds if kind == "pdf" else settings.extract_html_seconds


def too_large(kind: Kind | None, settings: SharedSettings) -> PageError:
    setting = "PAGETEXT_MAX_PDF_BYTES" if kind == "pdf" else "PAGETEXT_MAX_HTML_BYTES"
    limit = size_limit(kind, settings)
    advice = f"Open it at its own address, or ask the operator to raise {setting}."
    return PageError(Code.TOO_LARGE, f"The document is over {limit:,} bytes once decompressed. {advice}")


def admit(document: Document, settings: SharedSettings) -> Document:
    """The document with its kind, if that is one that may go to an extractor."""
    kind = document.kind or sniff(document.content_type, document.body)
    if document.size > size_limit(kind, settings):
        raise too_large(kind, settings)
    if kind is None:
        raise unsupported(document.content_type, document.body[:SNIFF_BYTES])
    return replace(document, kind=kind)
