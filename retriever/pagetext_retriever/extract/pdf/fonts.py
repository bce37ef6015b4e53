"""What each code of a font stands for, and how wide it is."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress

from pdfminer.encodingdb import name2unicode
from pdfminer.pdffont import PDFFont, PDFSimpleFont, PDFType1Font, PDFType3Font, PDFUnicodeNotDefined
from pdfminer.pdfinterp import PDFResourceManager
from pdfminer.pdftypes import dict_value, list_value, resolve1, stream_value
from pdfminer.psparser import PSLiteral

from pagetext_retriever.extract.pdf.cff import glyph_names
from pagetext_retriever.extract.pdf.lines import right_to_left

_BOLD = re.compile(r"bold|black|heavy|demi|-medi(?!um)|(?:CM|SF|EC)(?:SS)?[BS]X", re.IGNORECASE)
_FIXED_WIDTH = re.compile(r"courier|mono(?!type)|consol|menlo|typewriter|(?:CM|SF|EC)TT", re.IGNORECASE)
_FIXED_PITCH_FLAG = 1
_NARROW, _BROAD = set("fijlrtI.,:;()[]"), set("abdeghmnopquwABCDGHMNOQRUW")
_LIGATURE = re.compile("[\ufb00-\ufdff\ufe70-\ufefc]")
_NOT_TEXT = re.compile("[\x00-\x1f\x7f-\x9f\u200b\ud800-\uf8ff\ufeff\ufffd-\uffff\U000f0000-\U0010ffff]")
# Word processors take their bullets from symbol fonts, at private code points.
_BULLETS = str.maketrans("\uf0b7\uf0a7\uf0d8", "•••")
_TYPE_1_NAME = re.compile(rb"dup (\d{1,3}) ?/(\S+) put")
# TeX has names of its own, and one for each size of a bracket or an operator.
_TEX_SIZE = re.compile(r"(?<=.)(?:[bB]igg?|text|display)$")
_TEX_NAMES = {"negationslash": "uni0338", "prime": "uni2032", "subsetnoteql": "uni228A", "bardbl": "uni2016"}
_MISTAKEN = set("¼ðÞþ")
_SIGNS = {"equal": "=", "parenleft": "(", "parenright": ")", "plus": "+", "bracketleft": "["}
# The rest of such a font is laid out as TeX's symbols are, and its glyphs are named for their codes.
_LETTERED = dict(zip("¼ðÞþ½!01289fghijkp", "=()+[→′∞∈∀∃{}⟨⟩|‖√", strict=True))
_TEX_SYMBOLS = {f"C{code}": sign for code, sign in enumerate("−·×∗÷⋄±∓⊕⊖⊗⊘⊙◯∘•≍≡⊆⊇≤≥⪯⪰∼≈⊂⊃≪≫≺≻")} | {"C138": "]"}


class Face(dict[int, tuple[str, float]]):
    """A font's text and advance by code, each worked out once. The text is empty where the font does not say."""

    def __init__(self, font: PDFFont):
        self.font = font
        name = str(getattr(font, "basefont", font.fontname))
        self.bold = _BOLD.search(name) is not None
        self.fixed_width = bool(font.flags & _FIXED_PITCH_FLAG or _FIXED_WIDTH.search(name))
        self._ascii_widths: dict[str, float] = {}
        self.em = 1.0
        if isinstance(font, PDFType3Font):
            # These have units of their own, and a letter is about half an em wide.
            widths = sorted(width for code in range(256) if (width := abs(font.char_width(code))))
            if widths and not 0.3 < (middle := widths[len(widths) // 2]) < 1.2:
                self.em = 2 * middle

    def __missing__(self, code: int) -> tuple[str, float]:
        text, width = "", 0.0
        with _ignoring_damage():
            width = abs(self.font.char_width(code))
            text = self.font.to_unichr(code)
        text = _LIGATURE.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text).translate(_BULLETS)
        if right_to_left(text):
            text = text[::-1]  # The letters of one glyph are in reading order, and its line is turned round later.
        if len(text) == 1 and "!" <= text <= "~" and width:
            self._measure(text, width / self.em)
        self[code] = " " if text.isspace() else _NOT_TEXT.sub("", text), width
        return self[code]

    def _measure(self, character: str, width: float) -> None:
        """The widths of the characters in use overrule the font's name and flags."""
        widths = self._ascii_widths
        widths[character] = width
        if max(widths.values()) - min(widths.values()) > 0.01:
            self.fixed_width = False
        elif 0.4 < width < 0.75 and not _NARROW.isdisjoint(widths) and not _BROAD.isdisjoint(widths):
            self.fixed_width = True


@contextmanager
def _ignoring_damage() -> Iterator[None]:
    """A damaged font surfaces from pdfminer as any built-in exception, and must not cost the whole document."""
    try:
        yield
    except MemoryError:
        raise
    except Exception:
        return


class Fonts(PDFResourceManager):
    def __init__(self) -> None:
        super().__init__()
        self._faces: dict[PDFFont, Face] = {}

    def face(self, font: PDFFont) -> Face:
        return self._faces[font]

    def get_font(self, objid: object, spec: Mapping[str, object]) -> PDFFont:
        with _ignoring_damage():
            return self._load(objid, spec)
        with _ignoring_damage():
            # The embedded program is seldom needed to tell the letters.
            descriptor = {k: v for k, v in dict_value(spec["FontDescriptor"]).items() if not k.startswith("FontFile")}
            return self._load(objid, {**spec, "FontDescriptor": descriptor})
        unreadable = PDFType1Font(self, {})
        unreadable.cid2unicode = {}
        self._faces[unreadable] = Face(unreadable)
        if objid:
            self._cached_fonts[objid] = unreadable
        return unreadable

    def _load(self, objid: object, spec: Mapping[str, object]) -> PDFFont:
        font = super().get_font(objid, spec)
        if font not in self._faces:
            if isinstance(font, PDFSimpleFont):
                encoding = resolve1(spec.get("Encoding", {}))
                with _ignoring_damage():
                    _use_built_in_encoding(font, encoding)
                with _ignoring_damage():
                    _use_maths_signs(font, encoding)
            self._faces[font] = Face(font)
        return font


def _use_built_in_encoding(font: PDFSimpleFont, encoding: object) -> None:
    """pdfminer mostly takes a font for Latin unless told otherwise, and so loses Greek, symbols and ligatures."""
    if not isinstance(encoding, dict) or "BaseEncoding" in encoding:
        return
    names = _built_in_names(font.descriptor)
    if not names:
        return
    font.cid2unicode = {}
    for code, name in (names | _differences(encoding)).items():
        with suppress(KeyError, ValueError):
            font.cid2unicode[code] = name2unicode(_TEX_NAMES.get(name) or _TEX_SIZE.sub("", name))


def _use_maths_signs(font: PDFSimpleFont, encoding: object) -> None:
    """Some journals' symbol fonts have `=()+` where Latin-1 has `¼ðÞþ`, and say that they are those letters."""
    stated = {}
    for code in range(256):
        with suppress(PDFUnicodeNotDefined):
            stated[code] = font.to_unichr(code)
    widths = {text: width for code, text in stated.items() if (width := font.char_width(code))}
    if _MISTAKEN.isdisjoint(widths) or widths.get("m", 0) > widths.get("e", 1):  # The latter is a font for text.
        return
    names = _built_in_names(font.descriptor) | _differences(encoding)
    signs = {code: _SIGNS[name] for code, name in names.items() if name in _SIGNS and stated.get(code) in _MISTAKEN}
    listed = resolve1(font.descriptor.get("CharSet"))
    glyphs = {*names.values(), *(listed.decode("latin-1").split("/") if isinstance(listed, bytes) else ())}
    if glyphs & {"onequarter", "eth", "Thorn", "thorn"} and not glyphs & {"a", "e", "o"}:
        # Even the names are the letters'. But no real eth and thorn are as narrow as a pair of brackets.
        numbered = {code: _TEX_SYMBOLS[name] for code, name in names.items() if name in _TEX_SYMBOLS}
        if numbered or ("eth" in glyphs and widths.get("ð", 1) == widths.get("Þ") and widths["ð"] < 0.45):
            signs |= {code: _LETTERED[text] for code, text in stated.items() if text in _LETTERED} | numbered
    if signs:
        font.cid2unicode, font.unicode_map = stated | signs, None


def _differences(encoding: object) -> dict[int, str]:
    names, code = {}, 0
    for item in list_value(encoding.get("Differences", [])) if isinstance(encoding, dict) else []:
        if isinstance(item, int):
            code = item
        elif isinstance(item, PSLiteral):
            names[code] = str(item.name)
            code += 1
    return names


def _built_in_names(descriptor: Mapping[str, object]) -> dict[int, str]:
    if "FontFile3" in descriptor:
        return glyph_names(stream_value(descriptor["FontFile3"]).get_data())
    if "FontFile" in descriptor:
        header = stream_value(descriptor["FontFile"]).get_data().partition(b"eexec")[0]
        return {int(code): name.decode("latin-1") for code, name in _TYPE_1_NAME.findall(header)}
    return {}
