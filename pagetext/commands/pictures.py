"""Downloads an article's stored pictures, for a folder or a book."""

import asyncio
import re
from base64 import urlsafe_b64decode
from hashlib import blake2b
from pathlib import Path
from urllib.parse import quote

from pagetext.commands.api import Api, Download
from pagetext.commands.files import replacing
from pagetext.commands.inputs import Source
from pagetext.commands.local_pictures import picture_beside
from pagetext.commands.terminal import warn
from pagetext_common.markup import picture_urls, with_addresses
from pagetext_common.urls import ASSUMED_SITE
from pagetext_frontend.model.schemas import Article, Found
from pagetext_frontend.pictures.signing import PREFIX

_AT_ONCE = 8
_STORED = re.compile(rf"{re.escape(PREFIX)}[\w-]+/([\w-]+)$", re.ASCII)
_EXTENSIONS = {"jpeg": "jpg", "svg+xml": "svg", "x-icon": "ico"}
_EXTENSIONS |= {kind: kind for kind in ("png", "gif", "webp", "avif", "bmp")}


async def download(
    api: Api, result: Found, source: Source | None, folder: Path, *, lead: bool = False, for_book: bool = False
) -> tuple[Article, dict[str, Path]]:
    """The article with its pictures' own URLs, and the file for each URL. `lead` includes the article's `image`.

    If `source` is a file, relative addresses are looked for beside it. Pictures that could not be had are
    named on standard error.
    """
    article, turns = result["article"], asyncio.Semaphore(_AT_ONCE)
    shown = dict.fromkeys(picture_urls(article["html"]))
    urls = {address: url for address in (*shown, article["image"] or "") if (url := _own_url(address))}
    if isinstance(source, Path):  # These need no fetch, so there is no limit on them.
        urls = {address: address for address in shown if address.startswith(ASSUMED_SITE)} | urls
    files = {}

    async def save(address: str) -> None:
        if isinstance(source, Path) and urls[address].startswith(ASSUMED_SITE):
            picture = picture_beside(source, urls[address], for_book)
        else:
            async with turns:
                # Only the path is used: the server's public address may not be the one that this command was given.
                picture = await api.picture(address[address.rindex(PREFIX) :], for_book)
        if isinstance(picture, str):
            warn(f"{result['url']}: the picture {urls[address]} was not saved: {picture}")
        else:
            files[urls[address]] = write(picture, folder)

    await asyncio.gather(*(save(address) for address in urls if lead or address in shown))
    if others := len(shown.keys() - urls.keys()):
        reason = "those after the first 100 are not fetched"
        warn(f"{result['url']}: {others} of its pictures stayed on their site: {reason}.")
    return with_addresses(article, urls), files


def write(picture: Download, folder: Path) -> Path:
    extension = _EXTENSIONS.get(picture.media_type.removeprefix("image/"), "img")
    path = folder / f"{blake2b(picture.content, digest_size=8).hexdigest()}.{extension}"
    with replacing(path) as file:
        file.write(picture.content)
    return path


def _own_url(address: str) -> str | None:
    """The URL from which a stored picture came. None for any other address."""
    if not (stored := _STORED.search(address)) or len(stored[1]) % 4 == 1:
        return None
    url = urlsafe_b64decode(stored[1] + "==").partition(b":")[2]
    # Parentheses and the like are encoded, since the URL may be written into Markdown.
    return quote(url, safe="!#$%&'*+,/:;=?@[]") if url.startswith((b"http://", b"https://")) else None
