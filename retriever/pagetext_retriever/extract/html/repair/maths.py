"""Leave each formula once: as MathML where the page has it, and otherwise as TeX."""

import re

from lxml.html import HtmlElement

from pagetext_retriever.extract.html.parse import parse
from pagetext_retriever.extract.html.repair.page import Page, ancestors, become, holds, mark_part

_NUMBER = re.compile(r"[(\[][\w.-]{1,8}[)\]]|\W")
_RENDERING = re.compile(r"(?<!\S)(?:mathjax(?:_\w+)?|mjx-chtml)(?!\S)", re.IGNORECASE)
_SOURCES = ("data-tex", "data-latex", "data-formula", "data-math")
_TEX_CLASSES = ("math", "tex", "latex", "math-inline", "math-display", "math-block", "math-tex", "katex-eq", "equation")
_TEX = re.compile(r"\\[a-zA-Z]|[\w})][_^][\w{\\]")
_DELIMITER = re.compile(r"\$|(?<!\\)\\[(\[]")
_GLYPH = re.compile(r"[^\s\u200b\u2061-\u2064]")


def keep_mathml(page: Page) -> None:
    """Renderers hide the MathML beside a drawing made of spans or an image."""
    formulas = page.tagged("math")
    named = {*page.classed("katex", "mwe-math-element", "mathjax"), *page.tagged("mjx-container")} if formulas else ()
    for formula in formulas:
        sources = (note.text for note in formula.iter("annotation") if "tex" in note.get("encoding", "").lower())
        if tex := next(sources, None):
            formula.set("alttext", tex.strip())
        above = list(ancestors(formula, 4))
        if (wrapper := next((a for a in above if a in named), _beside_drawing(above))) is not None:
            become(wrapper, "span")
            formula.tail = None
            wrapper.append(formula)


def _beside_drawing(above: list[HtmlElement]) -> HtmlElement | None:
    if len(above) < 2 or above[0].tag != "span" or len(above[1]) != 2 or (above[1].text or above[0].tail or "").strip():
        return None
    return above[1] if above[1].tag == "span" and above[1][1].get("aria-hidden") == "true" else None


def unwrap_equation_tables(page: Page) -> None:
    """A table that only centres formulas, and numbers them."""
    for table in {a for formula in page.tagged("math") for a in ancestors(formula, 5) if a.tag == "table"}:
        rows = list(table.iter("tr"))
        words = (text.strip() for text in table.xpath(".//text()[not(ancestor::math)]"))
        if all(_NUMBER.fullmatch(text) for text in words if text) and not holds(table, "th"):
            for row in rows:
                for cell in row:
                    cell.tag, cell.tail = "span", " "
                row.tag = "p"
            table.tag = "div"
            mark_part(table)


def show_sources(page: Page) -> None:
    """MathJax 2 keeps the source in a script, after its own renderings."""
    for script in page.tagged("script"):
        kind, before, source = script.get("type", ""), script.getprevious(), script.text or ""
        if not kind.startswith("math/") or (before is not None and _is_rendering(before) and holds(before, "math")):
            continue
        if kind.startswith("math/tex"):
            _become_tex(script, source, display="display" in kind)
        elif (formula := parse(re.sub(r"(</?)\w+:", r"\1", source)).find(".//math")) is not None:
            become(script, "span")
            script.append(formula)
        else:
            continue
        while before is not None and _is_rendering(before):
            page.drop(before)
            before = None if (before.tail or "").strip() else before.getprevious()


def _is_rendering(element: HtmlElement) -> bool:
    return _RENDERING.search(element.get("class", "")) is not None


def delimit_tex(page: Page) -> None:
    """TeX in an attribute, or bare in an element that a script would typeset. KaTeX may have lost its MathML's tags."""
    for element in dict.fromkeys([*page.having(*_SOURCES), *page.classed(*_TEX_CLASSES, "katex")]):
        if holds(element, "math", "img", "pre") or any(a.tag in ("math", "pre", "code") for a in ancestors(element, 9)):
            continue
        names = " ".join(box.get("class", "") for box in (element, *ancestors(element, element.tag == "span")))
        stated = next(filter(None, map(element.get, _SOURCES)), "")
        bare = "" if len(element) else element.text or ""
        if "katex" in element.classes and not stated:
            tex = _flattened_source(page, element)
        elif stated and (
            _TEX.search(stated) or stated == bare or not element.text_content() or element.find_class("katex")
        ):
            tex = stated
        else:
            tex = bare if _TEX.search(bare) and not _DELIMITER.search(bare) else ""
        if tex.strip():
            is_box = element.tag in ("div", "p", "section")
            _become_tex(element, tex, display=is_box or bool(re.search(r"(?:katex|math)\W+(?:display|block)", names)))


def _flattened_source(page: Page, katex: HtmlElement) -> str:
    """What is left of the MathML has the drawing's characters, and then the TeX. Failing that, the drawing stays."""
    flat, drawing = katex.find_class("katex-mathml"), katex.find_class("katex-html")
    if not flat or not drawing:
        return ""
    text, drawn = flat[0].text_content(), _GLYPH.findall(drawing[0].text_content())
    glyphs = list(_GLYPH.finditer(text))[: len(drawn)]
    page.drop(flat[0])
    if drawn and sorted(glyph[0] for glyph in glyphs) == sorted(drawn):
        return text[glyphs[-1].end() :]
    *shown, last = re.split(r"\n\s*\n", text.strip())
    return last if shown and _TEX.search(last) else ""


def _become_tex(element: HtmlElement, tex: str, *, display: bool) -> None:
    tag = str(element.tag) if element.tag in ("div", "p", "section", "td", "li") else "span"
    marks = "{}" if _DELIMITER.match(tex.strip()) else r"\[{}\]" if display else r"\({}\)"
    become(element, tag, marks.format(tex.strip()), **{"id": element.get("id", "")} if element.get("id") else {})
