"""The content of paragraphs: text, emphasis, links and fields, with tracked changes accepted."""

from collections.abc import Callable, Iterable, Iterator
from html import escape
from itertools import groupby
from typing import NamedTuple

from pagetext_retriever.extract.docx.equations import equation_html
from pagetext_retriever.extract.docx.fields import Fields, field_link, link_to
from pagetext_retriever.extract.docx.objects import drawn
from pagetext_retriever.extract.docx.parts import R, W, WordPart, local, within
from pagetext_retriever.extract.docx.styles import RunStyle, Styles
from pagetext_retriever.extract.docx.symbols import in_fonts, symbol
from pagetext_retriever.extract.zipped import Element

_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "<br>", "cr": "<br>", "noBreakHyphen": "\u2011", "softHyphen": "\xad"}
_NOTES = ("footnoteReference", "endnoteReference", "commentReference")
_DRAWINGS = ("drawing", "pict", "object")
_CONTENT = frozenset(("t", "sym", "ruby", "oMath", "oMathPara", *_CHARACTERS, *_NOTES, *_DRAWINGS))


class _Piece(NamedTuple):
    html: str
    link: str = ""
    tags: tuple[str, ...] = ()


class Runs:
    """Reads the paragraphs of one flow of text in turn, since a field may reach over several."""

    def __init__(self, flow: Element, part: WordPart, styles: Styles, note_mark: Callable[[str, str], str]) -> None:
        self._part, self._styles, self._note_mark = part, styles, note_mark
        self.fields = Fields(flow)
        self._inherited: dict[str, str] = {}
        self.boxes: list[Element] = []
        """The text boxes that were met, for the caller to take."""

    def html(self, paragraph: Element) -> str:
        self._inherited = self._styles.for_runs(paragraph)
        html = self._joined(paragraph if paragraph.tag == W + "p" else [paragraph])
        self.fields.end_paragraph()
        return html

    def _joined(self, content: Iterable[Element]) -> str:
        html = []
        for link, linked in groupby(self._pieces(content, "", RunStyle()), lambda piece: piece.link):
            html.append(f'<a href="{escape(link)}">' if link else "")
            for tags, pieces in groupby(linked, lambda piece: piece.tags):
                text = "".join(piece.html for piece in pieces)
                for tag in tags if text.replace("<br>", "").strip() else ():
                    text = f"<{tag}>{text}</{tag}>"
                html.append(text)
            html.append("</a>" if link else "")
        return "".join(html)

    def _pieces(self, parent: Iterable[Element], link: str, style: RunStyle) -> Iterator[_Piece]:
        for child in parent:
            match name := local(child):
                case "pPr" | "rPr" | "sdtPr":
                    pass
                case "del" | "moveFrom":
                    for mark in child.iterfind(f".//{W}r/{W}fldChar"):
                        self.fields.step(mark)
                case "r":
                    yield from self._pieces(child, link, self._styles.of_run(child, self._inherited))
                case "hyperlink":
                    target = self._part.target(child.get(R + "id"))
                    yield from self._pieces(child, link_to(target, child.get(W + "anchor")), style)
                case "fldSimple":
                    yield from self._pieces(child, field_link(child.get(W + "instr", "")) or link, style)
                case "fldChar":
                    if (text := self.fields.step(child)) and not style.is_hidden:
                        yield _Piece(escape(text), link or self.fields.link, style.tags)
                case "instrText" | "t" if name == "instrText" or self.fields.in_code:
                    self.fields.add_code(child.text or "")
                case _ if name not in _CONTENT:
                    yield from self._pieces(child, link, style)
                case _ if not (style.is_hidden or self.fields.in_code):
                    yield from self._content(child, name, link or self.fields.link, style)

    def _content(self, element: Element, name: str, link: str, style: RunStyle) -> Iterator[_Piece]:
        if name in _NOTES:
            yield _Piece(self._note_mark(name.removesuffix("Reference"), element.get(W + "id", "")))
        elif name in _DRAWINGS:
            self.boxes += within(element, "txbxContent")
            for html, target in drawn(element, self._part):
                yield _Piece(html, link_to(target) or link, style.tags)
        elif html := self._text(element, name, style):
            yield _Piece(html, link, style.tags)

    def _text(self, element: Element, name: str, style: RunStyle) -> str:
        match name:
            case "t":
                return escape(in_fonts(element.text or "", style.properties), quote=False)
            case "sym":
                return escape(symbol(element.get(W + "font", ""), element.get(W + "char", "")))
            case "oMath" | "oMathPara":
                return equation_html(element)
            case "ruby":
                base, reading = ("".join(map(self._joined, within(element, part))) for part in ("rubyBase", "rt"))
                return f"<ruby>{base}<rt>{reading}</rt></ruby>"
        return _CHARACTERS[name]
