"""A field is a begin mark, its code, a separating mark, the result that Word shows, and an end mark. Fields nest."""

import re
from dataclasses import dataclass

from pagetext_common.urls import resolve
from pagetext_retriever.extract.docx.parts import W, is_on
from pagetext_retriever.extract.docx.symbols import symbol
from pagetext_retriever.extract.own_pictures import INSIDE
from pagetext_retriever.extract.zipped import Element

_LONGEST_CODE = 4000
_WORD = re.compile(r'"((?>\\.|[^"\\])*+)"?|([^\s"]+)')
_TAKE_A_VALUE = ("\\l", "\\o", "\\t", "\\f", "\\s", "\\*")


@dataclass(slots=True)
class _Field:
    link: str
    within_code: "_Field | None"
    """The field whose code this one is a part of, as a merge field is of an `IF`."""
    has_end: bool
    code: str = ""
    has_result: bool = False


class Fields:
    """Those that are open in one flow of text. Deleted marks count too, or a field could outlast its end."""

    def __init__(self, flow: Element) -> None:
        self._opened: list[_Field] = []
        begun: list[Element] = []
        for mark in flow.iter(W + "fldChar"):
            if (step := mark.get(W + "fldCharType")) == "begin":
                begun.append(mark)
            elif step == "end" and begun:
                begun.pop()
        self._endless = set(begun)

    @property
    def link(self) -> str:
        return self._opened[-1].link if self._opened else ""

    @property
    def in_code(self) -> bool:
        return (field := self._coded()) is not None and field.has_end

    def add_code(self, text: str) -> None:
        if field := self._coded():
            field.code = (field.code + text)[:_LONGEST_CODE]

    def step(self, mark: Element) -> str:
        """The text that the mark itself stands for: a check box, or a symbol."""
        if (step := mark.get(W + "fldCharType")) == "begin":
            is_shown = not self.in_code
            self._opened.append(_Field(self.link, self._coded(), mark not in self._endless))
            return _check_box(mark) * is_shown
        if self._opened and step == "separate":
            field = self._opened[-1]
            field.link, field.has_result = field_link(field.code) or field.link, True
        elif self._opened and step == "end" and not (field := self._opened.pop()).has_result and not self.in_code:
            return _symbol(field.code)
        return ""

    def end_paragraph(self) -> None:
        """A field with no end mark must not take the rest of the file."""
        while self._opened and not self._opened[-1].has_end:
            self._opened.pop()

    def _coded(self) -> _Field | None:
        if not self._opened:
            return None
        return field.within_code if (field := self._opened[-1]).has_result else field


def bookmark_id(name: str) -> str:
    return "at-" + re.sub(r"\W", "_", name.lower())


def field_link(code: str) -> str:
    name, argument, switches = _parsed(code)
    if name == "HYPERLINK":
        return link_to(argument, switches.get("\\l"))
    return link_to("", argument) if name in ("REF", "PAGEREF", "NOTEREF") and "\\h" in switches else ""


def link_to(target: str, anchor: str | None = None) -> str:
    """Empty for a link to a file on the author's disk."""
    if target[:1] in ("", "#"):
        return f"#{bookmark_id(name)}" if (name := anchor or target[1:]) else ""
    if target.startswith(("mailto:", "tel:")):
        return target
    address = resolve(INSIDE, f"{target.partition('#')[0]}#{anchor}" if anchor else target) or INSIDE
    return "" if address.startswith(INSIDE) else address


def _parsed(code: str) -> tuple[str, str, dict[str, str]]:
    """Its name, its first argument, and its switches with their values."""
    words, switches, last = list[str](), dict[str, str](), ""
    for quoted, bare in _WORD.findall(code[:_LONGEST_CODE]):
        if bare.startswith("\\"):
            switches[last := bare.lower()] = ""
        elif last in _TAKE_A_VALUE:
            switches[last], last = quoted or bare, ""
        else:
            words.append(quoted or bare)
    name, argument, *_ = *words, "", ""
    return name.upper(), argument, switches


def _check_box(mark: Element) -> str:
    if (box := mark.find(f"*/{W}checkBox")) is None:
        return ""
    states = [*box.iterchildren(W + "checked"), *box.iterchildren(W + "default")]
    return "☒" if states and is_on(states[0].get(W + "val", "")) else "☐"


def _symbol(code: str) -> str:
    name, number, switches = _parsed(code)
    digits = f"{int(number):x}" if number.isdecimal() else number.lower().removeprefix("0x")
    return symbol(switches.get("\\f", ""), digits) if name == "SYMBOL" else ""
