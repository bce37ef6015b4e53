"""RSS 0.9x, 1.0 and 2.0, and Atom."""

import re
from collections.abc import Iterator
from html import escape

from lxml import etree
from lxml.etree import _Element as Element

from pagetext_common.errors import Code, PageError
from pagetext_common.feed import Dialect, Feed, FeedEntry
from pagetext_common.urls import resolve
from pagetext_retriever.extract.feeds.own_content import of_xml_item
from pagetext_retriever.extract.feeds.parsed import Parsed, absolute, new_entry
from pagetext_retriever.extract.feeds.repair import well_formed

_BASE = "{http://www.w3.org/XML/1998/namespace}base"
_TEXTS = ("description", "summary", "content", "encoded", "body", "fullitem")
_DATES = ("pubdate", "published", "issued", "date", "updated", "modified")
_ADDRESS_ELEMENTS = {"link", "comments", "url", "uri", "icon", "logo", "commentrss"}
_RELATIVE = re.compile(r"""\b(?:href|src)=["']?+(?!\w+:|#)""", re.IGNORECASE)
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
    items = [item for item in root.iter() if _name(item) in ("item", "entry") and item.getparent() in (root, channel)]
    if dialect == "rdf" and channel is root and not items and not re.search("purl.org/rss/|netscape.com/rdf/", source):
        return None
    _make_absolute(root, url)
    for pointer in list(filter(_leads_back, channel)):
        channel.remove(pointer)
    entries = [
        new_entry(_link(item), map(_html, _named(item, *_TEXTS)), of_xml_item(item), _link(item) or url)
        for item in items
    ]
    dates = [next((date.text or "" for date in _named(item, *_DATES)), "") for item in items]
    site, prefix = _link(channel), (items[0].prefix if items else None)
    head, tail = _cut(root, items, entries, dialect)
    return Parsed(Feed(dialect, head, entries, tail, [], f"{prefix}:" if prefix else ""), dates, site)


def _name(element: Element) -> str:
    return str(element.tag).rpartition("}")[2].lower()


def _named(parent: Element, *names: str) -> Iterator[Element]:
    return (child for name in names for child in parent if _name(child) == name)


def _dialect(root: Element) -> Dialect:
    if _name(root) == "feed":
        return "atom03" if "purl.org" in str(root.tag) else "atom"
    return "rdf" if _name(root) == "rdf" else "rss"


def _make_absolute(root: Element, url: str) -> None:
    """Ids are left alone, so no `xml:base` is put above them."""
    todo = [(root, url)]
    while todo:
        element, base = todo.pop()
        if own := element.get(_BASE):
            element.set(_BASE, absolute(base, own))
            base = resolve(base, own) or base
        for name in ("href", "url", "src"):
            if address := element.get(name):
                element.set(name, absolute(base, address))
        if _name(element) in _ADDRESS_ELEMENTS and element.text and len(element.text.split()) == 1:
            element.text = absolute(base, element.text)
        if _name(element) in _TEXTS and _RELATIVE.search(_html(element)):
            element.set(_BASE, base)
        if _name(element) not in (*_TEXTS, "title") or element.get("url"):  # Media RSS has a `content` too.
            todo += ((child, base) for child in element)


def _leads_back(element: Element) -> bool:
    """A reader that followed it would get the short feed again."""
    if _name(element) == "link":
        return element.get("rel", "").strip().lower() in ("self", "hub")
    return _name(element) in ("cloud", "new-feed-url", "newlocation")


def _link(parent: Element) -> str | None:
    links = [link for link in _named(parent, "link") if link.get("rel", "").strip().lower() in ("", "alternate")]
    links.sort(key=lambda link: ("href" in link.attrib, "html" not in link.get("type", "html")))
    addresses = [link.get("href") or link.text for link in links]
    addresses += (guid.text for guid in _named(parent, "guid") if guid.get("isPermaLink", "").lower() != "false")
    addresses += (value for name, value in parent.items() if name.endswith("}about") and _name(parent) == "item")
    return next(filter(None, (resolve("about:blank", address) for address in addresses)), None)


def _html(element: Element) -> str:
    if len(element):
        return re.sub(r"<(/?)\w+:", r"<\1", etree.tostring(element, encoding="unicode", with_tail=False))
    is_plain = _name(element) in ("summary", "content") and "html" not in element.get("type", "")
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
