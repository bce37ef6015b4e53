"""Blocks as HTML: headings, lists, tables, listings and paragraphs."""

import re
from html import escape
from itertools import groupby

from pagetext_retriever.extract.pdf.blocks import BULLET, NUMBER, PdfBlock
from pagetext_retriever.extract.pdf.lines import LARGER, LEADER, Cell, Run, same_size, slice_runs, text_of


def to_html(blocks: list[PdfBlock], body_size: float) -> str:
    following = [*blocks[1:], None]
    headings = [_is_heading(block, after, body_size) for block, after in zip(blocks, following, strict=True)]
    top = max((block.size for block, heading in zip(blocks, headings, strict=True) if heading), default=0)
    html = []
    for kind, pairs in groupby(zip(blocks, headings, strict=True), lambda pair: "h" if pair[1] else _kind(pair[0])):
        group = [block for block, _ in pairs]
        if kind == "h":
            html += [_element("h2" if same_size(block.size, top) else "h3", block.runs) for block in group]
        elif kind == "table":
            html += [_table(block.table) for block in group if block.table]
        elif kind == "pre":
            html += [f"<pre><code>{escape(block.text, quote=False)}</code></pre>" for block in group]
        elif kind == "ul":
            html.append(f"<ul>{_items(group, BULLET)}</ul>")
        elif kind == "ol" and _counts_from_one(group):
            html.append(f"<ol>{_items(group, NUMBER)}</ol>")
        else:
            html += [_element("p", block.runs) for block in group]
    return "\n".join(html)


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
    if block.table:
        return "table"
    if block.listing:
        return "pre"
    return "ul" if BULLET.match(block.text) else "ol" if NUMBER.match(block.text) else "p"


def _counts_from_one(blocks: list[PdfBlock]) -> bool:
    """Any other numbers stay in the text, where no renumbering can change them."""
    numbers = [int(match[1]) for block in blocks if (match := NUMBER.match(block.text))]
    return len(numbers) > 1 and numbers == list(range(1, len(numbers) + 1))


def _items(blocks: list[PdfBlock], marker: re.Pattern[str]) -> str:
    items = []
    for block in blocks:
        skip = len(block.text) - len(marker.sub("", block.text, count=1))
        items.append(_element("li", slice_runs(block.runs, skip, len(block.text))))
    return "\n".join(items)


def _scripted(script: str, text: str) -> str:
    text = escape(LEADER.sub(" … ", text), quote=False)
    return f"<{script}>{text}</{script}>" if script else text


def _element(tag: str, runs: list[Run], attributes: str = "") -> str:
    parts = []
    for href, linked in groupby((run for run in runs if run.text), lambda run: run.href):
        text = "".join(_scripted(script, text_of(same)) for script, same in groupby(linked, lambda run: run.script))
        parts.append(f'<a href="{escape(href)}">{text}</a>' if href else text)
    return f"<{tag}{attributes}>{''.join(parts)}</{tag}>"
