"""The text of a Word file as HTML: its blocks in order, and then its notes."""

import re
from collections.abc import Iterable, Iterator
from html import escape, unescape
from itertools import groupby

from pagetext_retriever.extract.docx.fields import bookmark_id
from pagetext_retriever.extract.docx.lists import Numbering, WordBlock, nested
from pagetext_retriever.extract.docx.objects import imported_html
from pagetext_retriever.extract.docx.parts import R, W, WordPart, is_on, local, within
from pagetext_retriever.extract.docx.runs import Runs
from pagetext_retriever.extract.docx.styles import Styles
from pagetext_retriever.extract.docx.tables import table_html
from pagetext_retriever.extract.zipped import Element

_NOTE_SORTS = ("footnote", "endnote", "comment")
_NOTE_MARK_OR_TAG = re.compile(r"<sup><a id=.*?</sup>|<[^>]*>")
_LOOSE_ENDS = re.compile(r"^(?:\s|<br>)+|(?<![\s>])\s+$|(?<!<br>)(?><br>)++$")
_SPACES = re.compile(r"[ \t\n]{2,}|[\t\n]")


class WordBody:
    def __init__(self, main: WordPart) -> None:
        self._main = main
        self.styles = Styles(main.related("styles").optional())
        self._numbering = Numbering(main.related("numbering").optional(), self.styles)
        self._notes = {
            (sort, note.get(W + "id", "")): (note, part)
            for sort in _NOTE_SORTS
            for part in [main.related(sort + "s")]
            for note in part.optional()
        }
        self._numbers: dict[tuple[str, str], int] = {}
        self._cited: list[tuple[str, str]] = []
        self._bookmarks: list[str] = []
        """Those that wait for the next paragraph with any content."""
        self.title = self.opening_heading = ""

    def written(self) -> str:
        blocks = list(self._blocks(self._main.read(), self._main))
        if blocks and blocks[0].tag == "h1":
            self.opening_heading = _plain(blocks[0].html)
        if title := next((block for block in blocks[:10] if block.tag == "title" and _plain(block.html)), None):
            self.title = _plain(title.html)
            # As on a page, the title is no part of the text. It stays if a note or picture would go with it.
            if len(blocks) > 1 and not re.search("<(?:a|img) ", title.html):
                blocks.remove(title)
        html = _joined(blocks)
        notes = "".join(self._note(key) for key in self._cited)  # A note may cite more.
        return f"{html}<hr><ol>{notes}</ol>" if notes else html

    def _blocks(self, parent: Element, part: WordPart) -> Iterator[WordBlock]:
        runs, carried = Runs(parent, part, self.styles, self._note_mark), list[str]()
        for element in within(parent, "p", "tbl", "altChunk", "bookmarkStart", "oMathPara"):
            name = local(element)
            if name == "tbl":
                if runs.fields.in_code:
                    continue
                yield WordBlock("", table_html(element, lambda cell: self._content(cell, part)))
            elif name == "altChunk":
                yield WordBlock("", imported_html(part.inside(element.get(R + "id"))))
            else:
                self._bookmarks += (mark.get(W + "name", "") for mark in element.iter(W + "bookmarkStart"))
                carried.append(runs.html(element))
                # A paragraph whose end is deleted, or part of a field's code, runs on into the next.
                is_gone = runs.fields.in_code or _has_deleted_mark(element)
                if not (is_gone and _is_before_paragraph(element)):
                    if any(carried) or not (is_gone or self._has_hidden_mark(element)):  # Else it takes no number.
                        yield from self._paragraph(element, "".join(carried))
                    carried.clear()
                while runs.boxes:
                    yield from self._blocks(runs.boxes.pop(0), part)

    def _has_hidden_mark(self, paragraph: Element) -> bool:
        inherited = self.styles.for_runs(paragraph)
        return any(self.styles.of_run(mark, inherited).is_hidden for mark in paragraph.iterchildren(W + "pPr"))

    def _paragraph(self, paragraph: Element, html: str) -> Iterator[WordBlock]:
        tag, properties = self.styles.of_paragraph(paragraph)
        item = self._numbering.next_item(properties)
        if not (trimmed := _LOOSE_ENDS.sub("", html)) and tag != "pre":
            return
        html = re.sub("</?code>", "", html).replace("<br>", "\n") if tag == "pre" else _SPACES.sub(" ", trimmed)
        if item and tag[0] in "ht":
            html, item = f"{escape(item.label)} {html}".lstrip(), None
        elif item and item.label and not item.counter:
            html = f"{escape(item.label)} {html}"
        anchors = "".join(f'<span id="{bookmark_id(name)}"></span>' for name in self._bookmarks)
        self._bookmarks.clear()
        yield WordBlock('p dir="rtl"' if tag == "p" and is_on(properties.get("bidi")) else tag, anchors + html, item)

    def _content(self, parent: Element, part: WordPart) -> str:
        """Of a cell or a note, where a lone paragraph needs no tag."""
        blocks = list(self._blocks(parent, part))
        return blocks[0].html if len(blocks) == 1 and blocks[0].tag == "p" and not blocks[0].item else _joined(blocks)

    def _note_mark(self, sort: str, key: str) -> str:
        if (sort, key) not in self._notes:
            return f"<sup>[Missing {sort}]</sup>"
        if (sort, key) not in self._numbers:
            self._cited.append((sort, key))
        number = self._numbers.setdefault((sort, key), len(self._cited))
        return f'<sup><a id="note-ref-{number}" href="#note-{number}">[{number}]</a></sup>'

    def _note(self, key: tuple[str, str]) -> str:
        (note, part), number = self._notes[key], self._numbers[key]
        author = note.get(W + "author", "").strip()
        label = escape(f"Comment by {author}: " if author else "Comment: ") * (key[0] == "comment")
        return f'<li id="note-{number}">{label}{self._content(note, part)} <a href="#note-ref-{number}">↩</a></li>'


def _has_deleted_mark(paragraph: Element) -> bool:
    return any(paragraph.find(f"{W}pPr/{W}rPr/{W}{change}") is not None for change in ("del", "moveFrom"))


def _is_before_paragraph(element: Element) -> bool:
    return (after := element.getnext()) is not None and after.tag == W + "p"


def _joined(blocks: Iterable[WordBlock]) -> str:
    html = []
    for tag, group in groupby(nested(blocks), lambda block: "h1" if block.tag == "title" else block.tag):
        contents = [block.html for block in group]
        if tag == "pre":
            html += ["<pre><code>", "\n".join(contents), "</code></pre>"]
        elif tag == "blockquote":
            html += ["<blockquote><p>", "</p><p>".join(contents), "</p></blockquote>"]
        else:
            html += (f"<{tag}>{each}</{tag.split()[0]}>" if tag else each for each in contents)
    return "".join(html)


def _plain(html: str) -> str:
    return " ".join(unescape(_NOTE_MARK_OR_TAG.sub("", html.replace("<br>", " "))).split())
