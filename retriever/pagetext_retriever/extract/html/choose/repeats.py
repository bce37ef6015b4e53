"""Posts, comments, updates and teasers are boxes of one shape. This finds such groups, and what their members share."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

from lxml.html import HtmlElement

from pagetext_retriever.extract.html.blocks import Block, Box
from pagetext_retriever.extract.html.choose.choice import BodyChoice
from pagetext_retriever.extract.html.class_words import bits, of_names

LONGEST_BYLINE = 150
_LONGEST_LABEL = 60
_DIGITS = re.compile(r"\d+")
_PROFILE = re.compile(
    r"(?:^|/)(?:users?|u|members?|memberlist|profiles?|people|persons?)(?:/|\?\w+=|\.php\?|-)[^/]|/[@~][\w.-]+/?$"
    r"|[?;&](?:u|un|uid)=|space-u(?:id|sername)-"
)
_PERSON = bits("author", "member")
_WHEN = re.compile(r"\d:\d\d|\d \w+ ago")
_TIME = re.compile(r"\b\d\d?[:.h]\d\d(?!\d)")


def rows(choice: BodyChoice) -> list[list[Box]]:
    """Boxes with the same tags and classes from the root down, where there are several. Outer rows come first."""
    alike: defaultdict[int, list[Box]] = defaultdict(list)
    for box in choice.layout.boxes:
        if box.end > box.start > choice.headline and box.tag != "p":
            alike[box.path].append(box)
    return [row for row in alike.values() if len(row) > 1]


def families(choice: BodyChoice) -> list[list[Box]]:
    """Boxes that share a path, or a class at any depth, as nested replies do. None holds another."""
    alike: defaultdict[object, list[Box]] = defaultdict(list)
    for box in choice.layout.boxes:
        if box.end > box.start:
            names = box.element.get("class", "").split()[:8] + box.element.get("itemprop", "").split()[:1]
            for key in (box.path, *names):
                if not (family := alike[key]) or family[-1].end <= box.start:
                    family.append(box)
    return [family for family in alike.values() if len(family) > 1]


def kind(box: Box) -> tuple[str, str]:
    return box.tag, box.element.get("class", "").strip().partition(" ")[0].rstrip("0123456789")


def blocks_of(choice: BodyChoice, box: Box) -> list[Block]:
    return choice.texts[box.start : box.end]


def edges(choice: BodyChoice, box: Box, count: int) -> list[Block]:
    """A box's first and last few blocks."""
    middle = min(box.start + count, box.end)
    return choice.texts[box.start : middle] + choice.texts[max(middle, box.end - count) : box.end]


def without_numbers(text: str) -> str:
    return _DIGITS.sub("0", text)


def wording(block: Block) -> str:
    """The same for "3 votes" and "12 votes"."""
    return without_numbers(block.text) if len(block.text) < _LONGEST_LABEL else block.text


def labels(choice: BodyChoice, group: Sequence[Box]) -> set[Block]:
    """The short lines that most members repeat, such as "Reply" and "Share"."""
    lines = [[block for block in edges(choice, box, 20) if len(block.text) < _LONGEST_LABEL] for box in group]
    counts = Counter(text for blocks in lines for text in set(map(wording, blocks)))
    return {block for blocks in lines for block in blocks if counts[wording(block)] > max(1, len(group) / 2)}


def speaker(block: Block) -> tuple[HtmlElement, str] | None:
    """A person's name in a byline, and its element, known by its link to a profile or by its class."""
    if len(block.text) > LONGEST_BYLINE:
        return None
    for element in _people(block):
        texts = (text for at, text in block.pieces if text and element in (at, *islice(at.iterancestors(), 3)))
        if _is_name(name := " ".join("".join(texts).split())):
            return element, name
    return None


def _people(block: Block) -> Iterator[HtmlElement]:
    yield from (link for link in block.links[:4] if _PROFILE.search(link.get("href", "")))
    for holder in [element for element, text in block.pieces[:20] if text and not text.isspace()]:
        for element in (holder, holder.getparent()):
            if element is not None and of_names(f"{element.get('class')} {element.get('itemprop')}") & _PERSON:
                if len(element) < 4:
                    yield holder
                break


def _is_name(text: str) -> bool:
    return 1 < len(text) < 40 and not text.endswith(":") and any(map(str.isalpha, text)) and not _WHEN.search(text)


def tells_time(block: Block) -> bool:
    return len(block.text) < LONGEST_BYLINE and (
        _TIME.search(block.text) is not None or any(element.tag == "time" for element, _ in block.pieces)
    )
