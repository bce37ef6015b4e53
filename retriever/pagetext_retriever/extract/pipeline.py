"""From a document's bytes to its article."""

import io
from dataclasses import dataclass
from html import escape

import html_to_markdown
import lxml.html
import nh3
import trafilatura
from pdfminer.high_level import extract_text
from w3lib.encoding import html_to_unicode

from pagetext_common.article import Article, Metadata
from pagetext_common.errors import Code, PageError
from pagetext_common.urls import resolve
from pagetext_retriever.document import Document, Kind


@dataclass
class Draft:
    metadata: Metadata
    html: str


def draft(document: Document, kind: Kind) -> Draft:
    metadata = Metadata(url=document.url, kind=kind)
    if kind == "pdf":
        try:
            text = extract_text(io.BytesIO(document.body))
        except MemoryError:
            raise
        except Exception:
            raise PageError(Code.UNREADABLE, "The PDF is damaged or needs a password.") from None
    else:
        text = html_to_unicode(document.content_type, document.body, "utf-8")[1]
    if kind != "html":
        return Draft(metadata, "".join(f"<p>{escape(part)}</p>" for part in text.split("\n\n") if part.strip()))
    found = trafilatura.extract_metadata(text, document.url)
    metadata.title, metadata.published, metadata.site_name = found.title, found.date, found.sitename
    metadata.authors = found.author.split("; ") if found.author else []
    metadata.image = resolve(document.url, found.image)
    html = trafilatura.extract(text, document.url, output_format="html", include_images=True, include_links=True)
    return Draft(metadata, html or "")


def finish(draft: Draft) -> Article:
    html = nh3.clean(draft.html, url_schemes={"http", "https"}).strip()
    text = lxml.html.fragment_fromstring(html, create_parent="div").text_content().strip()
    if not text:
        raise PageError(Code.NO_CONTENT, "The document has no text.")
    draft.metadata.word_count = len(text.split())
    return Article(draft.metadata, html, text, html_to_markdown.convert(html).content or "")
