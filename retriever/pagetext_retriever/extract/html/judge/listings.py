"""Pages that list other stories."""

import re
from collections import Counter
from itertools import islice

from lxml.html import HtmlElement

from pagetext_common.urls import host_of, resolve
from pagetext_retriever.extract.html.judge.signs import Signs
from pagetext_retriever.extract.html.metadata.text import key, text_of

_SENTENCE_END = re.compile(r"[.!?。！？]\W?$")
_HEADINGS = ("h1", "h2", "h3", "h4")


def is_listing(signs: Signs, text: str) -> bool:
    """Whether the text is a list of goods, or mostly the teasers of other pages."""
    if signs.declared.is_listing is not None:
        return signs.declared.is_listing
    if len(text) > 2 * sum(len(line) for line in text.split("\n") if len(line) > 80 or _SENTENCE_END.search(line)):
        return True
    teasers, own_characters = count_teasers(signs, text)
    return teasers > 1 and own_characters < len(text) / 2


def count_teasers(signs: Signs, text: str, longest_card: int = 1000) -> tuple[int, int]:
    """How many other pages of the site it gives by their headlines, and how much of the text is outside their cards."""
    url, links = signs.metadata.url, dict[str, HtmlElement]()
    for link in filter(_is_headline, islice(signs.index.root.iter("a"), 1000)):
        target = (resolve(signs.base, link.get("href")) or url).partition("#")[0]
        if target != url and host_of(target) == host_of(url):
            links.setdefault(target, link)
    # A card is a small box that holds one teaser alone.
    held = Counter(box for link in links.values() for box in islice(link.iterancestors(), 30))
    boxes = (up for link in links.values() for up in (link, *islice(link.iterancestors(), 4)) if held[up] <= 1)
    in_cards = "".join(card for box in boxes if len(card := key(box.text_content())) <= longest_card)
    lines = (line for line in text.split("\n")[:500] if line != signs.headline)
    return len(links), sum(len(line) for line in lines if key(line[:60]) not in in_cards)


def _is_headline(link: HtmlElement) -> bool:
    if next(link.iterancestors("nav", "footer", "aside"), None) is not None:
        return False
    if next(link.iterancestors(*_HEADINGS), next(link.iter(*_HEADINGS), None)) is not None:
        return link.get("href") != "/"
    parent = link.getparent()
    return len(text_of(link).encode()) >= 20 and parent is not None and len((parent.text or "").strip()) < 20
