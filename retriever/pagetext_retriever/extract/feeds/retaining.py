"""Moves entries from a feed's previous copy into the new one, whose namespaces or dialect may differ."""

import io
import json
import re
import time
from calendar import timegm
from dataclasses import replace
from email.utils import formatdate
from html import escape
from typing import Any, NamedTuple

import feedparser

from pagetext_common.feed import Dialect, Feed, FeedEntry
from pagetext_retriever.extract.feeds.identities import entry_elements, identities, parse
from pagetext_retriever.extract.feeds.json_feed import _text, read_json_feed
from pagetext_retriever.extract.feeds.xml_feed import read_xml_feed

_CHANNEL_END = re.compile(r"</(?:[^\s<>:]+:)?channel>", re.IGNORECASE)
_ATOM = '<id>{id}</id><title>{title}</title><link href="{link}"/><author><name>{author}</name></author>'
_ATOM_ENCLOSURE = '<link rel="enclosure" href="{url}" type="{type}"/>'
_RSS = "<title>{title}</title><link>{link}</link><description>{html}</description><dc:creator>{author}</dc:creator>"
_RSS_ENCLOSURE = '<enclosure url="{url}" type="{type}" length="0"/>'
_DC = 'xmlns:dc="http://purl.org/dc/elements/1.1/"'
# For each dialect: a feed of one entry, and an enclosure.
_TEMPLATES: dict[Dialect, tuple[str, str]] = {
    "rss": (
        f'<rss version="2.0" {_DC}><channel><item><guid isPermaLink="false">{{id}}</guid>{_RSS}'
        "<pubDate>{rfc822}</pubDate>{enclosures}</item></channel></rss>",
        _RSS_ENCLOSURE,
    ),
    "rdf": (
        f'<rdf:RDF xmlns="http://purl.org/rss/1.0/" xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" {_DC}>'
        f'<channel/><item rdf:about="{{id}}">{_RSS}<dc:date>{{iso}}</dc:date>{{enclosures}}</item></rdf:RDF>',
        _RSS_ENCLOSURE,
    ),
    "atom": (
        f'<feed xmlns="http://www.w3.org/2005/Atom"><entry>{_ATOM}<updated>{{iso}}</updated>{{enclosures}}'
        '<content type="html">{html}</content></entry></feed>',
        _ATOM_ENCLOSURE,
    ),
    "atom03": (
        f'<feed xmlns="http://purl.org/atom/ns#"><entry>{_ATOM}<modified>{{iso}}</modified>{{enclosures}}'
        '<content type="text/html" mode="escaped">{html}</content></entry></feed>',
        _ATOM_ENCLOSURE,
    ),
}


class _Portable(NamedTuple):
    """The parts of an entry that every dialect can hold, beside its id, link and title."""

    html: str
    author: str
    date: float
    enclosures: list[tuple[str, str]]


def size_of(feed: Feed) -> int:
    pieces = (piece for each in feed.entries for piece in (each.before, each.start, each.content, each.end))
    return len("".join([feed.head, *pieces, feed.tail]).encode())


def append_entries(feed: Feed, previous: Feed, places: list[int], url: str) -> None:
    if not places:
        return
    if previous.dialect != feed.dialect:
        sources = [(_converted(previous, place, feed.dialect, url), [0]) for place in places]
    else:
        sources = [(previous, places)]
    if feed.dialect == "json":
        moved = [replace(source.entries[place]) for source, chosen in sources for place in chosen]
    else:
        opening = "" if feed.entries else _split_tail(feed)
        in_scope = _namespaces_at_end(feed, opening)
        moved = [entry for source, chosen in sources for entry in _self_contained(source, chosen, in_scope)]
        moved[0].before = opening
    for entry, place in zip(moved, places, strict=True):
        old = previous.entries[place]
        entry.link, entry.first_seen, entry.best_rank, entry.is_retained = old.link, old.first_seen, old.best_rank, True
    feed.entries += moved


def _split_tail(feed: Feed) -> str:
    """An empty feed is all `tail`. This cuts off and returns the part before where entries belong."""
    feed.tail = re.sub(r"<((?:[^\s<>:]+:)?(?:channel|feed|rss|RDF))(\s[^<>]*)?/>", r"<\1\2></\1>", feed.tail)
    channel_end = _CHANNEL_END.search(feed.tail) if feed.dialect == "rss" else None
    cut = channel_end.start() if channel_end else feed.tail.rindex("</")
    opening, feed.tail = feed.tail[:cut], feed.tail[cut:]
    if feed.dialect in ("atom", "atom03") and (prefix := parse(opening + feed.tail).prefix):
        feed.prefix = f"{prefix}:"
    return opening


def _namespaces_at_end(feed: Feed, opening: str) -> dict[str | None, str]:
    return dict(entry_elements(replace(feed, entries=[*feed.entries, FeedEntry(opening, "<probe/>")]))[-1].nsmap)


def _self_contained(source: Feed, places: list[int], in_scope: dict[str | None, str]) -> list[FeedEntry]:
    """Each entry declares the namespaces that it inherited, unless its new parent declares the same."""
    elements, entries = entry_elements(source), []
    for place in places:
        entry, element = source.entries[place], elements[place]
        inherited = element.nsmap if element.prefix else {None: ""} | element.nsmap
        tag, _, rest = entry.start.partition(">")
        for prefix, name in inherited.items():
            attribute = f"xmlns:{prefix}" if prefix else "xmlns"
            if in_scope.get(prefix, "") != name and f' {attribute}="' not in tag:
                tag += f' {attribute}="{escape(name)}"'
        entries.append(replace(entry, before="", start=f"{tag}>{rest}"))
    return entries


def _converted(previous: Feed, place: int, dialect: Dialect, url: str) -> Feed:
    """A feed in `dialect` with only this entry."""
    entry = previous.entries[place]
    opening = "".join(each.before for each in previous.entries[: place + 1])
    closing = "".join(each.before for each in previous.entries[place + 1 :]) + previous.tail
    alone = replace(previous, entries=[replace(entry, before=opening)], tail=closing)
    [identity], parts = identities(alone), _from_json(entry) if previous.dialect == "json" else _from_xml(alone)
    own_id = identity.id or identity.link or identity.title
    iso = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(parts.date))
    if dialect == "json":
        item = {"id": own_id, "url": identity.link, "title": identity.title, "content_html": parts.html}
        attachments = [{"url": address, "mime_type": kind} for address, kind in parts.enclosures]
        more = {"date_published": iso, "authors": [{"name": parts.author}], "attachments": attachments}
        parsed = read_json_feed(json.dumps({"version": "https://jsonfeed.org/", "items": [item | more]}), url)
    else:
        template, enclosure = _TEMPLATES[dialect]
        texts = dict(id=own_id, link=identity.link, title=identity.title, html=parts.html, author=parts.author)  # noqa: C408
        xml = template.format(
            **{name: escape(text) for name, text in texts.items()},
            iso=iso,
            rfc822=formatdate(parts.date, usegmt=True),
            enclosures="".join(enclosure.format(url=escape(at), type=escape(kind)) for at, kind in parts.enclosures),
        )
        parsed = read_xml_feed(xml, url)
    assert parsed
    return parsed.feed


def _from_xml(alone: Feed) -> _Portable:
    [entry] = alone.entries
    xml = f"{alone.head}{entry.before}{entry.start}{entry.content}{entry.end}{alone.tail}"
    item: Any = next(iter(feedparser.parse(io.BytesIO(xml.encode()), sanitize_html=False).entries), {})
    body = next(iter(item.get("content", [])), None) or item.get("summary_detail") or {}
    html = escape(body.get("value", "")) if body.get("type") == "text/plain" else body.get("value", "")
    date = item.get("published_parsed") or dict(item).get("updated_parsed")
    enclosures = [(each.get("href", ""), each.get("type", "")) for each in item.get("enclosures", [])]
    return _Portable(html, item.get("author", ""), timegm(date) if date else entry.first_seen, enclosures)


def _from_json(entry: FeedEntry) -> _Portable:
    item = json.loads(entry.start)
    html = _text(item, "content_html") or escape(_text(item, "content_text") or _text(item, "summary"))
    date = feedparser.datetimes._parse_date(_text(item, "date_published")[:100])
    author = ", ".join(_text(each, "name") for each in _list(item, "authors"))
    enclosures = [(_text(each, "url"), _text(each, "mime_type")) for each in _list(item, "attachments")]
    return _Portable(html, author, timegm(date) if date else entry.first_seen, enclosures)


def _list(item: object, name: str) -> list[object]:
    return value if isinstance(item, dict) and isinstance(value := item.get(name), list) else []
