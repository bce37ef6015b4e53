"""Keep the players that are part of a story, and drop the frames that are advertising."""

import re
from functools import cache
from importlib.resources import files

from lxml import etree
from lxml.html import HtmlElement

from pagetext_retriever.extract.html.repair.page import Page, become, mark_part, short_text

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


def link_listings(page: Page) -> None:
    """A listing that another site draws leaves a link. Other scripts with an address have no more use."""
    for embed in page.tagged("script", "iframe"):
        place = match[1] if (match := _ADDRESS.match(embed.get("src", ""))) else ""
        pages = (own + place[len(start) :] for start, own in _table("listings.txt") if place.startswith(start))
        if address := next(pages, "").removesuffix(".js"):
            _become_link(embed, address, address.removeprefix("https://"))
        elif embed.tag == "script" and "src" in embed.attrib:
            page.drop(embed)


def name_link_cards(page: Page) -> None:
    """A card is a link with a title, which a script or a style sheet dresses up."""
    for link in page.tagged("a"):
        title = link.get("data-text") or link.get("data-title")
        if title and _stands_alone(link) and short_text(link, 1) == "" and next(link.iter("img"), None) is None:
            _become_link(link, link.get("href", ""), title)
    for card in page.classed_like("bookmark-card", "link-card", "linkcard", "link-preview", "embed-card"):
        links = list(card.iter("a"))
        if len({link.get("href") for link in links}) == 1 and links[0].get("href", "").startswith("http"):
            address, texts = links[0].get("href", ""), filter(str.strip, card.itertext())
            if short_text(card, 600) is not None:
                _become_link(card, address, next(texts, address))


def _stands_alone(link: HtmlElement) -> bool:
    parent = link.getparent()
    alone = parent is not None and len(parent) == 1 and parent.tag != "li" and not (link.tail or "").strip()
    return alone and link.get("href", "").startswith(("http", "/"))


def _become_link(element: HtmlElement, address: str, title: str) -> None:
    become(element, "div")
    etree.SubElement(element, "a", href=address).text = title
    mark_part(element)


def keep_players(page: Page) -> None:
    for frame in page.tagged("iframe", "embed", "amp-iframe"):
        sources = (frame.get(name, "").strip() for name in ("src", "data-src", "data-lazy-src", "data-cookieblock-src"))
        if source := next(filter(is_player, sources), None):
            frame.tag = "iframe"
            frame.set("src", source)
        else:
            page.drop(frame)
    for player in page.tagged("video", "audio", "amp-video", "amp-audio"):
        sources = (part.get("src") or part.get("data-src", "") for part in (player, *player.iter("source")))
        if source := next((source for source in sources if source and not source.startswith("blob:")), None):
            player.tag = str(player.tag).removeprefix("amp-")
            player.set("src", source)
        else:
            page.drop(player)
