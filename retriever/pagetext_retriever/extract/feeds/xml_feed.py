"""RSS 0.9x, 1.0 and 2.0, and Atom."""

import re
from collections.abc import Iterator
from html import escape

from lxml import etree
from lxml.etree import _Element as Element

from pagetext_common.errors import Code, PageError
from pagetext_common.feed import Dialect, Feed, FeedEntry
from pagetext_common.urls import resolve
from pagetext_retriever.extract.feeds.addresses import leads_to_short_feed, local_name, make_absolute
from pagetext_retriever.extract.feeds.own_content import of_xml_item
from pagetext_retriever.extract.feeds.parsed import Parsed, new_entry
from pagetext_retriever.extract.feeds.repair import well_formed

_TEXTS = ("description", "summary", "content", "encoded", "body", "fullitem")
_DATES = ("pubdate", "published", "issued", "date", "updated", "modified")
# Comments are gone and CDATA is written as text, so nothing of the feed's own can look like this.
_CUT = "<?cut here?>"


def read_xml_feed(text: str, url: str) -> Parsed | None:
    if (source := well_formed(text, {"rss", "feed", "rdf", "channel"})) is None:
        return None
    try:
        root = etree.fromstring(source, etree.XMLParser(recover=True, huge_tree=True, resolve_entities=False))
    except etree.XMLSyntaxError:
        raise PageError(Code.UNREADABLE, "The feed's XML is damaged. Tell its publisher.") from None
    channel, dialect = next(_named(root, "channel"), root), _dialect(root)
    items = [
        item for item in root.iter() if local_name(item) in ("item", "entry") and item.getparent() in (root, channel)
    ]
    if dialect == "rdf" and channel is root and not items and not re.search("purl.org/rss/|netscape.com/rdf/", source):
        return None
    _drop_repeated_attributes(root)
    make_absolute(root, url)
    for parent in {root, channel}:
        for pointer in [child for child in parent if leads_to_short_feed(child, url)]:
            parent.remove(pointer)
    contents = list(map(of_xml_item, items))
    entries = [
        new_entry(_link(item), map(_html, _named(item, *_TEXTS)), own, _link(item) or url)
        for item, own in zip(items, contents, strict=True)
    ]
    dates = [next((date.text or "" for date in _named(item, *_DATES)), "") for item in items]
    site, prefix = _link(channel), (items[0].prefix if items else None)
    head, tail = _cut(root, items, entries, dialect)
    return Parsed(Feed(dialect, head, entries, tail, [], f"{prefix}:" if prefix else ""), dates, site, contents)


def _named(parent: Element, *names: str) -> Iterator[Element]:
    return (child for name in names for child in parent if local_name(child) == name)


def _dialect(root: Element) -> Dialect:
    if local_name(root) == "feed":
        return "atom03" if "purl.org" in str(root.tag) else "atom"
    return "rdf" if local_name(root) == "rdf" else "rss"


def _drop_repeated_attributes(root: Element) -> None:
    """Two prefixes for one namespace can name the same attribute twice."""
    for element in root.iter():
        if len(element.attrib) > 1 and len(unique := dict(element.items())) < len(element.attrib):
            element.attrib.clear()
            element.attrib.update(unique)


def _link(parent: Element) -> str | None:
    links = [link for link in _named(parent, "link") if link.get("rel", "").strip().lower() in ("", "alternate")]
    links.sort(key=lambda link: ("href" in link.attrib, "html" not in link.get("type", "html")))
    addresses = [link.get("href") or link.text for link in links]
    addresses += (guid.text for guid in _named(parent, "guid") if guid.get("isPermaLink", "").lower() != "false")
    addresses += (value for name, value in parent.items() if name.endswith("}about") and local_name(parent) == "item")
    return next(filter(None, (resolve("about:blank", address) for address in addresses)), None)


def _html(element: Element) -> str:
    if len(element):
        return re.sub(r"<(/?)\w+:", r"<\1", etree.tostring(element, encoding="unicode", with_tail=False))
    is_plain = local_name(element) in ("summary", "content") and "html" not in element.get("type", "")
    return escape(element.text or "") if is_plain else element.text or ""


def _cut(root: Element, items: list[Element], entries: list[FeedEntry], dialect: Dialect) -> tuple[str, str]:
    """Fills in each entry's pieces of the feed's text, and gives what is before and after them all."""
    for item in items:
        if dialect in ("atom", "atom03"):
            contents = [each for each in _named(item, "content") if each.prefix == item.prefix]
        else:
            contents = list(_named(item, "encoded"))
        item.extend([_mark(), *contents, _mark()])
        item.addprevious(_mark())
        (after := _mark()).tail, item.tail = item.tail, None
        item.addnext(after)
    *pieces, tail = etree.tostring(root, encoding="unicode").split(_CUT)
    for number, entry in enumerate(entries):
        entry.before, entry.start, entry.content, entry.end = pieces[4 * number : 4 * number + 4]
    return '<?xml version="1.0" encoding="utf-8"?>\n', tail


def _mark() -> Element:
    return etree.ProcessingInstruction("cut", "here")
