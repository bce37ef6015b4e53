"""What a paragraph's or a run's style means."""

import re
from dataclasses import dataclass, field

from pagetext_retriever.extract.docx.parts import W, is_on, number, settings
from pagetext_retriever.extract.zipped import Element

_HEADING = re.compile(r"heading ?([1-9]?)")
_TAGS = {
    "title": "title",
    **dict.fromkeys(("quote", "intense quote", "block text", "quotations"), "blockquote"),
    **dict.fromkeys(("source code", "code", "html preformatted", "preformatted text"), "pre"),
}
_EMPHASIS = {"b": "strong", "i": "em", "strike": "s", "dstrike": "s", "code": "code"}
_SHIFTS = {"superscript": "sup", "subscript": "sub"}
_NAMED_RUNS = {"strong": "b", "emphasis": "i", "verbatim char": "code", "html code": "code"}
_DEEPEST = 20


@dataclass(frozen=True, slots=True)
class _Style:
    tag: str = "p"
    paragraph: dict[str, str] = field(default_factory=dict)
    run: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class RunStyle:
    tags: tuple[str, ...] = ()
    """Of its emphasis, without the paragraph's: a heading is not bold text."""
    properties: dict[str, str] = field(default_factory=dict)
    is_hidden: bool = False


class Styles:
    def __init__(self, root: Element) -> None:
        self._elements = {style.get(W + "styleId", ""): style for style in root.iterchildren(W + "style")}
        self._styles = {"": _Style()}
        usual = (key for key, each in self._elements.items() if is_on(each.get(W + "default")))
        self._usual = next((key for key in usual if self._elements[key].get(W + "type") == "paragraph"), "")
        language = root.find(f"{W}docDefaults//{W}lang")
        self.language = "" if language is None else language.get(W + "val", "")

    def of_paragraph(self, paragraph: Element) -> tuple[str, dict[str, str]]:
        """Its tag, or `title`, and its properties with those that it inherits."""
        own = settings(paragraph, "pPr")
        style = self._style(own.get("pStyle", self._usual))
        return _outlined(own, style.tag), style.paragraph | own

    def for_runs(self, paragraph: Element) -> dict[str, str]:
        """The properties that its style gives to its runs."""
        return self._style(settings(paragraph, "pPr").get("pStyle", self._usual)).run

    def of_run(self, run: Element, inherited: dict[str, str]) -> RunStyle:
        """`run` may be a paragraph's `pPr`, for its mark."""
        own = run_settings(run)
        named = self._style(own.get("rStyle", "")).run
        said = named | own
        # Set by both styles, it is off again.
        by_style = is_on(inherited.get("vanish")) != is_on(named.get("vanish"))
        tags = [tag for name, tag in _EMPHASIS.items() if is_on(said.get(name))]
        # A link's style underlines it, so only the run's own setting counts.
        tags += ["u"] * is_on(own.get("u") or None)
        tags += [_SHIFTS[said["vertAlign"]]] if said.get("vertAlign") in _SHIFTS else []
        return RunStyle(tuple(tags), inherited | said, is_on(own["vanish"]) if "vanish" in own else by_style)

    def list_of(self, style: str) -> str:
        return self._style(style).paragraph.get("numId", "")

    def _style(self, key: str, depth: int = 0) -> _Style:
        if key not in self._styles:
            element = self._elements.get(key)
            name, base, paragraph, run = key.lower(), _Style(), {}, {}
            if element is not None and depth < _DEEPEST:
                said = {child.tag: child.get(W + "val", "") for child in element}
                name, base = said.get(W + "name", key).lower(), self._style(said.get(W + "basedOn", ""), depth + 1)
                paragraph, run = settings(element, "pPr"), run_settings(element)
                if "numId" in paragraph:
                    paragraph["numberedBy"] = key  # A list's level names this style, not those based on it.
            # Subtitles and the like are often based on the title.
            tag = _TAGS.get(name) or _outlined(paragraph, "p" if base.tag == "title" else base.tag)
            if heading := _HEADING.fullmatch(name):
                tag = f"h{min(number(heading[1], 1), 6)}"
            named = {_NAMED_RUNS[name]: ""} if name in _NAMED_RUNS else {}
            self._styles[key] = _Style(tag, base.paragraph | paragraph, base.run | named | run)
        return self._styles[key]


def run_settings(element: Element) -> dict[str, str]:
    """With its fonts by their uses, such as `ascii`. A theme's font wins over a named one."""
    said = settings(element, "rPr")
    if "rFonts" in said and (fonts := element.find(f"{W}rPr/{W}rFonts")) is not None:
        for use, font in sorted(fonts.items()):
            said[use.removeprefix(W).removesuffix("Theme").removesuffix("theme")] = font
    return said


def _outlined(properties: dict[str, str], inherited: str) -> str:
    """Outline levels count from 0, and 9 is body text."""
    if "outlineLvl" not in properties or inherited in _TAGS.values():
        return inherited
    return f"h{min(level + 1, 6)}" if (level := number(properties["outlineLvl"], 9)) < 9 else "p"
