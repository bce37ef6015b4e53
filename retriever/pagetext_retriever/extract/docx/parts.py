"""The parts of a Word file, and the ways to read their XML."""

import posixpath
from collections.abc import Iterator
from functools import cached_property

from lxml import etree

from pagetext_retriever.extract.zipped import Element, parse_xml, text_of
from pagetext_retriever.extract.zips import Archive, member_at

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
R = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}"

_STRICT = {b"wordprocessingml/main": W, b"officeDocument/relationships": R}
_DELETED = (W + "del", W + "moveFrom")


class WordPart:
    def __init__(self, archive: Archive, name: str) -> None:
        self.archive, self.name = archive, name

    @property
    def exists(self) -> bool:
        return self.name in self.archive.members

    def read(self) -> Element:
        """With Strict's namespaces made the usual ones, and one form of whatever is given in several."""
        source = self.archive.read(self.name)
        for strict, usual in _STRICT.items():
            source = source.replace(b'"http://purl.oclc.org/ooxml/%b"' % strict, b'"%b"' % usual[1:-1].encode())
        root = parse_xml(source)
        for forms in list(root.iter("{*}AlternateContent")):
            # One form is often a mere picture of what another says in words.
            forms[:] = [form for form in forms if form.find(".//{*}t") is not None][:1] or forms[:1]
        return root

    def optional(self) -> Element:
        return self.read() if self.exists else etree.Element("missing")

    def fields(self) -> dict[str, str]:
        return {local(field): text_of(field) for field in self.optional()}

    def related(self, kind: str, usual: str = "") -> "WordPart":
        found = (self.inside(key) for key, link in self._links.items() if link.get("Type", "").endswith("/" + kind))
        return next((part for part in found if part.exists), WordPart(self.archive, usual or f"word/{kind}.xml"))

    def target(self, key: str | None) -> str:
        return self._links[key].get("Target", "").strip() if key in self._links else ""

    def inside(self, key: str | None) -> "WordPart":
        is_inside = key in self._links and self._links[key].get("TargetMode") != "External"
        return WordPart(self.archive, member_at(self.target(key), self.name) if is_inside else "")

    @cached_property
    def _links(self) -> dict[str | None, Element]:
        folder, file = posixpath.split(self.name)
        links = WordPart(self.archive, posixpath.join(folder, "_rels", f"{file}.rels")).optional()
        return {link.get("Id", ""): link for link in links}


def local(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def settings(element: Element, tag: str) -> dict[str, str]:
    """The values in an element's child of properties, such as `pPr`, by name. Those of a list item count too."""
    found: dict[str, str] = {}
    for properties in element.iterchildren(W + tag):
        for setting in properties:
            found[name := local(setting)] = setting.get(W + "val", "")
            if name == "numPr":
                found |= settings(properties, name)
    return found


def is_on(value: str | None) -> bool:
    return value not in (None, "0", "false", "off", "none")


def number(value: str | None, default: int = 0) -> int:
    return int(value) if value and value.isdecimal() and len(value) < 10 else default


def within(parent: Element, *names: str) -> Iterator[Element]:
    """The nearest descendants of these names, through wrappers such as content controls, but not deletions."""
    for child in parent:
        if local(child) in names:
            yield child
        elif child.tag not in _DELETED:
            yield from within(child, *names)
