"""The result for a local file, with what the file says of where it came from."""

import mimetypes
import re
from html import escape
from pathlib import Path

from pagetext.commands.api import Api, failed
from pagetext.commands.inputs import address_of
from pagetext.commands.terminal import as_line
from pagetext_common.errors import SetupError
from pagetext_common.files import read_bytes
from pagetext_common.urls import ASSUMED_SITE, resolve
from pagetext_frontend.model.schemas import Article, Result
from pagetext_retriever.extract.front_matter import front_matter_of
from pagetext_retriever.model.document import SNIFF_BYTES
from pagetext_retriever.model.mime_start import is_saved_page

_URL_LIST = re.compile(rb"(?:\xef\xbb\xbf)?(?>\s*+https?://\S++)++\s*", re.IGNORECASE)


async def file_result(api: Api, path: Path, formats: list[str], url: str | None, pictures: str) -> Result:
    try:
        document = read_bytes(path)
        if _URL_LIST.fullmatch(document):
            raise SetupError("This is a list of URLs. Give it with --input.")
        content_type = mimetypes.guess_type(path)[0] or ""
        result = await api.extraction(address_of(path, url), content_type, document, formats, pictures)
    except SetupError as error:
        result = failed("", "not_read", str(error))
    if result["status"] == "ok":
        article = result["article"]
        claimed = _restore_note(article, document) if article["kind"] == "text" else _saved_from(document)
        claims = (resolve("about:blank", each) for each in (url, claimed, article["canonical_url"]))
        assumed = article["url"]
        article["url"] = next((it for it in claims if it and not it.startswith(ASSUMED_SITE)), assumed)
        if "html" in article:  # Markdown has no anchors, so a note's links to its footnotes lead to its source.
            old, new = (f' href="{escape(address)}#' for address in (assumed, article["url"]))
            article["html"] = article["html"].replace(old, new)
    result["url"] = as_line(str(path))
    return result


def _restore_note(article: Article, document: bytes) -> str:
    """Takes over the fields that a server accepts from no document. It gives the note's address."""
    front = front_matter_of(document.decode("utf-8-sig", "replace"))
    article["archived_at"] = front.text("archived_at") or None
    article["paywalled"] |= front.text("paywalled").lower() == "true"
    article["incomplete"] |= front.text("incomplete").lower() == "true"
    return front.text("url")


def _saved_from(document: bytes) -> str | None:
    if not is_saved_page(document[:SNIFF_BYTES], ""):
        return None
    from pagetext_retriever.extract.mail.saved_page import saved_from  # It loads all of extraction.

    return saved_from(document)
