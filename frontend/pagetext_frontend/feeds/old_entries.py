"""An entry that release 0.2 stored has no blocks. Until its feed is read again, all its own content is kept."""

import json
import re
from html import escape, unescape

from pagetext_common.feed import Dialect, FeedEntry

# That release wrote the XML with lxml, so it has no CDATA or comments.
_ELEMENTS = [
    re.compile(rf"<({name})((?: [^>]*)?)(?<!/)>(.+?)</\1>", re.DOTALL)
    for name in (r"(?!media:)(?:\w+:)?(?:encoded|content)", "description|summary", r"\w+:(?:description|summary)")
]


def whole_content(entry: FeedEntry, dialect: Dialect) -> str:
    if dialect == "json":
        item = json.loads(entry.start)
        html, text = item.get("content_html"), item.get("content_text") or item.get("summary")
        return str(html or escape(str(text or "")))
    for element in _ELEMENTS:
        if found := element.search(entry.content + entry.start):
            name, attributes, inner = found.groups()
            is_plain = name.endswith(("content", "summary")) and "html" not in attributes
            return re.sub(r"<(/?)\w+:", r"<\1", inner) if is_plain or "<" in inner else unescape(inner)
    return ""
