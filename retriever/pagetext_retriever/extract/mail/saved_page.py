"""The reader for MHTML: a page that a browser or Word saved as one file, with its frames and pictures."""

import re
from dataclasses import replace
from html import escape
from urllib.parse import urljoin

from pagetext_common.errors import OPEN_IT, Code, PageError
from pagetext_common.urls import host_of
from pagetext_retriever.extract.draft import Draft, Reading, Shell
from pagetext_retriever.extract.html.index import Index
from pagetext_retriever.extract.html.metadata import Head, LinkedData, describe
from pagetext_retriever.extract.html.page import read_page
from pagetext_retriever.extract.html.parse import parse
from pagetext_retriever.extract.mail.html_part import whole_html
from pagetext_retriever.extract.mail.mime import MimePart, parse_parts, words
from pagetext_retriever.extract.mail.resources import Resources, with_addresses
from pagetext_retriever.extract.own_pictures import INSIDE
from pagetext_retriever.extract.zips import damaged
from pagetext_retriever.model.document import Document
from pagetext_retriever.model.mime_start import without_lead
from pagetext_retriever.site_rules import Rule

_PAGES = ("text/html", "application/xhtml+xml")
_MOST_FRAMES = 3
_SHADOW_ROOT = re.compile(r"(<template\s+)shadowmode=")
_UNINDEXED = re.compile(r'<meta [^<>]*content="noindex')
_LIVE_TITLE = re.compile(r"<title>[^<]{0,300}\b(?:live(?:blog|ticker)?|en directo?)\b", re.IGNORECASE)
_LIVE_CLASS = re.compile(r' class="[^"]{0,200}\blive[-_]?(?:blog|feed|ticker|update|post|entr)', re.IGNORECASE)
_FROM_WORD = re.compile(r"""<meta name=["']?ProgId["']? content=["']?Word\.""", re.IGNORECASE)


def read(reading: Reading) -> Draft:
    archive, resources = parse_parts(without_lead(reading.document.body)[0]), Resources()
    by_id = resources.add(archive.leaves())
    if (page := _page_of(archive)) is None:
        has_parts = any(True for _ in archive.leaves())
        raise PageError(Code.NO_CONTENT, f"The file holds no web page. {OPEN_IT}") if has_parts else damaged()
    try:
        draft = _article(page, resources, by_id, reading)
    except PageError:
        if archive.is_cut_short():
            raise damaged() from None
        raise

    # A file may claim any address, so that is never the article's own, and nothing is fetched on its word.
    metadata = draft.metadata
    metadata.canonical_url = _on_web(metadata.canonical_url) or _on_web(resources.address_of(page))
    metadata.url = reading.document.url
    metadata.image, metadata.favicon = _on_web(metadata.image), _on_web(metadata.favicon)
    metadata.title = metadata.title or words(archive.get("subject", "")) or None
    metadata.incomplete |= draft.next_page is not None or archive.is_cut_short()
    return replace(draft, html=resources.finish(draft.html), next_page=None, single_page=None)


def saved_from(file: bytes) -> str | None:
    """The web address that the file claims for its page."""
    archive, resources = parse_parts(without_lead(file)[0]), Resources()
    resources.add(archive.leaves())
    return None if (page := _page_of(archive)) is None else _on_web(resources.address_of(page))


def _page_of(archive: MimePart) -> MimePart | None:
    parts = [*(archive.root.leaves() if archive.children else ()), *archive.leaves()]
    return next((part for part in parts if part.get_content_type() in _PAGES), None)


def _article(page: MimePart, resources: Resources, by_id: dict[str, str], reading: Reading) -> Draft:
    """Of the page, or of the saved frame that fills it."""
    for _ in range(_MOST_FRAMES):
        draft = _draft(with_addresses(page.text(), by_id), resources.address_of(page), reading)
        if not draft.moved_to:
            return draft
        frame = resources.parts.get(draft.moved_to)
        if frame is None or frame.get_content_type() not in _PAGES:
            break
        page = frame
    target = _on_web(draft.moved_to)
    advice = f"It only leads to {target}. Ask for that address." if target else OPEN_IT
    raise PageError(Code.NO_CONTENT, f"The saved page has no article. {advice}")


def _draft(source: str, address: str, reading: Reading) -> Draft:
    if _FROM_WORD.search(source, 0, 5000):
        root = parse(source)
        metadata = describe(index := Index(root), address, address, Head(index), LinkedData.of(index))
        return Draft(metadata, whole_html(source, address, metadata.title or ""))
    rule = reading.rule if host_of(address) == host_of(reading.document.url) else Rule()
    try:
        return read_page(_as_served(source, address), Document(address, "text/html", b""), rule, None)
    except Shell:
        # As a Shell it would go to the browser.
        raise PageError(Code.NO_CONTENT, "The page was saved before it showed an article. Save it again.") from None


def _as_served(source: str, address: str) -> str:
    """Undoes what Chromium does to a page as it saves it."""
    source = _SHADOW_ROOT.sub(r"\1shadowrootmode=", source)
    # Links are made absolute, but their short forms mark footnotes and writers' profiles.
    if "<base " not in source:
        source = source.replace(f' href="{escape(address.partition("#")[0])}#', ' href="#')
        source = re.sub(f' href="{re.escape(urljoin(address, "/"))}(?!/)', ' href="/', source)
    # Scripts are dropped, and they tell a live blog, a bot check and a shell. Stand-ins leave it to the other signs.
    if _LIVE_TITLE.search(source) and _LIVE_CLASS.search(source):
        source += '<script type="application/ld+json">{"@type": "LiveBlogPosting"}</script>'
    return source + ("<script>proof-of-work</script>" if _UNINDEXED.search(source) else "<script></script>")


def _on_web(address: str | None) -> str | None:
    return None if address is None or address.startswith(INSIDE) else address
