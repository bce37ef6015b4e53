"""The content of paragraphs: text, emphasis, links and fields, with tracked changes accepted."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from html import escape
from itertools import groupby
from typing import NamedTuple

from pagetext_common.urls import resolve
from pagetext_retriever.extract.docx.equations import equation_html
from pagetext_retriever.extract.docx.objects import drawing_html
from pagetext_retriever.extract.docx.parts import R, W, WordPart, is_on, local, within
from pagetext_retriever.extract.docx.styles import Styles
from pagetext_retriever.extract.own_pictures import INSIDE
from pagetext_retriever.extract.zipped import Element

_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "<br>", "cr": "<br>", "noBreakHyphen": "\u2011", "softHyphen": "\xad"}
_UNREAD = frozenset(("pPr", "rPr", "sdtPr", "del", "moveFrom"))
_NOTES = ("footnoteReference", "endnoteReference", "commentReference")
_HYPERLINK = re.compile(r'\s*HYPERLINK\s+(?:"([^"]*)"|([^\\\s]\S*))?(?:.*?\\l\s+"?([^"\s]+))?', re.IGNORECASE)
_REFERENCE = re.compile(r"\s*(?:PAGE|NOTE)?REF\s+(\S+).*\\h", re.IGNORECASE)
_LONGEST_INSTRUCTION = 4000
_SYMBOL = {
    **dict(enumerate(" !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾", 0x20)),
    **dict(enumerate("αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼", 0x61)),
    **dict(enumerate("€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑", 0xA0)),
}
_WINGDINGS = dict(zip(b"\x4a\x4c\x6f\xa7\xa8\xdf\xe0\xe8\xfb\xfc\xfd\xfe", "☺☹☐▪☐←→➔✗✓☒☑", strict=True))
_SYMBOL_FONTS = {"symbol": _SYMBOL, "wingdings": _WINGDINGS}


class _Piece(NamedTuple):
    html: str
    link: str = ""
    tags: tuple[str, ...] = ()


@dataclass(slots=True)
class _Field:
    link: str
    instruction: str | None = ""
    """None once its result has begun."""


class Runs:
    """Reads the paragraphs of one flow of text in turn, since a field may reach over several."""

    def __init__(self, part: WordPart, styles: Styles, note_mark: Callable[[str, str], str]) -> None:
        self._part, self._styles, self._note_mark = part, styles, note_mark
        self._fields: list[_Field] = []
        self.boxes: list[Element] = []
        """The text boxes that were met, for the caller to take."""

    def html(self, paragraph: Iterable[Element]) -> str:
        html = []
        for link, linked in groupby(self._pieces(paragraph, "", ()), lambda piece: piece.link):
            html.append(f'<a href="{escape(link)}">' if link else "")
            for tags, pieces in groupby(linked, lambda piece: piece.tags):
                text = "".join(piece.html for piece in pieces)
                for tag in tags if text.replace("<br>", "").strip() else ():
                    text = f"<{tag}>{text}</{tag}>"
                html.append(text)
            html.append("</a>" if link else "")
        return "".join(html)

    def _pieces(self, parent: Iterable[Element], link: str, tags: tuple[str, ...]) -> Iterator[_Piece]:
        for child in parent:
            if (name := local(child)) in _UNREAD:
                continue
            if name == "r":
                yield from self._pieces(child, link, self._styles.of_run(child))
            elif name == "hyperlink":
                yield from self._pieces(
                    child, _link(self._part.target(child.get(R + "id")), child.get(W + "anchor")), tags
                )
            elif name == "fldSimple":
                yield from self._pieces(child, _field_link(child.get(W + "instr", "")) or link, tags)
            elif name in _NOTES:
                yield _Piece(self._note_mark(name.removesuffix("Reference"), child.get(W + "id", "")))
            elif (html := self._leaf(child, name)) is None:
                yield from self._pieces(child, link, tags)
            elif html:
                yield _Piece(html, link or (self._fields[-1].link if self._fields else ""), tags)

    def _leaf(self, element: Element, name: str) -> str | None:
        """None for an element that only wraps others."""
        field = self._fields[-1] if self._fields else None
        match name:
            case "t":
                return escape(element.text or "", quote=False)
            case "instrText" if field and field.instruction is not None:
                field.instruction = (field.instruction + (element.text or ""))[:_LONGEST_INSTRUCTION]
            case "fldChar":
                return self._step(element, field)
            case "drawing" | "pict" | "object":
                self.boxes += within(element, "txbxContent")
                return drawing_html(element, self._part)
            case "oMath" | "oMathPara":
                return equation_html(element)
            case "ruby":
                base, reading = ("".join(map(self.html, within(element, part))) for part in ("rubyBase", "rt"))
                return f"<ruby>{base}<rt>{reading}</rt></ruby>"
            case "sym":
                return _symbol(element)
        return _CHARACTERS.get(name)

    def _step(self, mark: Element, field: _Field | None) -> str:
        """A field is a begin mark, an instruction, a separating mark, the result that Word shows, and an end mark."""
        step = mark.get(W + "fldCharType")
        if step == "begin":
            self._fields.append(_Field(field.link if field else ""))
        elif field and step == "separate":
            field.link, field.instruction = _field_link(field.instruction or "") or field.link, None
        elif field:
            self._fields.pop()
        if (box := mark.find(f"*/{W}checkBox")) is None:
            return ""
        states = [*box.iterchildren(W + "checked"), *box.iterchildren(W + "default")]
        return "☒" if states and is_on(states[0].get(W + "val", "")) else "☐"


def bookmark_id(name: str) -> str:
    return "at-" + re.sub(r"\W", "_", name.lower())


def _field_link(instruction: str) -> str:
    if link := _HYPERLINK.match(instruction[:_LONGEST_INSTRUCTION]):
        return _link(link[1] or link[2] or "", link[3])
    return _link("", reference[1]) if (reference := _REFERENCE.match(instruction[:_LONGEST_INSTRUCTION])) else ""


def _link(target: str, anchor: str | None) -> str:
    """Empty for a link to a file on the author's disk."""
    if target[:1] in ("", "#"):
        return f"#{bookmark_id(name)}" if (name := anchor or target[1:]) else ""
    if target.startswith(("mailto:", "tel:")):
        return target
    address = resolve(INSIDE, f"{target.partition('#')[0]}#{anchor}" if anchor else target) or INSIDE
    return "" if address.startswith(INSIDE) else address


def _symbol(symbol: Element) -> str:
    code = int(digits, 16) if re.fullmatch(r"[\dA-Fa-f]{1,4}", digits := symbol.get(W + "char", "")) else 0
    font = symbol.get(W + "font", "").lower()
    is_unicode = 0x20 <= code < 0xD800 and font not in _SYMBOL_FONTS and "dings" not in font
    return escape(chr(code) if is_unicode else _SYMBOL_FONTS.get(font, {}).get(code & 0xFF, "[Symbol]"))
