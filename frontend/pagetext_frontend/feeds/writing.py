"""A stored feed's pieces, joined with its entries' articles in its own dialect."""

import json
import re
from collections.abc import Collection, Mapping, Sequence
from html import escape

from pagetext_common.feed import Dialect, Feed, FeedEntry

MEDIA_TYPES: dict[Dialect, str] = {
    "rss": "application/rss+xml; charset=utf-8",
    "rdf": "application/rdf+xml; charset=utf-8",
    "atom": "application/atom+xml; charset=utf-8",
    "atom03": "application/atom+xml; charset=utf-8",
    "json": "application/feed+json",
}

_ENCODED = '<content:encoded xmlns:content="http://purl.org/rss/1.0/modules/content/">{text}</content:encoded>'
_SUBJECT = '<dc:subject xmlns:dc="http://purl.org/dc/elements/1.1/">{text}</dc:subject>'
# How each writes an entry's content, and a category.
_ELEMENTS: dict[Dialect, tuple[str, str]] = {
    "rss": (_ENCODED, '<{prefix}category domain="pagetext:auto_tags">{text}</{prefix}category>'),
    "rdf": (_ENCODED, _SUBJECT),
    "atom": (
        '<{prefix}content type="html">{text}</{prefix}content>',
        '<{prefix}category scheme="pagetext:auto_tags" term="{text}"/>',
    ),
    "atom03": ('<{prefix}content type="text/html" mode="escaped">{text}</{prefix}content>', _SUBJECT),
}
# XML 1.0 cannot hold these, even as references.
_CONTROLS = bytes(set(range(32)) - set(b"\t\n\r"))
_NONCHARACTERS = re.compile(rb"\xef\xbf[\xbe\xbf]")


def write(feed: Feed, contents: Mapping[int, str], tags: Mapping[int, Sequence[str]], held: Collection[int]) -> bytes:
    if feed.dialect == "json":
        items = (
            _json_item(entry, contents.get(place), tags.get(place, ()))
            for place, entry in enumerate(feed.entries)
            if place not in held
        )
        return f"{feed.head}{', '.join(items)}{feed.tail}".encode()
    (content, category), pieces = _ELEMENTS[feed.dialect], [feed.head]
    for place, entry in enumerate(feed.entries):
        pieces.append(entry.before)
        if place not in held:
            html = contents.get(place)
            new = entry.content if html is None else content.format(prefix=feed.prefix, text=escape(html, quote=False))
            categories = (category.format(prefix=feed.prefix, text=escape(tag)) for tag in tags.get(place, ()))
            pieces += entry.start, new, *categories, entry.end
    return _NONCHARACTERS.sub(b"", b"".join(map(str.encode, [*pieces, feed.tail])).translate(None, _CONTROLS))


def _json_item(entry: FeedEntry, html: str | None, tags: Sequence[str]) -> str:
    if html is None and not tags:
        return entry.start
    item = json.loads(entry.start) | ({} if html is None else {"content_html": html})
    if tags:
        own = item["tags"] if isinstance(item.get("tags"), list) else []
        item["tags"] = own + [tag for tag in tags if tag not in own]
    return json.dumps(item)
