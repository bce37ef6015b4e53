"""An equation (OMML) as MathML."""

import re
from html import escape

from pagetext_retriever.extract.docx.parts import W, is_on, local, settings, within
from pagetext_retriever.extract.docx.symbols import symbol
from pagetext_retriever.extract.zipped import Element

_TOKEN = re.compile(r"(\d+(?:\.\d+)?)|([^\W\d_])|(\S)")
_UPRIGHT_TOKEN = re.compile(r"(\d+(?:\.\d+)?)|([^\W\d_]+)|(\S)")
_SHAPES = {
    "sSub": ("msub", "e", "sub"),
    "sSup": ("msup", "e", "sup"),
    "sSubSup": ("msubsup", "e", "sub", "sup"),
    "limLow": ("munder", "e", "lim"),
    "limUpp": ("mover", "e", "lim"),
    "borderBox": ("menclose", "e"),
}
"""Each one's tag in MathML, and its operands in order."""
_INTEGRALS = "∫∬∭∮∯∰∱∲∳"


def equation_html(element: Element) -> str:
    """An `oMathPara` holds displayed equations."""
    lines, display = (
        (within(element, "oMath"), ' display="block"') if local(element) == "oMathPara" else ([element], "")
    )
    return "<br>".join(f"<math{display}>{content}</math>" for line in lines if (content := _content(line)))


def _content(parent: Element) -> str:
    return "".join(map(_mathml, parent))


def _mathml(element: Element) -> str:
    if (name := local(element)).endswith("Pr") or name in ("del", "moveFrom"):
        return ""
    if name == "r":
        return _tokens(element)
    said = _properties(element, name + "Pr")

    def operand(name: str) -> str:
        return f"<mrow>{''.join(map(_content, element.iterchildren('{*}' + name)))}</mrow>"

    match name:
        case _ if name in _SHAPES:
            return _tagged(_SHAPES[name][0], *map(operand, _SHAPES[name][1:]))
        case "f" if said.get("type") == "lin":
            return _tagged("mrow", _bracketed(operand("num")), _sign("/"), _bracketed(operand("den")))
        case "f":
            bar = ' linethickness="0"' * (said.get("type") == "noBar")
            return f"<mfrac{bar}>{operand('num')}{operand('den')}</mfrac>"
        case "sPre":
            return _tagged("msubsup", "<mrow></mrow>", operand("sub"), operand("sup")) + operand("e")
        case "rad" if is_on(said.get("degHide")) or _lacks(element, "deg"):
            return _tagged("msqrt", operand("e"))
        case "rad":
            return _tagged("mroot", operand("e"), operand("deg"))
        case "nary":
            sign = said.get("chr") or "∫"
            ends = [end for end in ("sub", "sup") if not (is_on(said.get(end + "Hide")) or _lacks(element, end))]
            tag = "m" + "".join(ends)
            if said.get("limLoc", "subSup" if sign in _INTEGRALS else "undOvr") == "undOvr":
                tag = tag.replace("sub", "under").replace("sup", "over")
            return (_tagged(tag, _sign(sign), *map(operand, ends)) if ends else _sign(sign)) + operand("e")
        case "d":
            inner = _sign(said.get("sepChr", "|")).join(map(_content, within(element, "e")))
            return _tagged("mrow", _sign(said.get("begChr", "(")), inner, _sign(said.get("endChr", ")")))
        case "func":
            return f"{operand('fName')}<mtext>\u2009</mtext>{operand('e')}"
        case "acc":
            return f'<mover accent="true">{operand("e")}{_sign(said.get("chr") or "^")}</mover>'
        case "bar" | "groupChr":
            is_over = said.get("pos") == "top"
            sign = said.get("chr", "⏟") if name == "groupChr" else "‾" if is_over else "_"
            return _tagged("mover" if is_over else "munder", operand("e"), _sign(sign))
        case "m" | "eqArr":
            rows = [within(row, "e") for row in within(element, "mr")] or [iter([row]) for row in within(element, "e")]
            cells = ([_tagged("mtd", _content(cell)) for cell in row] for row in rows)
            return _tagged("mtable", *(_tagged("mtr", *row) for row in cells))
        case "phant" if not is_on(said.get("show", "")):
            return ""
    return _content(element)


def _tokens(run: Element) -> str:
    if is_on(settings(run, "rPr").get("vanish")):
        return ""
    text = "".join(
        symbol(part.get(W + "font", ""), part.get(W + "char", "")) if local(part) == "sym" else part.text or ""
        for part in within(run, "t", "sym")
    )
    if is_on((said := _properties(run, "rPr")).get("nor")) or run.tag == W + "r":
        return text and _tagged("mtext", escape(text.replace(" ", "\xa0")))
    if not is_on(said.get("lit")) and next(run.iterancestors("{*}eqArr"), None) is not None:
        text = text.replace("&", "").replace("#", "")  # They align the rows, and set off a row's number.
    is_name = next(run.iterancestors("{*}fName"), None) is not None and "sty" not in said and text[1:].isalpha()
    is_upright = said.get("sty") in ("p", "b") or is_name
    variant = said.get("scr", "roman").replace("roman", "") or {"b": "bold", "bi": "bold-italic"}.get(
        said.get("sty", "")
    )
    tokens = []
    for number, letters, sign in (_UPRIGHT_TOKEN if is_upright else _TOKEN).findall(text):
        style = variant or ("normal" if is_upright and len(letters) == 1 else "")
        start = f'<mi mathvariant="{escape(style)}">' if style else "<mi>"
        tokens.append(f"{start}{letters}</mi>" if letters else _tagged("mn", number) if number else _sign(sign))
    return "".join(tokens)


def _properties(element: Element, name: str) -> dict[str, str]:
    return {local(each): "".join(each.attrib.values()) for each in element.iterfind(f"{{*}}{name}/*")}


def _lacks(element: Element, name: str) -> bool:
    return element.find(f"{{*}}{name}//{{*}}r") is None


def _bracketed(operand: str) -> str:
    """Beside a slash, a sum needs brackets."""
    is_sum = re.search("<mo>[-+−±]</mo>", operand) and not operand.startswith("<mrow><mrow><mo>")
    return _tagged("mrow", _sign("("), operand, _sign(")")) if is_sum else operand


def _sign(text: str) -> str:
    return text and _tagged("mo", escape(text))


def _tagged(tag: str, *content: str) -> str:
    return f"<{tag}>{''.join(content)}</{tag}>"
