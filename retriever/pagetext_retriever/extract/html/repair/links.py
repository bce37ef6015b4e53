"""What the text embeds and an article cannot hold becomes a link: frames, posts and cards. Adverts leave nothing."""

import re
from collections.abc import Iterator
from itertools import islice
from urllib.parse import parse_qsl

from lxml import etree
from lxml.html import HtmlElement

from pagetext_retriever.extract.html.class_words import bits, of_mark, of_names
from pagetext_retriever.extract.html.repair.page import Page, ancestors, become, holds, mark_part, short_text
from pagetext_retriever.extract.html.repair.visibility import is_hidden

# Not "share", "card" or "consent": the box around a post is often named so.
_UNWANTED = bits(
    *("advert", "comments", "newsletter", "paywall", "related", "popular", "author", "pager"),
    *("nav_tag", "footer_tag", "sidebar", "form_tag"),
)
_EMBEDDING, _ICON = bits("share", "teaser", "widget", "media"), bits("share", "logo")
_SERVICE = re.compile(
    r"(?<![a-z])(?:ads?|adv|adserv\w*|advert\w*|\w*adsystem|doubleclick|\w*syndication|\w*tagmanager|banners?|"
    r"sponsor\w*|affiliates?|analytics|pixel|beacon|track(?:er|ing)|u?sync|\w*captcha|consent|comments?|disqus|"
    r"like(?:s|box)?|sharer|share(?!/\w)|sharing|intent|follow|buttons?|subscribe|signup|newsletters?|login|donate)(?![a-z])",
    re.IGNORECASE,
)
_ADVERT_SIZES = frozenset("300x250 336x280 728x90 970x90 970x250 468x60 320x50 320x100 300x600 160x600 120x600".split())
_ASSET = re.compile(r"\.(?:jpe?g|png|gif|webp|avif|svg|js|json|css|swf)(?:$|[?#])", re.IGNORECASE)
_ADDRESS_NAME = re.compile(r"(?:href|url|src|link|cite)$")
_WEB = ("http://", "https://", "//")
_TITLES = ("data-text", "title", "aria-label")
_MEDIA = ("img", "iframe", "video", "audio", "math", "input", "pre", "table")
_POST = re.compile(r"tweet|embed|-media\b|-post\b|xfbml")
_LONGEST_CARD, _PROSE = 600, 200


def become_link(element: HtmlElement, address: str, title: str = "") -> None:
    become(element, "div")
    plain = address.partition("?")[0].split("//")[-1].removeprefix("www.").strip("/")
    etree.SubElement(element, "a", href=address).text = title.strip()[:300] or plain[:80] or address
    mark_part(element)


def link_embed(element: HtmlElement, address: str, title: str = "") -> bool:
    """False, with nothing changed, for an advert, a tracker or a widget, and for what stands outside any text."""
    place, _, query = address.partition("?")
    if _SERVICE.search(place[:500]) or _is_advert_or_pixel(element) or _is_quoted(element, place):
        return False
    if not _unwrap(element):
        return False
    # An embedding service names the page that it shows.
    shown = dict(parse_qsl(query[:4000])).get("url", "")
    address = shown if shown.startswith(_WEB) and shown.isprintable() else address
    become_link(element, address, title or _title(element))
    return True


def _is_quoted(embed: HtmlElement, place: str) -> bool:
    """WordPress puts a quoted link to the same page before its frame."""
    quote, parent = embed.getprevious(), embed.getparent()
    quote = parent.getprevious() if quote is None and parent is not None else quote
    links = islice(quote.iter("a"), 1) if quote is not None and quote.tag == "blockquote" else ()
    return any(place.startswith(f"{link.get('href', '').rstrip('/')}/embed") for link in links)


def _title(element: HtmlElement) -> str:
    return next((value for name, value in element.items() if value and name.endswith(_TITLES)), "")


def _groups(*elements: HtmlElement) -> int:
    return of_names(" ".join(element.get("class", "") for element in elements))


def _is_advert_or_pixel(element: HtmlElement) -> bool:
    style = dict(re.findall(r"(?<![\w-])(width|height)\s*:\s*(\d+)px", element.get("style", "")))
    sides = [element.get(side, style.get(side, "")).removesuffix("px") for side in ("width", "height")]
    return "x".join(sides) in _ADVERT_SIZES or any(len(side) == 1 for side in sides)


def _unwrap(embed: HtmlElement) -> bool:
    """Whether the embed stands in prose. If so, the boxes that hold only it lose the names that would mislead."""
    own, wrappers = len(short_text(embed, 2000) or ""), []
    for box in (embed, *ancestors(embed, 12)):
        if box is not embed and short_text(box, own + _PROSE) is None:
            break
        names = f"{str(box.tag) if '-' in str(box.tag) else ''} {box.get('class', '')} {box.get('id', '')}"
        if (of_names(names) | of_mark(f"<{box.tag!s}>")) & _UNWANTED or is_hidden(box):
            return False
        wrappers.append(box)
    else:
        return False
    for box in wrappers[1:]:
        if short_text(box, own + 1) is not None or box.tag == "figure":
            box.attrib.pop("class", "")
            box.tag = "div" if box.tag == "aside" else box.tag
    return True


def keep_posts(page: Page) -> None:
    """A quotation that a network's script would dress up. Some name their post only in an attribute."""
    for quote in page.tagged("blockquote"):
        links = [link for link in islice(quote.iter("a"), 20) if link.get("href", "").startswith(_WEB)]
        named = _address(quote)
        framed = _POST.search(quote.get("class", "")) or _groups(quote, *ancestors(quote, 2)) & _EMBEDDING
        if (links or named) and framed and _unwrap(quote):
            mark_part(quote)
            if named and not any(short_text(link, 1) != "" for link in links):
                become_link(etree.SubElement(quote, "div"), named)


def link_cards(page: Page) -> None:
    """A card is a link with a title, which a script or a style sheet dresses up."""
    for link in page.having("data-text", "data-title"):
        title = link.tag == "a" and (link.get("data-text") or link.get("data-title"))
        if title and _stands_alone(link) and short_text(link, 1) == "" and not holds(link, "img"):
            become_link(link, link.get("href", ""), title)
    for card in page.classed_like("bookmark-card", "link-card", "linkcard", "link-preview", "embed-card"):
        links = list(card.iter("a"))
        if len({link.get("href") for link in links}) == 1 and links[0].get("href", "").startswith("http"):
            address, texts = links[0].get("href", ""), filter(str.strip, card.itertext())
            if short_text(card, _LONGEST_CARD) is not None:
                become_link(card, address, next(texts, _title(links[0])))
    for box in list(_after_paragraphs(page)):
        if not holds(box, *_MEDIA) and short_text(box, 1) == "":
            _link_placeholder(page, box)
        elif box.tag in ("div", "figure", "a", "aside"):
            _link_preview(box)


def _stands_alone(link: HtmlElement) -> bool:
    parent = link.getparent()
    alone = parent is not None and len(parent) == 1 and parent.tag != "li" and not (link.tail or "").strip()
    return alone and link.get("href", "").startswith(("http", "/"))


def _after_paragraphs(page: Page) -> Iterator[HtmlElement]:
    for paragraph in page.tagged("p"):
        if len(paragraph) == 1 and not (paragraph.text or "").strip():
            yield paragraph
        box = paragraph.getnext()
        for _ in range(3):
            if box is None or box.tag == "p":
                break
            if box.tag not in ("script", "br", "ul", "h2", "h3"):
                yield box
            box = box.getnext()


def _link_placeholder(page: Page, box: HtmlElement) -> None:
    """An empty box that names one address, for a script to fill. A row of icons names several."""
    named = {address: part for part in islice(box.iter(), 12) if (address := _address(part))}
    if len(named) != 1:
        return
    [(address, part)] = named.items()
    names = f"{part.tag!s} {part.get('class', '')}"
    groups = _groups(part, box)
    icon = part.tag == "a" and (groups & _ICON or not (groups & _EMBEDDING or _title(part)))
    if icon or part.tag in ("script", "link", "meta") or _SERVICE.search(names) or _ASSET.search(address):
        return
    own = page.root.find("head/link[@rel='canonical']")
    if own is None or own.get("href") != address:
        link_embed(part, address)


def _link_preview(box: HtmlElement) -> None:
    """One link around a title and the name of the site that it leads to."""
    links = list(islice(box.iter("a"), 2))
    if len(links) != 1 or not (address := links[0].get("href", "")).startswith(_WEB) or not len(links[0]):
        return
    host, text = address.split("/")[2].removeprefix("www."), short_text(box, _LONGEST_CARD)
    if text and host in text and text == short_text(links[0], _LONGEST_CARD):
        titles = (piece for piece in box.itertext() if piece.strip() and host not in piece)
        if title := next(titles, None):
            link_embed(box, address, title)


def _address(element: HtmlElement) -> str:
    for name, value in element.items():
        to_site = value.startswith(_WEB) or (name == "href" and value.startswith("/"))
        if to_site and _ADDRESS_NAME.search(name):
            return value
    return ""
