"""Pictures that need no fetch: `data:` ones, and those that a browser saved beside a page."""

import re
from base64 import b64decode
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote, urlsplit

from pagetext.commands.api import Download
from pagetext.commands.inputs import ASSUMED_SITE
from pagetext_frontend.model.schemas import Article

# The sanitiser quotes every value, and escapes the `<` of text.
_INLINE = re.compile(r'(<img(?:\s[\w-]+="[^"]*")*?\ssrc=")(data:image/[\w+]+;base64,[^"]*)')
_SIGNATURES = {"jpeg": rb"\xff\xd8\xff", "png": rb"\x89PNG\r\n", "gif": rb"GIF8[79]a", "webp": rb"(?s)RIFF....WEBP"}


def inline_pictures(article: Article) -> dict[str, Download]:
    """By their addresses. One that cannot be decoded is left out."""
    pictures = {}
    for _, address in _INLINE.findall(article["html"]):
        media_type, _, encoded = address.removeprefix("data:").partition(";base64,")
        with suppress(ValueError):
            pictures[address] = Download(media_type, b64decode(unquote(encoded) + "=="))
    return pictures


def with_inline_addresses(article: Article, links: dict[str, str]) -> Article:
    """Changes `<img>` tags, which Markdown has too, for an SVG."""

    def linked(markup: str) -> str:
        return _INLINE.sub(lambda found: found[1] + links.get(found[2], found[2]), markup)

    changed = article.copy()
    changed["html"] = linked(article["html"])
    if "markdown" in article:
        changed["markdown"] = linked(article["markdown"])
    return changed


def picture_beside(page: Path, url: str) -> Download | str:
    """The file that a saved page's relative address names, or the reason why there is none.

    The page is a stranger's, so it can name only pictures, and only within its own folder.
    """
    try:
        folder = page.parent.resolve()
        file = (folder / unquote(urlsplit(url).path).lstrip("/")).resolve()
        if url.startswith(ASSUMED_SITE) and file.is_relative_to(folder) and file.is_file():
            with file.open("rb") as opened:
                start = opened.read(12)
                for kind, signature in _SIGNATURES.items():
                    if re.match(signature, start):
                        return Download(f"image/{kind}", start + opened.read())
    except (OSError, ValueError, RuntimeError):
        pass
    return "No such JPEG, PNG, GIF or WebP is beside the file. Give the page's address with --url."
