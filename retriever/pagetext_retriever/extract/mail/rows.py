"""What a newsletter's rows of layout cells stand for: a table of figures, or share buttons."""

import re
from itertools import groupby

from lxml.html import HtmlElement
from lxml.html.builder import E

from pagetext_retriever.extract.html.repair.page import become, short_text

_WRAPPERS = ("table", "tbody", "thead", "tr", "td", "th", "div", "center")
_LONGEST_CELL, _DEEPEST = 60, 12
_FIGURE = re.compile(r"\D{0,5}\d[\d\s.,:/'–-]*+\D{0,6}")
_LARGEST_ICON = 48
_SIDE = re.compile(r"(?<![\w-])(?:max-)?(?:width|height)\s*:\s*(\d{1,5})px")
_SHARES = re.compile(
    r"^mailto:\?|^(?:whatsapp|sms|fb-messenger):|"
    r"/(?:sharer?|share-?(?:article|offsite)|intent|submit|pin/create|send)\b.*[?&]\w+=",
    re.IGNORECASE,
)
_SAYS_SHARE = re.compile(r"\b(?:share|tweet|forward)\b", re.IGNORECASE)


def join_figure_rows(root: HtmlElement) -> None:
    """Neighbouring rows of a name and its figures become one plain table, however each was wrapped."""
    rows, inner = dict[HtmlElement, list[HtmlElement]](), set[HtmlElement]()
    for row in root.iter("tr"):
        if row not in inner and len(cells := _short_cells(row)) > 1:
            inner.update(row.iterdescendants("tr"))
            rows[_outermost(row)] = cells
    for parent in dict.fromkeys(box.getparent() for box in rows):
        parts = [part for part in (() if parent is None else parent) if not _is_spacer(part)]
        for width, run in groupby(parts, lambda part: len(rows.get(part, ()))):
            boxes = list(run)
            if width and 2 * sum(_has_figure(rows[box]) for box in boxes) >= len(boxes):
                _replace(boxes, [rows[box] for box in boxes])


def _short_cells(row: HtmlElement) -> list[HtmlElement]:
    """Those that show something, if the row only lays out and each is one short line."""
    table = next(row.iterancestors("table"), None)
    if len(row) < 2 or table is None or table.get("role") not in ("presentation", "none"):
        return []
    cells = [cell for cell in row if not _is_spacer(cell)]
    are_short = all(short_text(cell, _LONGEST_CELL) is not None and len(cell.findall(".//tr")) < 2 for cell in cells)
    return cells if are_short else []


def _has_figure(cells: list[HtmlElement]) -> bool:
    texts = [text for cell in cells if (text := short_text(cell, _LONGEST_CELL))]
    return any(map(_FIGURE.fullmatch, texts[1:]))


def _is_spacer(box: HtmlElement) -> bool:
    return short_text(box, 1) == "" and box.tag != "img" and box.find(".//img") is None and not (box.tail or "").strip()


def _only_part(box: HtmlElement) -> HtmlElement | None:
    if box.tag not in _WRAPPERS or len(box) > 5 or (box.text or "").strip():
        return None
    parts = [part for part in box if not _is_spacer(part)]
    return parts[0] if len(parts) == 1 and not (parts[0].tail or "").strip() else None


def _outermost(box: HtmlElement) -> HtmlElement:
    for _, parent in zip(range(_DEEPEST), box.iterancestors(), strict=False):
        if _only_part(parent) is not box:
            break
        box = parent
    return box


def _replace(boxes: list[HtmlElement], rows: list[list[HtmlElement]]) -> None:
    """A row that stands alone becomes a line."""
    table = E.table() if len(rows) > 1 else E.p()
    for place, cells in enumerate(rows):
        tag = "td" if place or _has_figure(cells) else "th"
        table.append(row := E.tr() if len(rows) > 1 else E.span())
        for cell in cells:
            for block in cell.iter(*_WRAPPERS, "p", "h1", "h2", "h3", "h4", "h5", "h6"):
                block.tag, block.tail = "span", f" {block.tail or ''}"
            row.append(table.makeelement(tag if len(rows) > 1 else "span"))
            row[-1].append(cell)
    for box in boxes:
        become(box, "div")
    boxes[0].append(table)


def drop_share_buttons(root: HtmlElement) -> None:
    """Links that are only an icon: one that shares, or several side by side, since trackers hide where they lead."""
    icons = list(filter(_is_icon, root.iter("a")))
    for box, run in groupby(icons, _row_of):
        links = list(run)
        for link in links:
            if _shares(link) or (box is not None and len(links) > 1 and _side(link)):
                become(link, "span")


def _is_icon(link: HtmlElement) -> bool:
    pictures = link.findall(".//img")
    return len(pictures) == 1 and short_text(link, 1) == "" and _side(link) <= _LARGEST_ICON


def _side(link: HtmlElement) -> int:
    """The longer one that the picture states, or 0."""
    picture = link.findall(".//img")[0]
    stated = [picture.get(side, "").strip().removesuffix("px") for side in ("width", "height")]
    sides = [side for side in stated if side.isdecimal() and len(side) < 6] or _SIDE.findall(picture.get("style", ""))
    return max(map(int, sides), default=0)


def _shares(link: HtmlElement) -> bool:
    label = link.findall(".//img")[0].get("alt", "")
    return bool(_SHARES.search(link.get("href", "")[:500]) or (_side(link) and _SAYS_SHARE.search(label)))


def _row_of(link: HtmlElement) -> HtmlElement | None:
    """The widest box around it that has no more words than a label such as "Share this"."""
    row = None
    for _, parent in zip(range(_DEEPEST), link.iterancestors(), strict=False):
        if short_text(parent, 30) is None:
            break
        row = parent
    return row
