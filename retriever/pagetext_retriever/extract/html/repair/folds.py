"""Text that a control beside it unfolds, as in an accordion, a list of questions or a spoiler."""

from collections import Counter
from itertools import islice

from lxml.html import HtmlElement

from pagetext_retriever.extract.html.blocks import PART
from pagetext_retriever.extract.html.repair.controls import HEADINGS
from pagetext_retriever.extract.html.repair.page import Page, ancestors, holds, mark_part, short_text
from pagetext_retriever.extract.html.repair.visibility import hidden, is_dialog, opens_with_title, show

_PANELS = ("div", "section", "dd", "p", "ul", "ol")
_TARGETS = ("aria-controls", "href", "data-target", "data-bs-target")
_LONGEST_LABEL = 200


def open_folds(page: Page) -> None:
    """A panel that is one of a row keeps its label, which is its question or title. A lone one's says "show more"."""
    folds = {}
    for panel in dict.fromkeys([*hidden(page), *_announced(page), *page.classed("collapse")]):
        if panel.tag in _PANELS and PART not in panel.attrib and (label := _label(panel)) is not None:
            folds[panel] = label
    rows = Counter(map(_row, folds))
    for panel, label in folds.items():
        in_row = rows[_row(panel)] > 1
        control = _control(label, panel)
        titled = label.tag in (*HEADINGS, "dt") or (short_text(label, _LONGEST_LABEL) or "").rstrip("+▼▾ ").endswith(
            ("?", "？")
        )
        if in_row and (control is not None or titled):
            if control is not None and control.tag in ("button", "a", "label"):
                control.tag = "span"
            label.tag = label.tag if label.tag in (*HEADINGS, "dt", "p") else "div"
            mark_part(label)
        elif control is None or not _names(control, panel) or (opens_with_title(panel) and not _expands(control)):
            continue
        show(panel)
        mark_part(panel)


def _announced(page: Page) -> list[HtmlElement]:
    """Panels that a style sheet hides: what follows a button that says it expands."""
    panels: list[HtmlElement] = []
    for button in [*page.tagged("button"), *page.with_role("button")]:
        if _expands(button) or "aria-controls" in button.attrib:
            following = (box.getnext() for box in (button, *ancestors(button, 2)))
            panels += islice((box for box in following if box is not None), 1)
    return panels


def _label(panel: HtmlElement) -> HtmlElement | None:
    """The short line before a panel of text. Menus, forms and dialogs open from a control too."""
    label = panel.getprevious()
    if label is None or holds(panel, "input", "select", "textarea") or is_dialog(panel):
        return None
    texts = islice(panel.iter(), 30)
    prose = any(len((e.text or "").strip()) > 1 and all(a.tag != "a" for a in (e, *ancestors(e, 2))) for e in texts)
    return label if prose and short_text(label, _LONGEST_LABEL) else None


def _row(panel: HtmlElement) -> tuple[object, ...]:
    return next(islice(panel.iterancestors(), 1, 2), None), panel.tag, tuple(panel.get("class", "").split()[:1])


def _control(label: HtmlElement, panel: HtmlElement) -> HtmlElement | None:
    for part in islice(label.iter(), 6):
        if "aria-haspopup" in part.attrib or "modal" in (part.get("data-toggle"), part.get("data-bs-toggle")):
            return None
        clicked = part.tag in ("button", "label") or part.get("role") == "button" or "onclick" in part.attrib
        if clicked or _names(part, panel) or part.get("href", "").startswith(("#", "javascript:")):
            return part
    return None


def _expands(control: HtmlElement) -> bool:
    return "aria-expanded" in control.attrib


def _names(control: HtmlElement, panel: HtmlElement) -> bool:
    return _expands(control) or any(control.get(name, "").lstrip("#") == panel.get("id", " ") for name in _TARGETS)
