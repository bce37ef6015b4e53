"""Finds and replaces the addresses of pictures, in the HTML and Markdown that pagetext itself wrote."""

import re
from collections.abc import Iterator, Mapping
from html import escape, unescape

from pagetext_frontend.model.schemas import Article

# The sanitiser quotes every value, and leaves no srcset or <source>.
_OTHERS = r'(?:\s[\w-]+="[^"]*")'
_HTML_PICTURE = re.compile(rf'(<img{_OTHERS}*?\ssrc="|<video{_OTHERS}*?\sposter=")(https?://[^"]*)(?=")')
_HTML_LINK = re.compile(
    rf'(<a{_OTHERS}*?\shref=")(https?://[^"]*)(?="{_OTHERS}*>\s*<img{_OTHERS}*?\ssrc="\2"{_OTHERS}*\s?/?>\s*</a>)'
)
_DESTINATION = r"https?://(?:[^\s()]++|\([^\s()]*+\))++"
_CONTAINERS = r"(?:[ >]|[-*]\ |\d+[.)]\ )*+"
_IN_ALT_TEXT = r"\\.|[^\\\[\]\n`]"
# Brackets that pair are not escaped. They may nest eight deep.
_ALT_TEXT = rf"(?:{_IN_ALT_TEXT}|\[" * 8 + rf"(?:{_IN_ALT_TEXT})*+" + r"\])*+" * 8
_CELL = re.compile(r"(?:\\\||[^|])++")
# Code and escapes are matched so that they are skipped. A lone backtick pairs with none in another line or cell.
_MARKDOWN = re.compile(
    rf"""^{_CONTAINERS}(?P<fence>`{{3,}}+)[^`\n]*+\n(?s:.*?)(?P=fence)
    | (?P<row>^{_CONTAINERS}\|\ .*\ \|$)
    | \\.
    | (?P<ticks>`++)(?:(?:[^`\n]++|(?!(?P=ticks)(?!`))`++)*+(?P=ticks))?
    | (?P<start>(?P<link>\[)?!\[{_ALT_TEXT}\]\()(?P<url>{_DESTINATION})
      (?P<end>(?:\ "(?:\\.|[^\\"])*+")?\))(?(link)(?P<same_target>\]\((?P=url)\))?)""",
    re.VERBOSE | re.MULTILINE,
)
_PARENTHESES = str.maketrans({"(": "%28", ")": "%29", "\\": None})


def picture_urls(html: str) -> Iterator[str]:
    """In order, with repeats. A `data:` picture is not among them."""
    return (unescape(match[2]) for match in _HTML_PICTURE.finditer(html))


def with_addresses(article: Article, addresses: Mapping[str, str]) -> Article:
    """A copy, in which each picture whose URL is in `addresses` has its new address."""
    changed = article.copy()
    if image := article["image"]:
        changed["image"] = addresses.get(image, image)
    if "html" in article:
        changed["html"] = in_html(article["html"], addresses)
    if "markdown" in article:
        changed["markdown"] = in_markdown(article["markdown"], addresses)
    return changed


def in_html(html: str, addresses: Mapping[str, str]) -> str:
    """A link that holds only a picture, and leads to that same picture, changes with it."""

    def replace(match: re.Match[str]) -> str:
        address = addresses.get(unescape(match[2]))
        return match[1] + escape(address) if address else match[0]

    return _HTML_PICTURE.sub(replace, _HTML_LINK.sub(replace, html))


def in_markdown(markdown: str, addresses: Mapping[str, str]) -> str:
    """The new addresses are written as they are, so they must need no escaping."""
    # Markdown has a URL's parentheses percent-encoded if they do not pair, and a backslash before an entity.
    by_spelling = {url.translate(_PARENTHESES): address for url, address in addresses.items()}

    def replace(match: re.Match[str]) -> str:
        if match["row"]:
            return _CELL.sub(lambda cell: _MARKDOWN.sub(replace, cell[0]), match["row"])
        if not (address := match["url"] and by_spelling.get(match["url"].translate(_PARENTHESES))):
            return match[0]
        return match["start"] + address + match["end"] + (f"]({address})" if match["same_target"] else "")

    return _MARKDOWN.sub(replace, markdown)
