"""Markdown, from the sanitised HTML: CommonMark with GitHub's tables and strikethrough, and $…$ for maths."""

import re
from collections.abc import Iterator
from itertools import groupby

from pagetext_retriever.extract.finish.markdown.inline import BLOCKS, fence, write
from pagetext_retriever.extract.finish.markdown.tree import Node, read

_WIDEST_SPAN = 50
TICKED, UNTICKED = "☑ ", "☐ "
"""How an item of a check list begins, in HTML and text."""
_TASKS = {TICKED: "[x] ", UNTICKED: "[ ] "}


def to_markdown(html: str) -> str:
    markdown = "\n\n".join(text for _, text in _blocks(read(html)))
    return markdown and markdown + "\n"


def _blocks(parent: Node) -> Iterator[tuple[str, str]]:
    """Each block's tag and its Markdown."""
    last, other_marks = "", False
    for node in _leaves(parent):
        # Two lists in a row would be read as one, unless their marks differ.
        other_marks = node.tag == last and not other_marks
        if text := _list(node, other_marks) if node.tag in ("ul", "ol") else _block(node):
            last = node.tag
            yield last, text
        else:
            other_marks = node.tag == last and not other_marks


def _leaves(parent: Node) -> Iterator[Node]:
    """The blocks that Markdown has a form for."""
    for is_block, run in groupby(parent.children, lambda child: isinstance(child, Node) and child.tag in BLOCKS):
        if not is_block:
            yield Node("p", "", list(run))
        for node in (node for node in run if isinstance(node, Node)):
            if node.tag == "table":
                yield from (Node("p", "", caption.children) for caption in node.nodes("caption"))
            known = node.tag in ("p", "pre", "blockquote", "ul", "ol", "table", "hr") or node.tag[1:].isdigit()
            yield from [node] if known else _leaves(node)


def _block(node: Node) -> str:
    match node.tag:
        case "p":
            return write(node.children)
        case "hr":
            return "---"
        case "pre":
            code = node.text().strip("\n")
            language = next((inner.get("class") for inner in node.nodes("code")), "").removeprefix("language-")
            return code.strip() and f"{fence(code, 3)}{language}\n{code}\n{fence(code, 3)}"
        case "blockquote":
            inner = "\n\n".join(text for _, text in _blocks(node))
            return inner and "\n".join(f"> {line}" if line else ">" for line in inner.split("\n"))
        case "table":
            return _table(node)
    text = write(node.children, is_heading=True)
    return text and f"{'#' * int(node.tag[1])} {text}"


def _list(node: Node, other_marks: bool) -> str:
    items = []
    children = (child for child in node.children if isinstance(child, Node) or child.strip())
    for number, child in enumerate(children, node.number("start", 99_999_999)):
        mark = f"{number}{'.)'[other_marks]} " if node.tag == "ol" else f"{'-*'[other_marks]} "
        text = ""
        for tag, block in _blocks(child if isinstance(child, Node) and child.tag == "li" else Node("", "", [child])):
            if tag != "hr":
                text += (text and ("\n" if re.match(r"(?:-|1\.) ", block) and tag in ("ul", "ol") else "\n\n")) + block
        if text:
            # With its mark, a line of dashes would be a rule.
            text = f"\\{text}" if re.match(r"[-*][-* ]*(?:\n|$)", text) else text
            text = _TASKS.get(text[:2], text[:2]) + text[2:]
            items.append(mark + re.sub(r"\n(?!\n)", "\n" + " " * len(mark), text))
    return "\n".join(items)


def _table(node: Node) -> str:
    rows: list[list[str]] = []
    spanned: dict[int, int] = {}
    """For a column, the last row that a cell from above covers."""
    for number, row in enumerate(node.nodes("tr")):
        cells: list[str] = []
        for cell in row.nodes("td", "th"):
            while spanned.get(len(cells), -1) >= number:
                cells.append("")
            width = max(cell.number("colspan", _WIDEST_SPAN), 1)
            spanned |= dict.fromkeys(range(len(cells), len(cells) + width), number + cell.number("rowspan", 100) - 1)
            cells += [write(cell.children, line_break="<br>").replace("|", "\\|"), *[""] * (width - 1)]
        rows += [cells] * any(cells)
    if not rows:
        return ""
    width = max(map(len, rows))
    head = [rows[0] + [""] * (width - len(rows[0])), ["---"] * width]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (*head, *rows[1:]))
