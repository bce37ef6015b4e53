"""What identifies an entry across copies of its feed. It is read from the stored text, which every release has."""

import json
from typing import NamedTuple

from lxml import etree
from lxml.etree import _Element as Element

from pagetext_common.feed import Feed


class Identity(NamedTuple):
    id: str
    link: str
    title: str
    text: str
    updated: str

    def keys(self, shared_links: set[str], is_converted: bool) -> list[tuple[str, ...]]:
        """Two entries are the same if they have a key in common: the id, else the link, else the content."""
        by_content: tuple[str, ...] = ("content", self.link, self.title, self.text)
        by_link = ("link", self.link) if self.link and self.link not in shared_links else by_content
        if not self.id:
            return [by_link]
        return [("id", self.id), by_link] if is_converted else [("id", self.id)]


def identities(feed: Feed) -> list[Identity]:
    if feed.dialect == "json":
        return [_of_json(entry.start) for entry in feed.entries]
    return list(map(_of_xml, entry_elements(feed)))


def entry_elements(feed: Feed) -> list[Element]:
    marked = "".join(f"{each.before}<?entry ?>{each.start}{each.content}{each.end}" for each in feed.entries)
    marks = parse(feed.head + marked + feed.tail).iter(etree.PI)
    return [element for mark in marks if (element := mark.getnext()) is not None]


def parse(xml: str) -> Element:
    return etree.fromstring(xml.encode(), etree.XMLParser(recover=True, huge_tree=True, resolve_entities=False))


def _of_xml(item: Element) -> Identity:
    values = {name.rpartition("}")[2]: value for name, value in item.items()}
    # Of two elements with one name, the dialect's own wins over an extension's, and then the first wins.
    for child in sorted(item, key=lambda child: child.prefix != item.prefix)[::-1]:
        name = str(child.tag).rpartition("}")[2].lower()
        if child.get("rel", "alternate") == "alternate" and (name != "id" or child.prefix == item.prefix):
            values[name] = child.get("href") or "".join(map(str, child.itertext()))
    names = (
        "guid id about",
        "link about",
        "title",
        "description summary content encoded",
        "updated modified date pubdate",
    )
    return _from_fields(values, names)


def _of_json(source: str) -> Identity:
    item = json.loads(source)
    names = ("id", "url external_url", "title", "summary content_text content_html", "date_modified")
    return _from_fields(item if isinstance(item, dict) else {"summary": source}, names)


def _from_fields(values: dict[str, str], names: tuple[str, ...]) -> Identity:
    """`names` has, for each field, the names that it may go by."""
    found = ([values[name] for name in each.split() if values.get(name) not in (None, "")] for each in names)
    return Identity(*(str(each[0]).strip() if each else "" for each in found))
