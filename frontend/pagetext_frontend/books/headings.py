"""A chapter's headings, for the table of contents."""

from typing import NamedTuple

from lxml.etree import _Element as Element

_MOST_HEADINGS, _LONGEST_LABEL = 500, 200
_LABEL = ".//text()[not(ancestor::rt or ancestor::rp)] | .//br | .//img/@alt"


class Entry(NamedTuple):
    label: str
    target: str
    children: list["Entry"]


def outline(content: Element) -> list[Entry]:
    """Gives each listed heading an id, which is its target. Of too many, the deepest levels are left out."""
    labels = {
        heading: label for heading in content.iter("h1", "h2", "h3", "h4", "h5", "h6") if (label := _label(heading))
    }
    for level in sorted({str(heading.tag) for heading in labels})[:0:-1]:
        if len(labels) > _MOST_HEADINGS:
            labels = {heading: label for heading, label in labels.items() if heading.tag != level}
    top: list[Entry] = []
    parents = [("", top)]
    for number, (heading, label) in enumerate(labels.items(), 1):
        heading.set("id", heading.get("id", f"heading-{number}"))
        while parents[-1][0] >= str(heading.tag):
            parents.pop()
        parents[-1][1].append(entry := Entry(label, f"#{heading.get('id')}", []))
        parents.append((str(heading.tag), entry.children))
    return top


def _label(heading: Element) -> str:
    label = " ".join("".join(part if isinstance(part, str) else " " for part in heading.xpath(_LABEL)).split())
    return label if len(label) <= _LONGEST_LABEL else label[:_LONGEST_LABEL] + "…"
