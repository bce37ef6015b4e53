"""What a document's own style sheets say of an element. Nothing is fetched, and only simple selectors count.

Those are tags, classes, ids and `:root`, joined by spaces or `>`. Values are not inherited, and not computed.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from math import inf

import tinycss2
from lxml.etree import _Element as Element
from tinycss2.ast import Node

WIDE = 1280
"""The screen that an article is read for, in CSS pixels."""
# tinycss2 takes microseconds for each character. What is past either bound is not read.
_MOST_CHARACTERS, _MOST_STEPS = 200_000, 2_000_000
_LONGEST_SELECTOR = 8
_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)|<!--|-->", re.DOTALL)
_INNERMOST_RULE = re.compile(r"(?<![^{}])([^{}]*+)\{([^{}]*+)\}")
_BRACKETS = re.compile(r"[(\[][^()\[\]]*+[)\]]")
_SELECTOR = re.compile(r"(?>(?>\\.|:root\b|[\w.#*-])++(?: ?> ?| |$))++")
_COMPOUND = re.compile(r"((?:\\.|[^ >])+)( ?>)?")
_NAME = re.compile(r":root|[.#]?(?:\\.|[\w-])+")
_WIDTH = re.compile(r"\((?:(min|max)-(?:device-)?width:|width([<>])=?)(\d+(?:\.\d+)?)(px|r?em)?\)")
_ALWAYS = ("", "all", "screen", "onlyscreen", "onlyall", "notprint")

Widths = tuple[tuple[float, float], ...]
"""Ranges of screen widths."""


@dataclass(frozen=True, slots=True)
class _Rule:
    selector: tuple[tuple[frozenset[str], bool], ...]
    """From the right: the names that an element needs, and whether it must be the parent of the one before."""
    widths: Widths
    declarations: list[tuple[str, str, bool]]
    rank: tuple[int, ...]


class Styles:
    def __init__(self, sheets: Iterable[str], properties: Collection[str], names: Collection[str] = ()) -> None:
        """Reads only these properties. `--` stands for all custom ones.

        With `names`, it reads only the rules whose selectors hold one of them, or are one.
        """
        self._properties, self._steps = properties, _MOST_STEPS
        self._rules = defaultdict[str, list[_Rule]](list)
        self._inline: dict[str, list[tuple[str, str, bool]]] = {"": []}
        room, place = _MOST_CHARACTERS, 0
        for sheet in sheets:
            text = _thinned(sheet, properties, names)[:room]
            room -= len(text)
            for selectors, content, widths in _rules(tinycss2.parse_stylesheet(text), ((0, inf),)):
                declarations = self._declarations(content)
                for selector in filter(
                    None, map(_selector, _BRACKETS.sub("()", selectors).split(",") if declarations else ())
                ):
                    marks = [name[0] for needed, _ in selector for name in needed]
                    rank = (marks.count("#"), marks.count(".") + marks.count(":"), len(marks), place := place + 1)
                    self._rules[min(selector[0][0], default="")].append(_Rule(selector, widths, declarations, rank))

    def of(self, element: Element, width: int = WIDE) -> dict[str, str]:
        """The values that win the cascade, the element's `style` attribute included."""
        names = _names_of(element)
        rules = [rule for name in ("", *names) for rule in self._rules.get(name, ())] if self._steps > 0 else []
        self._steps -= len(rules)
        declared = [
            declaration
            for rule in sorted(rules, key=lambda rule: rule.rank)
            if any(least <= width <= most for least, most in rule.widths) and self._matches(rule, element)
            for declaration in rule.declarations
        ]
        if (style := element.get("style", "")[:2000]) not in self._inline:
            is_read = any(name in style.lower() for name in self._properties)
            self._inline[style] = self._declarations(style) if is_read else []
        declared += self._inline[style]
        return {name: value for name, value, _ in sorted(declared, key=lambda declaration: declaration[2])}

    def _matches(self, rule: _Rule, element: Element | None, place: int = 0) -> bool:
        needed, is_exact = rule.selector[place]
        while element is not None and self._steps > 0:
            self._steps -= 1
            is_last, parent = place + 1 == len(rule.selector), element.getparent()
            if needed <= _names_of(element) and (is_last or self._matches(rule, parent, place + 1)):
                return True
            element = None if is_exact else parent
        return False

    def _declarations(self, content: str | list[Node]) -> list[tuple[str, str, bool]]:
        return [
            (each.lower_name, _text(each.value), each.important)
            for each in tinycss2.parse_blocks_contents(content)
            if each.type == "declaration"
            and ("--" if each.name.startswith("--") else each.lower_name) in self._properties
        ]


def _names_of(element: Element) -> set[str]:
    """As selectors spell them: `p`, `.note` and `#top`."""
    names = {str(element.tag).rpartition("}")[2].lower(), *(f".{name}" for name in element.get("class", "").split())}
    if element.getparent() is None:
        names.add(":root")
    return names | {f"#{element.get('id')}"} if element.get("id") else names


def for_media(sheet: str, media: str | None) -> str:
    """The sheet of an element that has a `media` attribute."""
    return f"@media {media}{{{sheet}}}" if media else sheet


def _thinned(sheet: str, properties: Collection[str], names: Collection[str]) -> str:
    """Without the rules that cannot matter, which are most: parsing them would cost more than the whole page."""

    def if_needed(rule: re.Match[str]) -> str:
        named = (
            (name.replace("\\", "") for name in _NAME.findall(rule[1]) or [rule[1].strip()])
            if sets_one(rule[2])
            else None
        )
        return rule[0] if named and (not names or any(name in names for name in named)) else ""

    sets_one = re.compile("|".join(map(re.escape, properties)), re.IGNORECASE).search
    return _INNERMOST_RULE.sub(if_needed, _COMMENT.sub("", sheet))


def _rules(nodes: list[Node], widths: Widths, depth: int = 0) -> Iterator[tuple[str, list[Node], Widths]]:
    for node in nodes:
        if node.type == "qualified-rule":
            yield _text(node.prelude), node.content, widths
        elif node.type == "at-rule" and node.lower_at_keyword in ("media", "layer") and node.content and depth < 4:
            own = list(_widths(_text(node.prelude) if node.lower_at_keyword == "media" else ""))[:4]
            both = tuple((max(a, c), min(b, d)) for a, b in widths for c, d in own)
            yield from _rules(tinycss2.parse_rule_list(node.content), both, depth + 1)


def _text(tokens: list[Node]) -> str:
    try:
        return " ".join(tinycss2.serialize(tokens).split())
    except RecursionError:  # Brackets within brackets.
        return ""


def _widths(queries: str) -> Iterator[tuple[float, float]]:
    """A query that asks about anything but the width, such as print or a dark theme, holds for no screen."""
    for query in queries.lower().split(","):
        least, most = 0.0, inf
        for term in re.split(r"\band\b", query):
            if limit := _WIDTH.fullmatch(term := term.replace(" ", "")):
                pixels = float(limit[3]) * (16 if "em" in (limit[4] or "") else 1)
                is_least = limit[1] == "min" or limit[2] == ">"
                least, most = (max(least, pixels), most) if is_least else (least, min(most, pixels))
            elif term not in _ALWAYS:
                break
        else:
            yield least, most


def _selector(text: str) -> tuple[tuple[frozenset[str], bool], ...]:
    """Empty if it is not simple."""
    compounds = _COMPOUND.findall(text) if _SELECTOR.fullmatch(text.strip()) else []
    return tuple(
        (
            frozenset(name.replace("\\", "") if name[0] in ".#" else name.lower() for name in _NAME.findall(compound)),
            place == 0 or bool(child_sign),
        )
        for place, (compound, child_sign) in enumerate(compounds[::-1] if len(compounds) <= _LONGEST_SELECTOR else ())
    )
