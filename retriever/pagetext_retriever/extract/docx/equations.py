"""An equation as one line of text, such as `x=(a+b)/2`."""

from html import escape

from pagetext_retriever.extract.docx.parts import local
from pagetext_retriever.extract.zipped import Element

_JOINTS = {"m": "; ", "mr": ", ", "eqArr": "; ", "oMathPara": " ", "func": " "}
_SHIFTS = {"sub": "sub", "sup": "sup", "deg": "sup", "lim": "sub"}


def equation_html(element: Element) -> str:
    name = local(element)
    if name == "t":
        return escape(element.text or "")
    if name.endswith("Pr") or name in ("del", "moveFrom"):
        return ""
    parts = [part for child in element if (part := equation_html(child))]
    content = _JOINTS.get(name, "").join(parts)
    match name:
        case "f":
            return "/".join(map(_grouped, parts))
        case "d":
            return (
                _sign(element, "begChr", "(")
                + _sign(element, "sepChr", "|").join(parts)
                + _sign(element, "endChr", ")")
            )
        case "rad":
            return f"{''.join(parts[:-1])}√{_grouped(''.join(parts[-1:]))}"
        case "nary":
            return f"{_sign(element, 'chr', '∫')}{''.join(parts[:-1])} {''.join(parts[-1:])}"
        case "acc" | "bar":
            return content + _sign(element, "chr", "\u0302" if name == "acc" else "\u0305")
    return f"<{_SHIFTS[name]}>{content}</{_SHIFTS[name]}>" if content and name in _SHIFTS else content


def _grouped(html: str) -> str:
    return html if html.isalnum() else f"({html})"


def _sign(element: Element, name: str, default: str) -> str:
    sign = element.find(f"{{*}}{local(element)}Pr/{{*}}{name}")
    return default if sign is None else escape("".join(sign.attrib.values()))
