"""JSON Feed."""

import json
import math
from typing import Any

from pagetext_common.errors import Code, PageError
from pagetext_common.feed import Feed
from pagetext_common.urls import resolve
from pagetext_retriever.extract.feeds.addresses import absolute, absolute_html
from pagetext_retriever.extract.feeds.own_content import from_plain
from pagetext_retriever.extract.feeds.parsed import Parsed, new_entry

# These would send the reader back to the short feed.
_DROPPED = ("feed_url", "hubs", "next_url")
_ADDRESSES = ("url", "external_url", "home_page_url", "image", "banner_image", "icon", "favicon")


def read_json_feed(text: str, url: str) -> Parsed | None:
    try:
        top = json.loads(text, strict=False, parse_float=_finite, parse_constant=_finite)
    except (ValueError, RecursionError):
        if "jsonfeed.org" not in text[:1000]:
            return None
        raise PageError(Code.UNREADABLE, "The feed is not valid JSON. Tell its publisher.") from None
    items = top.pop("items", None) or []
    if not isinstance(items, list) or not (
        "jsonfeed.org" in _text(top, "version") or (items and top.keys() & {"title", "version"})
    ):
        return None
    _make_absolute(top, url)
    head = json.dumps({name: value for name, value in top.items() if name not in _DROPPED} | {"items": []})
    entries, contents = [], []
    for item in items:
        _make_absolute(item, url)
        own_id = _text(item, "id") if _text(item, "id").startswith("http") else ""
        link = resolve(url, _text(item, "url") or _text(item, "external_url") or own_id)
        texts = (_text(item, "content_html"), *(from_plain(_text(item, name)) for name in ("content_text", "summary")))
        valid = [each.encode(errors="replace").decode() for each in texts]
        contents.append(own := next(filter(str.strip, valid), ""))
        entries.append(entry := new_entry(link, valid, own, link or url))
        entry.start = json.dumps(item)
    dates = [_text(item, "date_published") or _text(item, "date_modified") for item in items]
    site = resolve(url, _text(top, "home_page_url"))
    return Parsed(Feed("json", head.removesuffix("]}"), entries, "]}", []), dates, site, contents)


def _finite(number: str) -> float | None:
    """Python reads and writes NaN and Infinity, which JSON does not have."""
    return float(number) if math.isfinite(float(number)) else None


def _text(table: Any, name: str) -> str:
    return value if isinstance(table, dict) and isinstance(value := table.get(name), str) else ""


def _make_absolute(table: Any, base: str) -> None:
    for name in _ADDRESSES:
        if address := _text(table, name):
            table[name] = absolute(base, address)
    if html := _text(table, "content_html"):
        table["content_html"] = absolute_html(_text(table, "url") or base, html)
    if isinstance(table, dict) and isinstance(attachments := table.get("attachments"), list):
        for attachment in attachments:
            _make_absolute(attachment, base)
