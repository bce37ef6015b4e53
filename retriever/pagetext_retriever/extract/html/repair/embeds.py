"""Keep the players that are part of a story. Any other frame leaves a link, or nothing."""

import re
from functools import cache
from importlib.resources import files

from pagetext_retriever.extract.html.repair.links import become_link, link_embed
from pagetext_retriever.extract.html.repair.page import Page, become

_ADDRESS = re.compile(r"(?:https?:)?//(?:www\.)?([^/?#@\\]+(?:/[^?#]*)?)", re.IGNORECASE)
_PAGE = re.compile(r"https?://|[^:]*/|[^:]+\.(?:html?|pdf)")
_SOURCES = ("data-src", "data-lazy-src", "data-cookieblock-src", "src", "data")


@cache
def _table(name: str) -> list[list[str]]:
    lines = files(__package__).joinpath(name).read_text("utf-8").splitlines()
    return [line.split() for line in lines if line and not line.startswith("#")]


def is_player(address: str) -> bool:
    match = _ADDRESS.match(address)
    place = match[1].lower() + "/" if match and "/." not in match[1] and "%2e" not in match[1].lower() else ""
    return place.startswith(tuple(row[0] for row in _table("players.txt")))


def _listing(source: str) -> str:
    if not (match := _ADDRESS.match(source)):
        return ""
    place = match[1]
    pages = (own + place[len(start) :] for start, own in _table("listings.txt") if place.startswith(start))
    return next(pages, "").removesuffix(".js")


def name_custom_players(page: Page) -> None:
    for tag, attribute, address in _table("custom_players.txt"):
        for element in page.tagged(tag) if tag in page.index.tags else ():
            if name := element.get(attribute):
                become(element, "iframe", src=name if "//" in name else address.format(name))


def keep_players(page: Page) -> None:
    """A listing that another site draws leaves a link too."""
    linked = set()
    for frame in page.tagged("iframe", "embed", "amp-iframe", "amp-video-iframe", "object", "script"):
        if listing := _listing(frame.get("src", "")):
            become_link(frame, listing, listing.removeprefix("https://"))
            continue
        if frame.tag == "script":
            if "src" in frame.attrib:
                page.drop(frame)
            continue
        lazy = (value for name, value in frame.items() if name.startswith("data-") and name.endswith(("src", "url")))
        sources = [source.strip() for source in (*(frame.get(name, "") for name in _SOURCES), *lazy)]
        address = next((source for source in sources if _PAGE.match(source)), "")
        if source := next(filter(is_player, sources), None):
            frame.tag = "iframe"
            frame.set("src", source)
        elif frame.tag == "object" and not address.endswith(".pdf"):
            continue  # Its content is its fallback.
        elif address and address not in linked and link_embed(frame, address):
            linked.add(address)
        else:
            page.drop(frame)
    for player in page.tagged("video", "audio", "amp-video", "amp-audio"):
        named = (part.get("src") or part.get("data-src", "") for part in (player, *player.iter("source")))
        if source := next((source for source in named if source and not source.startswith("blob:")), None):
            player.tag = str(player.tag).removeprefix("amp-")
            player.set("src", source)
        else:
            page.drop(player)
