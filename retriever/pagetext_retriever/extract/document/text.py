"""Plain text: a blank line between paragraphs, a line for each list item or row, and a tab between cells."""

import re

from pagetext_retriever.extract.document.lists import labelled
from pagetext_retriever.extract.document.maths import LAID_OUT, in_line
from pagetext_retriever.extract.document.tree import BLOCKS, Node, Nodes, unescape
from pagetext_retriever.extract.word_count import count_words

_LINES = ("br", "li", "dt", "dd", "tr", "caption", "summary")
_BREAKS = dict.fromkeys(BLOCKS, 2) | dict.fromkeys(_LINES, 1)
_BREAKS |= dict.fromkeys(("thead", "tbody", "tfoot", "td", "th", "rt", "rp", "sup"), 0)
_DIGITS = re.compile(r"^\d+")
_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


def to_text(root: Node) -> tuple[str, int]:
    """The text, and how many words it has. The numbers that a list counts are not words."""
    writer = _Writer()
    writer.add(root.children, 2, in_code=False)
    text = unescape("".join(writer.parts)).strip("\n").rstrip()
    return text, count_words(text) - writer.label_count


class _Writer:
    def __init__(self) -> None:
        self.parts = [""]
        self.label_count = 0
        # These wait for the next words.
        self._breaks, self._labels, self._raise = 0, "", False

    def add(self, nodes: Nodes, most_breaks: int, *, in_code: bool) -> None:
        for node in nodes:
            if isinstance(node, str):
                if self._breaks or self._raise:
                    self._start(node, in_code)
                else:
                    self.parts.append(node)
            elif node.tag in _BREAKS:
                self._add_element(node, most_breaks, in_code)
            elif node.children:
                self.add(in_line(node) if node.tag in LAID_OUT else node.children, most_breaks, in_code=in_code)

    def _start(self, text: str, in_code: bool) -> None:
        if not self._breaks:
            self.parts.append(_DIGITS.sub(lambda digits: digits[0].translate(_RAISED), text))
        elif text := text if in_code else text.lstrip():
            self.parts.append("\n" * self._breaks + self._labels + text)
            self.label_count += self._labels.count(" ")
            self._breaks, self._labels = 0, ""
        self._raise = False

    def _add_element(self, node: Node, most_breaks: int, in_code: bool) -> None:
        tag, breaks = node.tag, min(_BREAKS[node.tag], most_breaks)
        self._breaks = max(self._breaks, breaks)
        if tag in ("ul", "ol"):
            for label, item in labelled(node):
                outer = self._labels
                self._labels += label and f"{label}. "
                self.add(item.children, 1, in_code=False)
                self._breaks, self._labels = self._breaks or 1, self._labels and outer
        elif tag == "tr":
            for column, cell in enumerate(node.nodes("td", "th")):
                if column:
                    self.parts.append("\t")
                    self._breaks = 0
                self.add(cell.children, 1, in_code=False)
        elif tag not in ("rt", "rp"):
            # Unraised, the power in 10² would read as 102.
            self._raise = tag == "sup" and self.parts[-1][-1:].isdecimal()
            self.add(node.children, most_breaks, in_code=in_code or tag == "pre")
            self._raise = False
        self._breaks = max(self._breaks, breaks)
