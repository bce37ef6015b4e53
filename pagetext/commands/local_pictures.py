"""Pictures that need no fetch: `data:` ones, and those beside a saved page or a note."""

import re
from base64 import b64decode
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote, urlsplit

from pagetext.commands.api import Download
from pagetext.commands.vault import PICTURES
from pagetext_common.errors import PageError
from pagetext_common.picture import unpack
from pagetext_common.urls import ASSUMED_SITE
from pagetext_frontend.model.schemas import Article
from pagetext_retriever.extract.picture import prepared

# The sanitiser quotes every value, and escapes the `<` of text.
_INLINE = re.compile(r'(<img(?:\s[\w-]+="[^"]*")*?\ssrc=")(data:image/[\w+]+;base64,[^"]*)')
_MOST_BYTES = 100_000_000
_OF_A_VAULT = re.compile(rf"{PICTURES}/[0-9a-f]{{10}}/[0-9a-f]{{16}}\.\w+")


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


def picture_beside(page: Path, url: str, for_book: bool = False) -> Download | str:
    """The file that a relative address names, as a fetched picture would be stored, or the reason why there is none.

    The page is a stranger's, so it can name only pictures, and only within its own folder. A note that was moved to
    a subfolder also finds its vault's, whose names cannot be guessed.
    """
    name = unquote(urlsplit(url).path).lstrip("/")
    with suppress(OSError, ValueError, RuntimeError):
        own = page.parent.resolve()
        for folder in [own, *own.parents] if _OF_A_VAULT.fullmatch(name) else [own]:
            file = (folder / name).resolve()
            if url.startswith(ASSUMED_SITE) and file.is_relative_to(folder) and file.is_file():
                if file.stat().st_size > _MOST_BYTES:
                    return f"The file is over {_MOST_BYTES:,} bytes."
                try:
                    return Download(*unpack(prepared(file.read_bytes()), for_book))
                except PageError as error:
                    return error.failure.message
    return "No such picture is beside the file. Give the page's address with --url."
