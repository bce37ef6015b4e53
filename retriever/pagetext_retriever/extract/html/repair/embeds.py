"""Keep the players that are part of a story, and drop the frames that are advertising."""

import re
from functools import cache
from importlib.resources import files

from pagetext_retriever.extract.html.repair.page import Page, become, drop

_ADDRESS = re.compile(r"(?:https?:)?//(?:www\.)?([^/?#@\\]+(?:/[^?#]*)?)", re.IGNORECASE)


@cache
def _table(name: str) -> list[list[str]]:
    lines = files(__package__).joinpath(name).read_text("utf-8").splitlines()
    return [line.split() for line in lines if line and not line.startswith("#")]


def is_player(address: str) -> bool:
    match = _ADDRESS.match(address)
    place = match[1].lower() + "/" if match and "/." not in match[1] and "%2e" not in match[1].lower() else ""
    return place.startswith(tuple(row[0] for row in _table("players.txt")))


def name_custom_players(page: Page) -> None:
    for tag, attribute, address in _table("custom_players.txt"):
        for element in page.tagged(tag):
            if name := element.get(attribute):
                become(element, "iframe", src=address.format(name))


def keep_players(page: Page) -> None:
    for frame in page.tagged("iframe", "embed", "amp-iframe"):
        sources = (frame.get(name, "").strip() for name in ("src", "data-src", "data-lazy-src", "data-cookieblock-src"))
        if source := next(filter(is_player, sources), None):
            frame.tag = "iframe"
            frame.set("src", source)
        else:
            drop(frame)
    for player in page.tagged("video", "audio", "amp-video", "amp-audio"):
        sources = (part.get("src") or part.get("data-src", "") for part in (player, *player.iter("source")))
        if source := next((source for source in sources if source and not source.startswith("blob:")), None):
            player.tag = str(player.tag).removeprefix("amp-")
            player.set("src", source)
        else:
            drop(player)
