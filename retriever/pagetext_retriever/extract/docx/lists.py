"""Word has no lists, only paragraphs that count. These are their numbers, and the lists that they make."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from pagetext_retriever.extract.document.lists import spelled
from pagetext_retriever.extract.docx.number_formats import formatted
from pagetext_retriever.extract.docx.parts import W, is_on, local, number
from pagetext_retriever.extract.docx.styles import Styles, run_settings
from pagetext_retriever.extract.docx.symbols import in_fonts
from pagetext_retriever.extract.zipped import Element

_PLACE = re.compile("%([1-9])")
_TYPES = {"decimal": "1", "lowerLetter": "a", "upperLetter": "A", "lowerRoman": "i", "upperRoman": "I"}


@dataclass(frozen=True, slots=True)
class Item:
    depth: int
    counter: str
    """The `type` of an `ol` that counts as Word does. With none, the label is text."""
    number: int
    label: str
    """As Word shows it, such as `2.1.`. Empty for a bullet."""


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
    restarts_after: int = 9
    """How many of the outer levels make it count anew."""
    is_legal: bool = False
    """Its label has all its numbers in digits: 2.1 under Article II."""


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
        for (key, depth), first in self._restarts.items():
            self._levels[key][depth] = replace(self._levels[key].get(depth, _Level()), start=first)
        # Lists that share a scheme count on from one another, unless they restart.
        self._counts: defaultdict[str, dict[int, int]] = defaultdict(dict)

    def next_item(self, properties: dict[str, str]) -> Item | None:
        if not (levels := self._levels.get(key := properties.get("numId", ""))):
            return None
        styles = (properties.get("pStyle", ""), properties.get("numberedBy", ""))
        styled = (depth for style in styles for depth, level in levels.items() if level.style == style)
        depth = min(number(properties.get("ilvl"), next(styled, 0)), 8)
        level, counts = levels.get(depth, _Level()), self._counts[self._schemes[key]]
        for at in range(9):
            is_overridden = at <= depth and self._restarts.pop((key, at), None) is not None
            if is_overridden or (at in counts and depth < min(at, levels.get(at, level).restarts_after)):
                counts.pop(at, None)
        count = counts[depth] = counts.get(depth, level.start - 1) + 1
        if level.form == "bullet":
            return Item(depth, "", count, "")

        def counted(place: re.Match[str]) -> str:
            outer = levels.get(at := int(place[1]) - 1, _Level())
            form = "decimal" if level.is_legal and outer.form != "decimalZero" else outer.form
            # A level that was skipped has used up its first number.
            return formatted(counts.setdefault(at, outer.start), form) if at <= depth else ""

        label = _PLACE.sub(counted, level.pattern).strip()
        counter = _TYPES.get(level.form, "")
        is_counted = label.removesuffix(".") == spelled(count, counter) or label == f"{count})"
        return Item(depth, counter * is_counted, count, label) if label else None


def _values(element: Element) -> dict[str, str]:
    return {local(child): child.get(W + "val", "") for child in element}


def _levels(parent: Element) -> dict[int, _Level]:
    return {(depth := min(number(each.get(W + "ilvl")), 9)): _level(each, depth) for each in parent.iter(W + "lvl")}


def _level(element: Element, depth: int) -> _Level:
    said, form = _values(element), "decimal"
    if (given := element.find(f".//{W}numFmt")) is not None:
        # A custom format is a row of samples: "001, 002, 003, ...".
        form = given.get(W + "format", "").partition(",")[0][:9] or given.get(W + "val", form)
    if form.endswith("Letter") and in_fonts("a", run_settings(element)) == "α":
        form = "α" if form == "lowerLetter" else "Α"
    pattern = said.get("lvlText", f"%{depth + 1}.")[:100]
    restarts_after, is_legal = number(said.get("lvlRestart"), 9), is_on(said.get("isLgl"))
    return _Level(form, number(said.get("start"), 1), pattern, said.get("pStyle"), restarts_after, is_legal)


def nested(blocks: Iterable[WordBlock]) -> Iterator[WordBlock]:
    """Puts the tags of lists around their items. Where a count jumps, a new list starts at that number."""
    opened: list[Item] = []
    for block in (*blocks, WordBlock("", "")):
        item, html = block.item, ""
        while opened and not (item and (opened[-1].depth < item.depth or _follows(item, opened[-1]))):
            html += "</li></ol>" if opened.pop().counter else "</li></ul>"
        if item and opened and opened[-1].depth == item.depth:
            html, opened[-1] = f"{html}</li><li>", item
        elif item:
            html += f"{_start_tag(item)}<li>"
            opened.append(item)
        if html:
            yield WordBlock("", html)
        yield replace(block, tag="") if item else block


def _follows(item: Item, last: Item) -> bool:
    is_alike = (item.depth, item.counter, bool(item.label)) == (last.depth, last.counter, bool(last.label))
    return is_alike and (not item.counter or item.number == last.number + 1)


def _start_tag(item: Item) -> str:
    start = f' start="{item.number}"' * (item.number != 1)
    kind = f' type="{item.counter}"' * (item.counter != "1")
    return f"<ol{start}{kind}>" if item.counter else "<ul>"
