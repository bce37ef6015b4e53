"""Word has no lists, only paragraphs that count. These are their numbers, and the lists that they make."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from pagetext_retriever.extract.document.lists import spelled
from pagetext_retriever.extract.docx.parts import W, local, number
from pagetext_retriever.extract.docx.styles import Styles
from pagetext_retriever.extract.zipped import Element

_TYPES = {"lowerLetter": "a", "upperLetter": "A", "lowerRoman": "i", "upperRoman": "I"}


@dataclass(frozen=True, slots=True)
class Item:
    depth: int
    form: str
    number: int
    label: str
    """As Word shows it, such as `2.1.`."""


@dataclass(frozen=True, slots=True)
class WordBlock:
    tag: str
    """Empty if `html` is whole as it is."""
    html: str
    item: Item | None = None


@dataclass(frozen=True, slots=True)
class _Level:
    form: str = "bullet"
    start: int = 1
    pattern: str = ""
    style: str | None = None


class Numbering:
    def __init__(self, root: Element, styles: Styles) -> None:
        schemes = {each.get(W + "abstractNumId", ""): each for each in root.iterchildren(W + "abstractNum")}
        lists = {each.get(W + "numId", ""): each for each in root.iterchildren(W + "num")}
        self._schemes = {key: _values(each).get("abstractNumId", "") for key, each in lists.items()}
        links = {key: styles.list_of(_values(each).get("numStyleLink", "")) for key, each in schemes.items()}
        self._schemes = {key: self._schemes.get(links.get(name, ""), name) for key, name in self._schemes.items()}
        levels = {key: _levels(each) for key, each in schemes.items()}
        self._levels = {key: levels.get(self._schemes[key], {}) | _levels(each) for key, each in lists.items()}
        self._restarts = {
            (key, number(override.get(W + "ilvl"))): number(start)
            for key, each in lists.items()
            for override in each
            if (start := _values(override).get("startOverride"))
        }
        # Lists that share a scheme count on from one another, unless they restart.
        self._counts: defaultdict[str, dict[int, int]] = defaultdict(dict)

    def next_item(self, properties: dict[str, str]) -> Item | None:
        if not (levels := self._levels.get(key := properties.get("numId", ""))):
            return None
        styled = (depth for depth, level in levels.items() if level.style == properties.get("pStyle", ""))
        depth = min(number(properties.get("ilvl"), next(styled, 0)), 8)
        level, scheme = levels.get(depth, _Level()), self._schemes[key]
        counts = self._counts[scheme] = {at: count for at, count in self._counts[scheme].items() if at <= depth}
        counts[depth] = self._restarts.pop((key, depth), counts.get(depth, level.start - 1) + 1)

        def counted(place: re.Match[str]) -> str:
            outer = levels.get(at := int(place[1]) - 1, _Level())
            return _spelled(counts.get(at, outer.start), outer.form)

        label = "" if level.form == "bullet" else re.sub(r"%([1-9])", counted, level.pattern)
        return None if level.form == "none" else Item(depth, level.form, counts[depth], label)


def _values(element: Element) -> dict[str, str]:
    return {local(child): child.get(W + "val", "") for child in element}


def _levels(parent: Element) -> dict[int, _Level]:
    said = {min(number(level.get(W + "ilvl")), 9): _values(level) for level in parent.iter(W + "lvl")}
    return {
        depth: _Level(
            each.get("numFmt", "decimal"),
            number(each.get("start"), 1),
            each.get("lvlText", "")[:50],
            each.get("pStyle"),
        )
        for depth, each in said.items()
    }


def _spelled(count: int, form: str) -> str:
    if form not in _TYPES or not 0 < count < 1000:
        return str(count)
    if form.endswith("Roman"):
        return spelled(count, _TYPES[form])
    # After z, Word counts aa, bb and cc.
    return spelled((count - 1) % 26 + 1, _TYPES[form]) * ((count + 25) // 26)


def nested(blocks: Iterable[WordBlock]) -> Iterator[WordBlock]:
    """Puts the tags of lists around their items. Where a count jumps, a new list starts at that number."""
    opened: list[Item] = []
    for block in (*blocks, WordBlock("", "")):
        item, html = block.item, ""
        while opened and not (item and (opened[-1].depth < item.depth or _follows(item, opened[-1]))):
            html += "</li></ul>" if opened.pop().form == "bullet" else "</li></ol>"
        if item and opened and opened[-1].depth == item.depth:
            html, opened[-1] = f"{html}</li><li>", item
        elif item:
            html += f"{_start_tag(item)}<li>"
            opened.append(item)
        if html:
            yield WordBlock("", html)
        yield replace(block, tag="") if item else block


def _follows(item: Item, last: Item) -> bool:
    return (item.depth, item.form) == (last.depth, last.form) and (
        item.form == "bullet" or item.number == last.number + 1
    )


def _start_tag(item: Item) -> str:
    start = f' start="{item.number}"' * (item.number != 1)
    kind = f' type="{_TYPES[item.form]}"' if item.form in _TYPES else ""
    return "<ul>" if item.form == "bullet" else f"<ol{start}{kind}>"
