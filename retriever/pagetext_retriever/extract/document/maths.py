"""MathML as TeX for Markdown, and as one line for plain text."""

import re
import unicodedata
from itertools import pairwise

from pagetext_retriever.extract.document.tree import Node, Nodes, unescape


def _commands(pairs: str) -> dict[str, str]:
    return {pair[0]: f"\\{pair[1:]} " for pair in pairs.split()}


_LARGE = _commands("∑sum ∏prod ∐coprod ∫int ∬iint ∭iiint ∮oint ⋃bigcup ⋂bigcap ⋁bigvee ⋀bigwedge ⨁bigoplus ⨂bigotimes")
_SIGNS = _LARGE | _commands(
    "αalpha βbeta γgamma δdelta ϵepsilon εvarepsilon ζzeta ηeta θtheta ιiota κkappa λlambda μmu νnu ξxi πpi ρrho "
    "σsigma τtau υupsilon ϕphi φvarphi χchi ψpsi ωomega ΓGamma ΔDelta ∆Delta ΘTheta ΛLambda ΞXi ΠPi ΣSigma ΦPhi ΨPsi "
    "ΩOmega ±pm ∓mp ×times ÷div ⋅cdot ·cdot ≤le ≥ge ≠ne ≈approx ≡equiv ∼sim ~sim ∝propto ∞infty ∂partial ∇nabla "
    "∈in ∉notin ⊂subset ⊆subseteq ∪cup ∩cap ∅emptyset ∀forall ∃exists →to ←leftarrow ⇒Rightarrow ⇔Leftrightarrow "
    "…ldots ⋯cdots ⋮vdots ⋱ddots ⟨langle ⟩rangle 〈langle 〉rangle ⌊lfloor ⌋rfloor ⌈lceil ⌉rceil ‖Vert \\backslash"
)
_RESERVED = {sign: "\\" + sign for sign in "{}$%&#_"}
_IN_MATHS = str.maketrans(
    _SIGNS | _RESERVED | dict.fromkeys("\u2061\u2062\u2063\u2064", "") | {"−": "-", "′": "'", "^": r"\hat{}"}
)
_IN_TEXT = str.maketrans(_RESERVED | {"\\": r"\textbackslash ", "^": r"\^{}", "~": r"\~{}", "\xa0": " "})
_OVER = _commands(
    "^hat ˆhat \u0302hat ~tilde ˜tilde \u0303tilde ¯bar \u0304bar \u0305bar ‾overline ˙dot \u0307dot ¨ddot \u0308ddot "
    "\u20dbdddot \u0301acute \u0300grave \u0306breve ˇcheck \u030ccheck →vec \u20d7vec \u20d6overleftarrow ⏞overbrace"
)
_UNDER = _commands("_underline \u0332underline ⏟underbrace")
_FONTS = {"normal": "mathrm", "bold": "mathbf", "bold-italic": "boldsymbol", "double-struck": "mathbb"}
_FONTS |= {"script": "mathcal", "fraktur": "mathfrak", "sans-serif": "mathsf", "monospace": "mathtt"}
_FUNCTIONS = set(
    "sin cos tan cot sec csc arcsin arccos arctan sinh cosh tanh coth exp log ln lg lim liminf limsup max min sup inf "
    "det dim gcd arg deg ker Pr".split()
)
_SCRIPTS = {"msub": "_", "msup": "^", "msubsup": "_^", "munder": "_", "mover": "^", "munderover": "_^"}
_OPENING, _CLOSING = frozenset("([{|‖⟨〈⌊⌈"), frozenset(")]}|‖⟩〉⌋⌉")
_ATOM = re.compile(r"[^\\]|\d+|\\[a-zA-Z]+ ?|\\[a-z]+\{[^{}]*\}|[(\[][^()\[\]]*[)\]]")
_NO_BAR = re.compile(r"0+(?:\.0+)?[a-z%]*")
_OPEN_ENDED = {"mfrac", "msubsup", "munder", "munderover"}
LAID_OUT = frozenset("math mrow mtd mfrac msqrt mroot msup msubsup munder munderover mtable mtr".split())
"""Those whose text alone says something else: ½ is not 12."""


def to_tex(node: Node | str) -> str:
    if isinstance(node, str):
        return unescape(node).strip().translate(_IN_MATHS)
    if node.tag in ("mi", "mtext", "ms") or (node.tag == "mo" and _text(node) in _FUNCTIONS):
        return _word(node)
    parts = _parts(node)
    if node.tag == "mrow" and (fenced := _fenced(parts)):
        return fenced
    tex = [to_tex(part) for part in parts]
    match node.tag, tex:
        case "mfrac", [above, below]:
            return rf"{{{above} \atop {below}}}" if _has_no_bar(node) else rf"\frac{{{above}}}{{{below}}}"
        case "msqrt", _:
            return rf"\sqrt{{{''.join(tex)}}}"
        case "mroot", [base, degree]:
            return rf"\sqrt[{degree}]{{{base}}}"
        case tag, [base, *scripts] if scripts and len(scripts) == len(_SCRIPTS.get(tag, "")):
            return _scripted(tag, base, scripts, _text(parts[1]))
        case "mmultiscripts", [base, *scripts]:
            at = next((at for at, part in enumerate(parts[1:]) if _tag(part) == "mprescripts"), len(scripts))
            return f"{_pairs(scripts[at + 1 :])}{{{base}}}{_pairs(scripts[:at]).removeprefix('{}')}"
        case "mtable", _:
            return r"\begin{matrix}" + r" \\ ".join(tex) + r"\end{matrix}"
        case "mtr", _:
            return " & ".join(tex)
        case "mspace", _:
            return r"\,"
        case "mphantom", _:
            return ""
    return "".join(tex)


def in_line(node: Node) -> Nodes:
    """What stands for one of `LAID_OUT` in plain text, such as `(a+b)/2`."""
    match node.tag, (parts := _parts(node)):
        case "mfrac", [above, below]:
            return [above, "; ", below] if _has_no_bar(node) else [*_grouped([above]), "/", *_grouped([below])]
        case "msqrt", _:
            return ["√", *_grouped(parts)]
        case "mroot", [base, degree]:
            return ["(", base, ")^(1/", *_grouped([degree]), ")"]
        case "msup", [base, power] if _text(power).isdecimal() or not any(map(str.isalnum, _text(power))):
            return [base, Node("sup", "", [power])]
        case tag, [base, *scripts] if scripts and len(scripts) == len(_SCRIPTS.get(tag, "")):
            marked = zip(_SCRIPTS[tag], scripts, strict=True)
            return [base, *(each for mark, script in marked if _text(script) for each in (mark, *_grouped([script])))]
        case "mtable" | "mtr", _:
            return [each for part in parts for each in ("; " if node.tag == "mtable" else " ", part)][1:]
    line: Nodes = []
    for before, part in pairwise(["", *node.children]):
        # 1 and ½ are not 11/2.
        tags = {_tag(before), _tag(part)}
        line += [" ", part] if tags & _OPEN_ENDED and not tags & {"", "mo"} else [part]
    return line


def _word(node: Node) -> str:
    if node.tag in ("mtext", "ms"):
        return rf"\text{{{node.text().translate(_IN_TEXT)}}}" if _text(node) else r"\," * bool(node.text())
    # Word's italic letters may be Unicode's mathematical ones.
    text = "".join(
        unicodedata.normalize("NFKC", each) if "MATHEMATICAL ITALIC" in unicodedata.name(each, "") else each
        for each in _text(node)
    )
    if text in _FUNCTIONS:
        return f"\\{text} "
    font = _FONTS.get(node.get("mathvariant") or "normal" * (len(text) > 1))
    return rf"\{font}{{{text.translate(_IN_MATHS)}}}" if font and text.isascii() else text.translate(_IN_MATHS)


def _fenced(parts: Nodes) -> str:
    """Brackets that must grow with what they hold. Empty for any other row."""
    signs = [_text(part) if _tag(part) == "mo" else "" for part in parts]
    if len(parts) < 2 or signs[0] not in _OPENING:
        return ""
    end = signs[-1] if signs[-1] in _CLOSING else ""
    inner = Node("", "", parts[1 : -1 if end else None])
    if (_OPENING | _CLOSING).intersection(signs[1:-1]) or not next(inner.nodes("mfrac", "mtable"), None):
        return ""
    only = inner.children[0] if len(inner.children) == 1 else ""
    if signs[0] + end == "()" and isinstance(only, Node) and _has_no_bar(only) and len(_parts(only)) == 2:
        return r"\binom" + "".join(f"{{{to_tex(part)}}}" for part in _parts(only))
    return rf"\left{signs[0].translate(_IN_MATHS)}{to_tex(inner)}\right{end.translate(_IN_MATHS) or '.'}"


def _scripted(tag: str, base: str, scripts: list[str], sign: str) -> str:
    if accent := {"mover": _OVER, "munder": _UNDER}.get(tag, {}).get(sign):
        return f"{accent.strip()}{{{base}}}"
    takes_limits = base in _LARGE.values() or base.strip("\\ ") in _FUNCTIONS
    if tag.startswith(("munder", "mover")) and not takes_limits:
        for mark, script in zip(_SCRIPTS[tag], scripts, strict=True):
            base = rf"\{'under' if mark == '_' else 'over'}set{{{script}}}{{{base}}}"
        return base
    base = base.rstrip() if _ATOM.fullmatch(base) else f"{{{base}}}"
    return base + "".join(f"{mark}{{{script.rstrip()}}}" for mark, script in zip(_SCRIPTS[tag], scripts, strict=True))


def _pairs(scripts: list[str]) -> str:
    return "".join(f"{{}}_{{{low}}}^{{{high}}}" for low, high in zip(scripts[::2], scripts[1::2], strict=False))


def _grouped(parts: Nodes) -> Nodes:
    row = Node("", "", parts)
    is_one = _text(row).isalnum() and len(list(row.nodes("mi", "mn"))) < 2
    return parts if is_one else ["(", *parts, ")"]


def _has_no_bar(node: Node) -> bool:
    return node.tag == "mfrac" and bool(_NO_BAR.fullmatch(node.get("linethickness")))


def _parts(node: Node) -> Nodes:
    return [child for child in node.children if isinstance(child, Node) or child.strip()]


def _tag(node: Node | str) -> str:
    return "" if isinstance(node, str) else node.tag


def _text(node: Node | str) -> str:
    return (unescape(node) if isinstance(node, str) else node.text()).strip()
