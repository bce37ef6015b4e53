"""Lists and their marks, where a page draws them itself."""

import re
from itertools import islice

from lxml import etree
from lxml.html import HtmlElement

from pagetext_retriever.extract.document.lists import TICKED, UNTICKED
from pagetext_retriever.extract.html.repair.page import Page, ancestors, holds

_MARK = re.compile(r"\s*(?:[•◦▪▫‣⁃·●○■□]\s*|[*–—-]\s*$|(\d{1,4})[.)](?:\s+|$))")
_STATES = ("aria-checked", "data-checked", "data-done", "data-completed", "data-task", "data-task-state")
_QUILL_STATES = ("checked", "unchecked")
_TICKED = ("true", "x", "1", "checked", "done")


def name_lists(page: Page) -> None:
    """Boxes with the roles of a list. With headings in it, it is a grid of cards."""
    lists: dict[HtmlElement, list[HtmlElement]] = {}
    for item in page.with_role("listitem"):
        box = next((box for box in ancestors(item, 3) if box.get("role") == "list"), None)
        if box is not None and item.tag in ("div", "span", "p"):
            lists.setdefault(box, []).append(item)
    for box, items in lists.items():
        if holds(box, "h1", "h2", "h3", "h4"):
            continue
        numbers = [_drop_mark(item) for item in items]
        box.tag = "ol" if all(numbers) or box.tag == "ol" else "ul"
        if numbers[0] not in ("", "1"):
            box.set("start", numbers[0])
        for item in items:
            item.tag = "li"
        _nest_by_level(items)


def _drop_mark(item: HtmlElement) -> str:
    """The item's number, if it showed one."""
    holder, place = _first_text(item)
    mark = _MARK.match(text := getattr(holder, place) or "")
    if mark:
        setattr(holder, place, text[mark.end() :])
    return (mark and mark[1]) or ""


def _nest_by_level(items: list[HtmlElement]) -> None:
    above: list[tuple[str, HtmlElement]] = []
    for item in items:
        level = item.get("aria-level", "")[:1]
        while above and above[-1][0] >= level:
            above.pop()
        if above:
            outer = above[-1][1]
            (outer[-1] if len(outer) and outer[-1].tag == "ul" else etree.SubElement(outer, "ul")).append(item)
        above.append((level, item))


def _first_text(item: HtmlElement) -> tuple[HtmlElement, str]:
    """The element that has the item's first words, and whether as its "text" or its "tail"."""
    for event, element in islice(etree.iterwalk(item, events=("start", "end")), 40):
        place = "text" if event == "start" else "tail"
        if (getattr(element, place) or "").strip() and (element is not item or place == "text"):
            return element, place
    return item, "text"


def mark_tasks(page: Page) -> None:
    """A check list's boxes become characters. Named boxes are a form's, and a list of empty ones says nothing."""
    inputs = [box for box in page.tagged("input") if box.get("type", "").lower() == "checkbox"]
    boxes: dict[HtmlElement, list[tuple[HtmlElement, HtmlElement]]] = {}
    for box in [*inputs, *page.with_role("checkbox")]:
        item = next((item for item in (box, *ancestors(box, 3)) if item.tag == "li"), None)
        if item is not None and (not box.get("name") or "disabled" in box.attrib):
            boxes.setdefault(next(item.iterancestors(), item), []).append((item, box))
    for tasks in page.tagged("ul", "ol") if page.having(*_STATES, "data-list", "data-state") else ():
        if (first := next(iter(tasks), None)) is not None and _stated_box(first) is not None:
            stated = [(task, own) for task in tasks if (own := _stated_box(task)) is not None]
            boxes[tasks] = list(dict.fromkeys([*boxes.get(tasks, ()), *stated]))
    for pairs in boxes.values():
        states = {item: _state(box) or "checked" in box.attrib for item, box in pairs}
        if not any(states.values()) and all(box.tag == "input" and "disabled" not in box.attrib for _, box in pairs):
            continue
        for item, box in pairs:
            if box is not item and len("".join(islice(box.itertext(), 9)).strip()) < 2:
                box.clear(keep_tail=True)
                page.drop(box)
        for item, ticked in states.items():
            holder, place = _first_text(item)
            # The mark goes before a link or emphasis, and not into it.
            while place == "text" and holder.tag not in ("li", "p", "div"):
                holder = next(holder.iterancestors())
            setattr(holder, place, (TICKED if ticked else UNTICKED) + (getattr(holder, place) or "").lstrip())


def _stated_box(item: HtmlElement) -> HtmlElement | None:
    return next((box for box in (item, *item[:1]) if _state(box) is not None), None)


def _state(element: HtmlElement) -> bool | None:
    for name, value in element.items():
        if name in _STATES or (name in ("data-list", "data-state") and value in _QUILL_STATES):
            return value.lower() in _TICKED
    return None


def nest_lists(page: Page) -> None:
    """A list directly in a list belongs to the item before it."""
    for inner in page.tagged("ul", "ol"):
        item: HtmlElement | None = inner.getprevious()
        if item is not None and item.tag == "li":
            item.append(inner)
