"""Fonts that draw other characters than their codes name: an `m` in Symbol is a Greek mu."""

import re
from collections.abc import Mapping

_SYMBOL = {
    **dict(enumerate(" !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾", 0x20)),
    **dict(enumerate("αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼", 0x61)),
    **dict(enumerate("€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑", 0xA0)),
    **dict(enumerate("⟩∫⌠⎮⌡", 0xF1)),
}
# Where the exact character is in few fonts, a common one of the same meaning stands for it.
_WINGDINGS = {
    **dict(enumerate(" ✏✂✁👓🔔📖🕯☎✆✉✉📪📫📬📭📁📂📄📄📄🗄⌛⌨", 0x20)),
    **dict(enumerate("✇✍✍✌👌👍👎☜☞☝☟✋☺😐☹💣☠⚐⚑✈☼💧❄✝✞✝✠✡☪☯ॐ☸♈♉♊♋♌♍♎♏♐♑♒♓&&●❍■☐☐❑❒⬧⧫◆❖⬥⌧⍓⌘❀✿❝❞", 0x3E)),
    **dict(enumerate("⓪①②③④⑤⑥⑦⑧⑨⑩⓿❶❷❸❹❺❻❼❽❾❿", 0x80)),
    **dict(enumerate("·•▪○○○◉◎○▪☐▲✦★✶✴✹✵", 0x9E)),
    **dict(enumerate("⌫⌦⮘➢⮙⮛⮈➲⮉⮋←→↑↓↖↗↙↘⬅➔⬆⬇⬉⬈⬋⬊⇦⇨⇧⇩⬄⇳⬁⬀⬃⬂▭▫✗✓☒☑", 0xD5)),
}
_FONTS: dict[str, Mapping[int, str]] = {
    **dict.fromkeys(("symbol", "symbolmt"), _SYMBOL),
    "wingdings": _WINGDINGS,
    "wingdings2": dict(zip(b" OPQRST\xa3", " ✗✓☒☑☒☒☐", strict=True)),
    **{font: {0x20: " "} for font in ("wingdings3", "webdings", "zapfdingbats")},
}
_UNKNOWN = "[Symbol]"
_PRIVATE = range(0xF020, 0xF100)
"""Word also writes a symbol as its code plus F000."""


def in_fonts(text: str, said: Mapping[str, str]) -> str:
    """What a run with these properties shows. It names one font for ASCII, and others for the rest."""
    low, high, *others = (_font(said.get(slot, "")) for slot in ("ascii", "hAnsi", "cs", "eastAsia"))
    if not (private := next(filter(None, (low, high, *others)), None)):
        return text

    def shown(character: str) -> str:
        if ord(character) in _PRIVATE:
            return private.get(ord(character) & 0xFF, _UNKNOWN)
        font, code = low if character.isascii() else high, character.encode("cp1252", "ignore")
        return font.get(code[0], _UNKNOWN) if font and code and not character.isspace() else character

    return "".join(map(shown, text))


def symbol(font_name: str, digits: str) -> str:
    """One character, given by its font and its hexadecimal code."""
    code = int(digits, 16) if re.fullmatch(r"[\dA-Fa-f]{1,4}", digits) else 0
    if font := _font(font_name):
        return font.get(code & 0xFF, _UNKNOWN)
    return chr(code) if 0x20 <= code < 0xD800 and "dings" not in font_name.lower() else _UNKNOWN


def _font(name: str) -> Mapping[int, str] | None:
    return _FONTS.get(name.lower().replace(" ", ""))
