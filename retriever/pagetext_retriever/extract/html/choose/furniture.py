"""What the model keeps that a reader does not want."""

import re

from lxml import etree

from pagetext_retriever.extract.html.blocks import Block, Box
from pagetext_retriever.extract.html.choose.choice import BodyChoice
from pagetext_retriever.extract.html.class_words import bits
from pagetext_retriever.extract.html.judge.notices import CONSENT

FURNITURE = bits(
    *("nav_tag", "footer_tag", "navigation", "breadcrumb", "comments", "related", "share", "advert", "newsletter"),
    *("paywall", "consent", "dialog", "pager", "logo", "author", "popular", "tags"),
)
APART = FURNITURE | bits("aside_tag", "sidebar", "teaser", "meta", "form_tag", "footer", "gallery")
HEADINGS = frozenset(("h1", "h2", "h3", "h4", "h5", "h6"))
_BOXED = bits("related", "share", "advert", "newsletter", "pager", "breadcrumb", "consent")
_ASIDE, _PAYWALL, _MENU = bits("aside_tag"), bits("paywall"), bits("nav_tag", "navigation", "sidebar", "dialog")
_FRAME = bits("sidebar", "footer", "footer_tag")
_NEVER_PRUNED = HEADINGS | {"li", "tr", "td", "th", "dd", "dt", "figure", "figcaption", "blockquote", "pre"}
_META = bits("meta", "teaser", "legal", "aside_tag", "call")
_SURE = 0.9
_CONSENT_STEMS = ("ookie", "onsent", "Inhalt", "tern", "partner", "Partner")
_HEAD_TITLES = etree.XPath("head/title/text() | head/meta[@property='og:title']/@content")
_WORD = re.compile(r"\w+")
_LABEL = re.compile(
    r"\W*(?:advert(?:isement)?s?|ad|sponsored(?: content)?|anzeige|werbung|publicité|publicidade?|pubblicità|реклама|"
    r"advertentie|reklama|广告|広告|(?:advertisement\W+)?(?:(?:story|article|content) continues|scroll to continue|"
    r"continue reading (?:below|the main))[\w ]{0,30}|loading(?=\W)|share(?: this)?(?: article| story| post)?)\W*",
    re.IGNORECASE,
)
_POINTER = re.compile(
    r"\W*(?:read (?:more|also|next)|see more|also read|related(?: \w+)?|trending(?: \w+)?|don.t miss|"
    r"you m(?:ay|ight) (?:also )?like|"
    r"recommended|lesen sie auch|auch interessant|mehr zum thema|(?:à )?lire (?:aussi|également)|lee también|"
    r"leia (?:também|mais)|leggi anche|lees ook|читайте также)\s*(?:[:|>»–—-]|$)",
    re.IGNORECASE,
)
_SMALL_PRINT = re.compile(
    r"©|all rights reserved|unsubscribe|opt.out|(?:your|e-?mail) preferences|abmelden|abbestellen|désabonn|désinscri",
    re.IGNORECASE,
)
_PITCH = re.compile(r"subscri|sign (?:in|up)|log ?in|member|abonn|suscr|assin|free trial", re.IGNORECASE)


def drop_boxes(choice: BodyChoice) -> None:
    """A menu, a small box that says what it is, or an aside that is there for its link or its form."""
    # On a shop's or a forum's page, where the model is less sure, such boxes are often the content.
    is_sure = max(choice.scores, default=0) > _SURE
    for box in choice.layout.boxes:
        if (box.groups or box.fields) and 0 < (held := choice.held(box.start, box.end)) < choice.total:
            linked = choice.linked(box.start, box.end)
            is_menu = box.groups & _MENU and linked > 0.5 and box.end - box.start > 2 and (is_sure or choice.is_long)
            is_small = held < 0.45 * choice.total and (
                is_menu or (is_sure and held < 500 and _is_furniture(choice, box))
            )
            # Beside a very short text, the model is apt to take the rest of the page too.
            is_frame = choice.total < 300 and box.groups & _FRAME and linked and box.start > choice.first
            if is_small or is_frame:
                choice.kept.difference_update(choice.texts[box.start : box.end])


def _is_furniture(choice: BodyChoice, box: Box) -> bool:
    blocks, linked = choice.texts[box.start : box.end], choice.linked(box.start, box.end)
    named = box.groups & _BOXED and box.tag not in HEADINGS and max(choice.scores[box.start : box.end]) < 0.75
    aside = box.groups & _ASIDE and (box.fields or linked > 0.4)
    pitch = box.groups & _PAYWALL and box.tag != "p" and any(_PITCH.search(block.text) for block in blocks)
    sign_up = box.fields and len(blocks) < 5 and box.element.find(".//input[@type='email']") is not None
    return bool(named or aside or pitch or sign_up)


def prune(choice: BodyChoice) -> None:
    """Within a site rule's body: boxes that the model rejects, and that are named, linked or built as furniture."""
    dropped: set[Box | None] = set()
    sure = [block.position for block in choice.kept if block.text and choice.scores[block.position] > 0.5]
    first, last = min(sure, default=0), max(sure, default=len(choice.texts))
    for box in choice.layout.boxes:
        if box.parent in dropped:
            dropped.add(box)
        elif (
            box.tag not in _NEVER_PRUNED
            and box.element not in choice.named
            and (held := choice.held(box.start, box.end))
        ):
            best, linked = (
                max(choice.scores[box.start : min(box.end, box.start + 200)]),
                choice.linked(box.start, box.end),
            )
            named = box.groups & FURNITURE and (best < 0.5 or (box.groups & _BOXED and held < 300))
            at_edge = (box.end <= first or box.start > last) and best < 0.15 and (linked > 0 or box.groups & _META)
            furniture = (
                named or at_edge or (box.fields and best < 0.5) or (linked > 0.5 and box.tag != "p" and best < 0.2)
            )
            if furniture and held < min(choice.total, max(0.5 * choice.total, 300 * (best < 0.2))):
                dropped.add(box)
    choice.kept -= {block for block in choice.kept if block.box in dropped}


def drop_labels(choice: BodyChoice) -> None:
    """Words that announce an advert, lines that point to another story, and small print that ends the page."""
    for block in [block for block in choice.kept if 0 < len(block.text) < 200]:
        points = block.linked > 0.4 * len(block.text) and (
            _POINTER.match(block.text) or _is_labelled_link(block, choice.clues.site)
        )
        is_small_print = block.position == choice.last >= len(choice.texts) - 2 and _SMALL_PRINT.search(block.text)
        if points or (is_small_print and block.position > choice.first) or _LABEL.fullmatch(block.text):
            choice.kept.remove(block)


def _is_labelled_link(block: Block, site: str) -> bool:
    """A word or three and a colon, then another story's headline, in any language: "Trending: …"."""
    label, colon, rest = block.text.replace("：", ":").partition(":")
    link = block.links[0].get("href", "") if len(block.links) == 1 else "#"
    own_site = link.startswith("/") or site in link
    short = len(label) < 25 and label.count(" ") < 3 and block.box.tag in ("p", "div")
    return (
        bool(colon and short and own_site) and 30 < len(rest) <= block.linked + 2 < len(block.text) and "//" not in rest
    )


def drop_consent_notices(choice: BodyChoice) -> None:
    """A site's banner, or what stands in place of a video until its reader agrees. Not in a story about them."""
    notices = [block for block in choice.kept if 40 < len(block.text) < 700 and _asks_consent(block.text)]
    if sum(len(block.text) for block in notices) < 0.5 * choice.total and not CONSENT.touches(choice.clues.title):
        choice.kept.difference_update(notices)


def _asks_consent(text: str) -> bool:
    return any(stem in text for stem in _CONSENT_STEMS) and CONSENT.said_in(text) > 0


def drop_headline(choice: BodyChoice) -> None:
    """The title is a field of its own. A heading that the page's head does not name may be a section's, and stays."""
    words = _WORD.findall(choice.clues.title.lower())
    named = _WORD.findall(" ".join(_HEAD_TITLES(choice.layout.boxes[0].element)).lower())
    if named and 2 * len(set(words) & set(named)) < len(set(words)):
        return
    for block in choice.texts[choice.first : choice.first + 4]:
        if len(block.text) < min(400, choice.total) and _WORD.findall(block.text.lower()) == words:
            choice.kept.discard(block)
