"""Blocks as HTML: headings, lists, tables, listings, figures and paragraphs."""

import re
from bisect import bisect
from collections.abc import Iterable
from html import escape
from itertools import groupby

from pagetext_retriever.extract.pdf.blocks import BULLET, NUMBER, PdfBlock
from pagetext_retriever.extract.pdf.lines import LARGER, LEADER, Cell, Run, same_size, slice_runs, text_of
from pagetext_retriever.extract.pdf.regions import Region

_OPENING = re.compile(r"<\w+")
_BEFORE_TEXT = re.compile(r"(?:<(?:table|tr|t[dh]|pre|code|figure|li|p|h\d)\b[^>]*>)+")


def to_html(blocks: list[PdfBlock], body_size: float, pages: Iterable[int]) -> str:
    """`pages` are the numbers of those that have something on them."""
    following = [*blocks[1:], None]
    headings = [_is_heading(block, after, body_size) for block, after in zip(blocks, following, strict=True)]
    top = max((block.size for block, heading in zip(blocks, headings, strict=True) if heading), default=0)
    anchors = iter(_anchors(blocks, pages))
    html = []
    for kind, pairs in groupby(zip(blocks, headings, strict=True), lambda pair: "h" if pair[1] else _kind(pair[0])):
        group = [block for block, _ in pairs]
        tag = "p" if kind == "ol" and not _counts_from_one(group) else kind
        elements = "\n".join(_anchored(_block(block, tag, top), *next(anchors)) for block in group)
        html.append(f"<{tag}>{elements}</{tag}>" if tag in ("ul", "ol") else elements)
    return "\n".join(html)


def _block(block: PdfBlock, kind: str, top_size: float) -> str:
    if block.region:
        return _region(block.region)
    if block.table:
        return _table(block.table)
    if block.listing:
        return f"<pre><code>{escape(block.text, quote=False)}</code></pre>"
    if kind in ("ul", "ol"):
        skip = len(block.text) - len((BULLET if kind == "ul" else NUMBER).sub("", block.text, count=1))
        return _element("li", slice_runs(block.runs, skip, len(block.text)))
    return _element("p" if kind != "h" else "h2" if same_size(block.size, top_size) else "h3", block.runs)


def _anchors(blocks: list[PdfBlock], pages: Iterable[int]) -> list[tuple[int | None, list[int]]]:
    """For each block, the page on which it is the first, and the pages that only carry it on."""
    numbers = [block.page for block in blocks]
    firsts = {number: at for at, number in reversed(list(enumerate(numbers)))}
    anchors: list[tuple[int | None, list[int]]] = [(n if firsts[n] == at else None, []) for at, n in enumerate(numbers)]
    for number in sorted(set(pages) - firsts.keys()):
        anchors[max(bisect(numbers, number) - 1, 0)][1].append(number)
    return anchors


def _anchored(element: str, page: int | None, others: list[int]) -> str:
    if others:
        spans = "".join(f'<span id="page-{number}"></span>' for number in others)
        element = _BEFORE_TEXT.sub(lambda tags: tags[0] + spans, element, count=1)
    return _OPENING.sub(rf'\g<0> id="page-{page}"', element, count=1) if page else element


def _region(region: Region) -> str:
    words = escape(region.words, quote=False)
    if region.is_formula:
        return f"<p>{' '.join([region.img or words, *(escape(run.text) for run in region.caption)])}</p>"
    mark = f"<p>[Picture: {words}]</p>" if words else "<p>[Picture]</p>"
    return f"<figure>{region.img or mark}{_element('figcaption', region.caption) if region.caption else ''}</figure>"


def _is_heading(block: PdfBlock, after: PdfBlock | None, body_size: float) -> bool:
    text = block.text
    if after is None or block.tabular or len(text) > 200 or BULLET.match(text):
        return False
    if 2 * sum(map(str.isalpha, text)) < max(len(text) - text.count(" "), 4):
        return False
    if block.size >= LARGER * body_size:
        # A byline or a date is large too, but has no smaller text of its own below it.
        return block.bold or after.size < block.size
    plain = len(text) > 100 or text[-1] in ".,;" or block.size < 0.94 * body_size
    return block.bold and not plain and not (after.bold and len(after.text) > 100)


def _table(rows: list[list[Cell]]) -> str:
    headed = all(cell.bold for cell in rows[0] if cell.runs)
    html = []
    for row in rows:
        tag = "th" if headed and row is rows[0] else "td"
        cells = (_element(tag, cell.runs, _spans(cell)) for cell in row)
        html.append(f"<tr>{''.join(cells)}</tr>")
    return f"<table>{''.join(html)}</table>"


def _spans(cell: Cell) -> str:
    return f' colspan="{cell.span}"' * (cell.span > 1) + f' rowspan="{cell.rows}"' * (cell.rows > 1)


def _kind(block: PdfBlock) -> str:
    if block.table or block.listing:
        return "p"
    return "ul" if BULLET.match(block.text) else "ol" if NUMBER.match(block.text) else "p"


def _counts_from_one(blocks: list[PdfBlock]) -> bool:
    """Any other numbers stay in the text, where no renumbering can change them."""
    numbers = [int(match[1]) for block in blocks if (match := NUMBER.match(block.text))]
    return len(numbers) > 1 and numbers == list(range(1, len(numbers) + 1))


def _scripted(script: str, text: str) -> str:
    text = escape(LEADER.sub(" … ", text), quote=False)
    return f"<{script}>{text}</{script}>" if script else text


def _element(tag: str, runs: list[Run], attributes: str = "") -> str:
    parts = []
    for href, linked in groupby((run for run in runs if run.text), lambda run: run.href):
        text = "".join(_scripted(script, text_of(same)) for script, same in groupby(linked, lambda run: run.script))
        parts.append(f'<a href="{escape(href)}">{text}</a>' if href else text)
    return f"<{tag}{attributes}>{''.join(parts)}</{tag}>"
