"""A picture that a page carries once for each size of screen."""

import re
from itertools import islice, pairwise, starmap

from lxml.html import HtmlElement

from pagetext_retriever.extract.html.parse import style_sheets
from pagetext_retriever.extract.html.repair.page import Page, short_text
from pagetext_retriever.extract.styles import WIDE, Styles

_NARROW_WIDTHS = (375, 800)
_LEVELS, _LONGEST_CAPTION, _LONGEST_RULE = 5, 400, 1000
_NOT_DISPLAYED, _NAME = re.compile(r"display\s*:\s*none"), re.compile(r"[.#][\w:-]+")
_ICON_WIDTH = re.compile(r"\d\d?(?:px)?")
# For sheets in other files, which are not fetched.
_NARROW, _BROAD = "(?:mobile|phone|small-screens?|xs)", "(?:desktop|large-screens?)"
_HIDES = re.compile(r"hid(?:e|den)|(?<![a-z])(?:none|not?)(?![a-z])")
_FOR_NARROW, _FOR_BROAD = (re.compile(rf"(?<![a-z]){size}(?![a-z])") for size in (_NARROW, _BROAD))
_HIDDEN_WHEN_BROAD = re.compile(r"\.(?:(?:sm|md|lg|xl):hidden|d-(?:sm|md|lg|xl)-none|hidden-(?:md|lg)(?:-up)?)")

Branch = list[HtmlElement]
"""A picture and the boxes that hold no other, innermost first."""


def drop_narrow_twins(page: Page) -> None:
    """Of two neighbours, one goes if only narrow screens show it, and they show it in place of the other."""
    pictures = [image for image in page.tagged("img") if not _ICON_WIDTH.fullmatch(image.get("width", ""))]
    chains = [[image, *islice(image.iterancestors(), _LEVELS)] for image in pictures]
    pairs = list(filter(None, starmap(_branches, pairwise(chains))))
    styles = _styles(page, [_names(one) ^ _names(other) for one, other in pairs]) if pairs else None
    for pair in pairs:
        for narrow, broad in (pair, pair[::-1]):
            if (styles and _takes_its_place(styles, narrow, broad)) or _is_named_so(narrow, broad):
                page.drop(narrow[-1] if _words(narrow) in ("", _words(broad)) else narrow[0])
                break


def _styles(page: Page, differences: list[set[str]]) -> Styles | None:
    """None, and nothing is parsed, unless a rule hides something by a name in which two neighbours differ."""
    sheets = style_sheets(page.root)
    sheets = sheets if any("@media" in sheet for sheet in sheets) else []
    hiding = " ".join(
        before[-_LONGEST_RULE:].rpartition("}")[2] for sheet in sheets for before in _NOT_DISPLAYED.split(sheet)[:-1]
    )
    hidden = set(_NAME.findall(hiding.replace("\\", "")))
    telling = {name for names in differences if names & hidden for name in names}
    return Styles(sheets, ["display"], telling) if telling else None


def _branches(left: Branch, right: Branch) -> tuple[Branch, Branch] | None:
    """Given two pictures' ancestors: if they may be twins. Teasers and logos are told first, and cheaply."""
    if left[-1] not in right and right[-1] not in left:
        return None
    common = next(box for box in left if box in right)
    left, right = left[: left.index(common)], right[: right.index(common)]
    if not left or left[-1].getnext() is not right[-1] or left[-1].tag == "li" or _names(left) == _names(right):
        return None
    is_alike = common.tag == "figure" or left[0].get("alt", "") == (right[0].get("alt") or None)
    if not is_alike and any(box.tag == "a" for box in left + right):
        return None
    if any(box.tag in ("nav", "footer", "aside") for box in (common, *common.iterancestors())):
        return None
    is_alone = all(len(branch[-1].findall(".//img")) < 2 and _words(branch) is not None for branch in (left, right))
    return (left, right) if is_alone else None


def _words(branch: Branch) -> str | None:
    return short_text(branch[-1], _LONGEST_CAPTION)


def _names(branch: Branch) -> set[str]:
    classes = " ".join([box.get("class", "") for box in branch]).split()
    return {f".{name}" for name in classes} | {f"#{name}" for box in branch if (name := box.get("id"))}


def _takes_its_place(styles: Styles, narrow: Branch, broad: Branch) -> bool:
    def shows(branch: Branch, width: int) -> bool:
        return all(styles.of(box, width).get("display") != "none" for box in branch)

    return not shows(narrow, WIDE) and any(shows(narrow, width) and not shows(broad, width) for width in _NARROW_WIDTHS)


def _is_named_so(narrow: Branch, broad: Branch) -> bool:
    """Screenshots of a phone and a desktop are named so too, but their `alt` differs."""
    own, others = _names(narrow) - _names(broad), _names(broad) - _names(narrow)
    if not _is_for(own, _FOR_NARROW, _FOR_BROAD) and not any(map(_HIDDEN_WHEN_BROAD.fullmatch, own)):
        return False
    is_twin = narrow[0].get("alt", "") == broad[0].get("alt", "") and _words(narrow) in ("", _words(broad))
    is_shown = not _is_for(others, _FOR_NARROW, _FOR_BROAD)
    return is_twin and is_shown and bool(narrow[0].get("alt") or others)


def _is_for(names: set[str], size: re.Pattern[str], other_size: re.Pattern[str]) -> bool:
    return any((other_size if _HIDES.search(name) else size).search(name) for name in map(str.lower, names))
