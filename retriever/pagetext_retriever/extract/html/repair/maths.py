"""Leave each formula once: as MathML where the page has it, and otherwise as TeX."""

from pagetext_retriever.extract.html.repair.page import Page, become, drop

_RENDERINGS = ("mathjax_preview", "mathjax", "mathjax_display", "mathjax_chtml", "mathjax_svg", "mathjax_svg_display")


def keep_mathml(page: Page) -> None:
    """Renderers hide the MathML beside a drawing made of spans or an image."""
    for wrapper in [*page.classed("katex", "mwe-math-element", "mathjax"), *page.tagged("mjx-container")]:
        formula = next(wrapper.iter("math"), None)
        if formula is not None:
            become(wrapper, "span")
            formula.tail = None
            wrapper.append(formula)


def show_tex(page: Page) -> None:
    """MathJax 2 keeps the source in a script, after its own renderings."""
    for script in page.tagged("script"):
        kind, before = script.get("type", ""), script.getprevious()
        if kind.startswith("math/tex") and (before is None or next(before.iter("math"), None) is None):
            marks = r"\[{}\]" if "display" in kind else r"\({}\)"
            become(script, "span", marks.format((script.text or "").strip()))
            while before is not None and set(before.get("class", "").lower().split()) & set(_RENDERINGS):
                drop(before)
                before = before.getprevious()
