"""Leave each formula once: as MathML where the page has it, and otherwise as TeX."""

import re

from lxml.html import HtmlElement

from pagetext_retriever.extract.html.repair.page import Page, ancestors, become, mark_part

_NUMBER = re.compile(r"[(\[][\w.-]{1,8}[)\]]|\W")
_RENDERINGS = ("mathjax_preview", "mathjax", "mathjax_display", "mathjax_chtml", "mathjax_svg", "mathjax_svg_display")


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
        if all(_NUMBER.fullmatch(text) for text in words if text) and next(table.iter("th"), None) is None:
            for row in rows:
                for cell in row:
                    cell.tag, cell.tail = "span", " "
                row.tag = "p"
            table.tag = "div"
            mark_part(table)


def show_tex(page: Page) -> None:
    """MathJax 2 keeps the source in a script, after its own renderings."""
    for script in page.tagged("script"):
        kind, before = script.get("type", ""), script.getprevious()
        if kind.startswith("math/tex") and (before is None or next(before.iter("math"), None) is None):
            marks = r"\[{}\]" if "display" in kind else r"\({}\)"
            become(script, "span", marks.format((script.text or "").strip()))
            while before is not None and set(before.get("class", "").lower().split()) & set(_RENDERINGS):
                page.drop(before)
                before = before.getprevious()
