"""Whether an article already has a block's words, links or pictures."""

import re
from collections.abc import Sequence
from functools import cached_property
from html import unescape
from urllib.parse import unquote

from pagetext_common.feed_blocks import Media, Text, letters
from pagetext_frontend.model.schemas import Article

# An article's HTML is sanitised and serialised in one way, so these patterns are enough to read it.
_TAG = re.compile(r"""<(?>"[^"]*+"|[^>"])*+>""")
_LINE_END = re.compile(r"<(?=/?(?:p|br|li|h\d|t[dh]|d[dt]|pre|blockquote|figcaption|header)\b)")
_ADDRESS = re.compile(r' (href|src)="(http[^"]*)"')
_OPENING_PICTURE = re.compile(r"\s*+(?><header>.*?</header>\s*+)?+(?><(?!img )[^>]*+>\s*+)*+<img ", re.DOTALL)
_URL = re.compile(r"(?:https?://(?:www\.)?)?([^/?#]*)([^?#]*)\??([^#]*)(#[/!].*)?", re.IGNORECASE)
_CAMPAIGN = re.compile(r"(?:(?:utm|mtm|at|pk|mc|ns)_\w+|ref|source|src|from|rss|feed|cmp|fbclid)(?:=|$)", re.IGNORECASE)
_FILE = re.compile(r"(.+?)(?:-\d+x\d+|-scaled|@\dx)?\.(?:jpe?g|png|gif|webp|avif|svg|mp[34])", re.IGNORECASE)
# A word or two, such as a heading or a chapter's name, can stand in any article by chance.
_DISTINCTIVE_LETTERS = 20


class Repeats:
    def __init__(self, article: Article, followed: str) -> None:
        self._html = article["html"]
        self._pages = [_page(url) for url in (followed, article["url"], article["canonical_url"]) if url]

    def covers(self, block: Text) -> bool:
        """Whether the block is the article's words, a short pointer to the article, or one and then the other."""
        phrases, links = block["phrases"], block["links"]
        for phrases_before, links_before in block["endings"]:
            if all(map(self._leads_back, links[links_before:])) and (
                not phrases_before or self._has_words(phrases[:phrases_before], block["is_cut"])
            ):
                return True
        if not phrases or not self._has_words(phrases, block["is_cut"]):
            return False
        # A short block is there for its link, whatever it calls it.
        is_short = any(not phrases_before for phrases_before, _ in block["endings"])
        return not is_short or all(self._leads_back(link) or _page(link) in self._links for link in links)

    def has_media(self, media: Media) -> bool:
        if media["is_first_picture"] and _OPENING_PICTURE.match(self._html):
            return True
        # An image proxy or a CDN puts its own path before the file's.
        file = _file(media["source"])
        return bool(file) and any(file.endswith(each) or each.endswith(file) for each in self._files)

    def _leads_back(self, link: str) -> bool:
        host, path, query = _page(link)
        return any(
            host == own_host and (not (path or query) or (path, query) == (own_path, own_query))
            for own_host, own_path, own_query in self._pages
        )

    def _has_words(self, phrases: Sequence[str], is_cut: bool) -> bool:
        if len(" ".join(phrases)) < _DISTINCTIVE_LETTERS:
            words = "".join(phrases).replace(" ", "")
            return (f"\n{words}" if is_cut else f"\n{words}\n") in self._lines
        # A teaser may skip a caption or a heading, and may have lost the spaces between paragraphs.
        return all(phrase.replace(" ", "") in self._letters for phrase in phrases)

    @cached_property
    def _lines(self) -> str:
        text = unescape(_TAG.sub("", _LINE_END.sub("\n<", self._html.replace("\n", " "))))
        return "\n".join(["", *map(letters, text.split("\n")), ""])

    @cached_property
    def _letters(self) -> str:
        return self._lines.replace("\n", "")

    @cached_property
    def _links(self) -> list[tuple[str, str, set[str]]]:
        return [_page(unescape(url)) for name, url in _ADDRESS.findall(self._html) if name == "href"]

    @cached_property
    def _files(self) -> set[str]:
        return {_file(unescape(url)) for name, url in _ADDRESS.findall(self._html) if name == "src"}


def _page(url: str) -> tuple[str, str, set[str]]:
    """The host, path and query, without what differs between links to one page."""
    host, path, query, route = (_URL.findall(url) or [("",) * 4])[0]
    parameters = {pair for pair in query.split("&") if pair and not _CAMPAIGN.match(pair)}
    return host.lower(), unquote(path).rstrip("/") + route, parameters


def _file(url: str) -> str:
    """The path of a file without its size and format. Any other address is compared whole."""
    return found[1] if (found := _FILE.fullmatch(_page(url)[1])) else url.partition("//")[2]
