"""Markdown, from the tree: CommonMark with GitHub's tables and strikethrough, and $…$ for maths."""

import re
from collections.abc import Iterator

from pagetext_retriever.extract.document.lists import TICKED, UNTICKED, labelled
from pagetext_retriever.extract.document.markdown.inline import fence, write
from pagetext_retriever.extract.document.tree import BLOCKS, HEADINGS, Node, Nodes

_WIDEST_SPAN, _TALLEST_SPAN, _HIGHEST_NUMBER = 50, 100, 99_999_999
_TASKS = {TICKED: "[x] ", UNTICKED: "[ ] "}
_WRITTEN = HEADINGS | {"p", "pre", "blockquote", "ul", "ol", "table", "hr"}
_DASHES = re.compile(r"[-*][-* ]*(?:\n|$)")
_LINE_END = re.compile(r"\n(?!\n)")


def to_markdown(root: Node) -> str:
    markdown = "\n\n".join([text for _, text in _blocks(root)])
    return markdown and markdown + "\n"


def _blocks(parent: Node) -> Iterator[tuple[str, str]]:
    """Each block's tag and its Markdown."""
    last, other_marks = "", False
    for node in _leaves(parent):
        tag = "ul" if node.tag == "ol" and not _counts_up(node) else node.tag
        # Two lists in a row would be read as one, unless their marks differ.
        other = tag == last and not other_marks
        if text := _list(node, tag, other) if tag in ("ul", "ol") else _block(node):
            last, other_marks = tag, other
            yield tag, text


def _leaves(parent: Node) -> list[Node]:
    """The blocks that Markdown has a form for."""
    leaves: list[Node] = []
    run: Nodes | None = None
    for node in parent.children:
        if isinstance(node, str) or node.tag not in BLOCKS:
            if run is None:
                leaves.append(Node("p", "", run := []))
            run.append(node)
            continue
        run = None
        if node.tag == "table":
            leaves += [Node("p", "", part.children) for part in node.nodes("caption", "tr") if part.tag == "caption"]
        leaves += [node] if node.tag in _WRITTEN else _leaves(node)
    return leaves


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


def _counts_up(node: Node) -> bool:
    """Markdown's lists count in digits, up by one from their first number."""
    labels = [label for label, _ in labelled(node)]
    first = int(labels[0]) if labels and labels[0].isdecimal() else 0
    return first <= _HIGHEST_NUMBER and labels == [str(first + at) for at in range(len(labels))]


def _list(node: Node, tag: str, other_marks: bool) -> str:
    """Labels that Markdown cannot count are text, after a bullet."""
    items = []
    for label, item in labelled(node):
        mark = f"{label}{'.)'[other_marks]} " if tag == "ol" else f"{'-*'[other_marks]} "
        text = ""
        for inner, block in _blocks(item):
            if not text and tag != node.tag and inner != "hr":
                text = write([f"{label}."]) + (" " if inner == "p" else "\n\n") + block
            elif inner != "hr":
                tight = inner in ("ul", "ol") and block.startswith(("- ", "1. "))
                text += (text and ("\n" if tight else "\n\n")) + block
        if text:
            # With its mark, a line of dashes would be a rule.
            text = f"\\{text}" if _DASHES.match(text) else _TASKS.get(text[:2], text[:2]) + text[2:]
            items.append(mark + (_LINE_END.sub("\n" + " " * len(mark), text) if "\n" in text else text))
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
            cells.append(write(cell.children, line_break="<br>").replace("|", "\\|"))
            if cell.attributes:
                width = min(int(cell.get("colspan") or 1), _WIDEST_SPAN)
                last = number + min(int(cell.get("rowspan") or 1), _TALLEST_SPAN) - 1
                spanned |= dict.fromkeys(range(len(cells) - 1, len(cells) - 1 + width), last)
                cells += [""] * (width - 1)
        rows += [cells] * any(cells)
    if not rows:
        return ""
    width = max(map(len, rows))
    head = [rows[0] + [""] * (width - len(rows[0])), ["---"] * width]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (*head, *rows[1:]))
