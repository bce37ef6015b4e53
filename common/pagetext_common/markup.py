"""Finds the pictures in the HTML and Markdown that any release of pagetext wrote."""

import re
from collections.abc import Iterator, Mapping
from html import escape, unescape
from typing import Any, TypeVar, cast

from pagetext_common.listing import Edit, Listing
from pagetext_common.markdown_text import escape as escape_markdown

A = TypeVar("A", bound=Mapping[str, Any])

# The sanitiser quotes every value, and leaves no srcset or <source>.
_OTHERS = r'(?>\s[\w-]+="[^"]*")'
_HTML_PICTURE = re.compile(rf'(<img{_OTHERS}*?\ssrc="|<video{_OTHERS}*?\sposter=")(https?://[^"]*)(?=")')
_HTML_LINK = re.compile(
    rf'(<a{_OTHERS}*?\shref=")(https?://[^"]*)(?="{_OTHERS}*>\s*<img{_OTHERS}*?\ssrc="\2"{_OTHERS}*\s?/?>\s*</a>)'
)
_HTML_WHOLE = re.compile(rf'<img{_OTHERS}*+\s?/?>|(?P<video><video{_OTHERS}*?)\sposter="[^"]*"')
_DESTINATION = r"(?:https?://|data:)(?>[^\s()]++|\([^\s()]*+\))++"
_CONTAINERS = r"(?>[ >]|[-*]\ |\d+[.)]\ )*+"
_IN_ALT_TEXT = r"\\.|[^\\\[\]\n`]"
# Brackets that pair are not escaped. They may nest eight deep.
_ALT_TEXT = rf"(?>{_IN_ALT_TEXT}|\[" * 8 + rf"(?>{_IN_ALT_TEXT})*+" + r"\])*+" * 8
_CELL = re.compile(r"(?>\\\||[^|])++")
# Code and escapes are matched so that they are skipped. A lone backtick pairs with none in another line or cell.
_MARKDOWN = re.compile(
    rf"""(?>^[^`!<\n]*+\n)++
    | (?P<tag><img\ src="data:[^"]*+"\ alt="[^"]*+">)
    | ^{_CONTAINERS}(?P<fence>`{{3,}}+)[^`\n]*+\n(?s:.*?)(?P=fence)
    | (?P<row>^{_CONTAINERS}\|\ .*\ \|$)
    | \\.
    | (?P<ticks>`++)(?:(?>[^`\n]++|(?!(?P=ticks)(?!`))`++)*+(?P=ticks))?
    | (?P<link>\[)?(?P<start>!\[(?P<alt>{_ALT_TEXT})\]\()(?P<url>{_DESTINATION})
      (?P<end>(?:\ "(?>\\.|[^\\"])*+")?\))(?(link)(?P<link_end>\]\((?:(?P<same_target>(?P=url))|{_DESTINATION})\))?)""",
    re.VERBOSE | re.MULTILINE,
)
_ESCAPED = re.compile(r"\\([!-/:-@\[-`{-~])")
_PARENTHESES = str.maketrans({"(": "%28", ")": "%29", "\\": None})


def picture_urls(html: str) -> Iterator[str]:
    """In order, with repeats. A `data:` picture is not among them."""
    return (unescape(match[2]) for match in _HTML_PICTURE.finditer(html))


def listing_of(page: str, image: str | None, html: str, markdown: str) -> Listing:
    urls = {url: index for index, url in enumerate(dict.fromkeys(picture_urls(html)))}
    return _listing(page, image, urls, html, markdown)


def with_addresses(article: A, addresses: Mapping[str, str]) -> A:
    """For an article that came without its listing, as a client's does."""
    urls = {url: index for index, url in enumerate(addresses)}
    listing = _listing("", None, urls, article.get("html", ""), article.get("markdown", ""))
    return cast(A, listing.with_addresses(article, addresses))


def in_html(html: str, addresses: Mapping[str, str]) -> str:
    return with_addresses({"image": "", "html": html}, addresses)["html"]


def in_markdown(markdown: str, addresses: Mapping[str, str]) -> str:
    return with_addresses({"image": "", "markdown": markdown}, addresses)["markdown"]


def without_pictures(html: str) -> str:
    return _HTML_WHOLE.sub(lambda match: match["video"] or _html_removal(match)[2], html)


def _listing(page: str, image: str | None, urls: Mapping[str, int], html: str, markdown: str) -> Listing:
    """A link that holds only a picture, and leads to that same picture, is among its addresses."""
    tags = list(_HTML_WHOLE.finditer(html))
    found = [*_HTML_LINK.finditer(html), *_HTML_PICTURE.finditer(html)] if tags else []
    in_tags = sorted((*match.span(2), urls[url]) for match in found if (url := unescape(match[2])) in urls)
    # Markdown has a URL's parentheses percent-encoded if they do not pair, and a backslash before an entity.
    spellings = {url.translate(_PARENTHESES): index for url, index in urls.items()}
    pictures = list(_markdown_pictures(markdown)) if "![" in markdown or "<img" in markdown else []
    in_text = [
        (at + match.start(part), at + match.end(part), spellings[spelling])
        for at, match in pictures
        if (spelling := (match["url"] or "").translate(_PARENTHESES)) in spellings
        for part in ("url", "same_target")
        if match[part]
    ]
    removals = {"html": list(map(_html_removal, tags)), "markdown": [_markdown_removal(*each) for each in pictures]}
    return Listing(page, list(urls), image, {"html": in_tags, "markdown": in_text}, removals)


def _markdown_pictures(markdown: str, at: int = 0) -> Iterator[tuple[int, re.Match[str]]]:
    """Each with the offset that its positions count from."""
    for match in _MARKDOWN.finditer(markdown):
        if match["row"]:
            for cell in _CELL.finditer(match["row"]):
                yield from _markdown_pictures(cell[0], at + match.start() + cell.start())
        elif match["url"] or match["tag"]:
            yield at, match


def _alt_of(tag: str) -> str:
    return unescape(tag.partition(' alt="')[2].partition('"')[0])


def _html_removal(match: re.Match[str]) -> Edit:
    if match["video"]:
        return match.end("video"), match.end(), ""
    return *match.span(), escape(_alt_of(match[0]), quote=False)


def _markdown_removal(at: int, match: re.Match[str]) -> Edit:
    """The alt text is escaped anew, since it may now begin a line."""
    alt = _alt_of(match["tag"]) if match["tag"] else _ESCAPED.sub(r"\1", match["alt"])
    is_whole = match["tag"] or (match["link_end"] and not alt)
    start, end = match.span() if is_whole else (match.start("start"), match.end("end"))
    return at + start, at + end, re.sub(r"\\.|([\[\]|])", _escaped, escape_markdown(alt)) if alt else ""


def _escaped(mark: re.Match[str]) -> str:
    return f"\\{mark[1]}" if mark[1] else mark[0]
