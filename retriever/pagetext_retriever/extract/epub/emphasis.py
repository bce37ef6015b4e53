"""Italics and bold that a book sets in its style sheets."""

import re

from lxml import etree
from lxml.html import HtmlElement
from w3lib.encoding import html_to_unicode

from pagetext_common.errors import PageError
from pagetext_retriever.extract.styles import Styles, for_media
from pagetext_retriever.extract.zips import Archive, member_at

_PROPERTIES = ("font-style", "font-weight", "font")
_IMPORT = re.compile(r"""@import\s*+(?:url\(\s*+)?["']?([^"');]{1,300})""", re.IGNORECASE)
_MOST_SHEETS, _MOST_SETS = 20, 50
_SAYS = {
    "em": ("font-style", re.compile(r"\b(?:italic|oblique)\b"), ("em", "i")),
    "strong": ("font-weight", re.compile(r"\bbold(?:er)?\b|(?<!\S)[6-9]00(?!\S)"), ("strong", "b")),
}
_RESETS = re.compile(r"normal|lighter|[1-5]00")
# Their look is the reader's to choose.
_LEFT_ALONE = frozenset("h1 h2 h3 h4 h5 h6 th pre code math svg head script style textarea".split())
_WHOLE = ("html", "body")


class Emphasis:
    """Chapters share their sheets, so each is read once."""

    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self._files: dict[str, str] = {}
        self._styles: dict[tuple[str, ...], Styles] = {}

    def mark(self, root: HtmlElement, chapter: str) -> None:
        sheets = tuple(self._sheets(root, chapter))
        if sheets not in self._styles and len(self._styles) < _MOST_SETS:
            self._styles[sheets] = Styles(sheets, _PROPERTIES)
        styles = self._styles.get(sheets) or Styles((), _PROPERTIES)
        # With each element: what it inherits, and what the tags around it give already.
        todo: list[tuple[HtmlElement, set[str], set[str]]] = [(root, set(), set())]
        while todo:
            element, inherited, given = todo.pop()
            own = {tag for tag, (_, _, spellings) in _SAYS.items() if element.tag in spellings}
            wanted = _wanted(styles.of(element), inherited) if element.tag not in _WHOLE else inherited
            todo += [(child, wanted, given | own) for child in element if child.tag not in _LEFT_ALONE]
            if tags := sorted(wanted - given - own):
                _wrap_words(element, tags)

    def _sheets(self, root: HtmlElement, chapter: str) -> list[str]:
        sheets = []
        for element in list(root.iter("link", "style"))[:_MOST_SHEETS]:
            if element.tag == "style":
                found = self._with_imports(element.text or "", chapter)
            elif element.get("rel", "").lower().strip() == "stylesheet":
                found = self._with_imports(self._file(name := member_at(element.get("href", ""), chapter)), name)
            else:
                continue
            sheets += [for_media(sheet, element.get("media")) for sheet in found]
        return sheets

    def _with_imports(self, sheet: str, name: str) -> list[str]:
        return [*(self._file(member_at(address, name)) for address in _IMPORT.findall(sheet)[:_MOST_SHEETS]), sheet]

    def _file(self, name: str) -> str:
        if name not in self._files and name in self._archive.members:
            try:
                self._files[name] = html_to_unicode(None, self._archive.read(name))[1]
            except PageError:  # The words are worth more than their style.
                self._files[name] = ""
        return self._files.get(name, "")


def _wanted(values: dict[str, str], inherited: set[str]) -> set[str]:
    wanted = set(inherited)
    for tag, (name, sets, _) in _SAYS.items() if values else ():
        if sets.search(value := values.get(name, values.get("font", "")).lower()):
            wanted.add(tag)
        elif _RESETS.fullmatch(value):
            wanted.discard(tag)
    return wanted


def _wrap_words(element: HtmlElement, tags: list[str]) -> None:
    """Only the element's own text, since a child may be a block, or set upright again."""

    def wrapped(text: str | None) -> HtmlElement:
        outer = inner = element.makeelement(tags[0])
        for tag in tags[1:]:
            inner = etree.SubElement(inner, tag)
        inner.text = text
        return outer

    for child in list(element):
        if (child.tail or "").strip():
            words, child.tail = wrapped(child.tail), None
            child.addnext(words)
    if (element.text or "").strip():
        element.insert(0, wrapped(element.text))
        element.text = None
