"""Links as EPUB has them: each is a well-formed URL, or leads to an id in its chapter."""

import re
from urllib.parse import quote, unquote, urlsplit

from lxml.etree import _Element as Element

_HOST = re.compile(r"(?:\w[\w-]*\.)*\w[\w-]*\.?|[0-9a-f:]+", re.ASCII)
_STRAY_PERCENT = re.compile("%(?![0-9a-fA-F]{2})")


def valid_url(address: str) -> str | None:
    """None for what no reader could open."""
    try:
        parts = urlsplit(address.strip())
        if parts.scheme in ("mailto", "tel") and parts.path.strip("/"):
            start, path = f"{parts.scheme}:", parts.path.strip("/")
        elif parts.scheme in ("http", "https") and _HOST.fullmatch(
            host := (parts.hostname or "").encode("idna").decode()
        ):
            start = f"{parts.scheme}://{f'[{host}]' if ':' in host else host}{f':{parts.port}' if parts.port else ''}"
            path = parts.path
        else:
            return None
        query, fragment = _escaped(parts.query), _escaped(parts.fragment)
        return start + _escaped(path) + (query and f"?{query}") + (fragment and f"#{fragment}")
    except ValueError:
        return None


def _escaped(part: str) -> str:
    return quote(_STRAY_PERCENT.sub("%25", part), safe="%/?:@!$&'()*+,;=")


def mend_links(body: Element) -> None:
    """Ids are numbered afresh, and kept only where a link leads. A link that leads nowhere leaves its text."""
    targets: dict[str, Element] = {}
    for element in body.iterfind(".//*[@id]"):
        targets.setdefault(element.attrib.pop("id"), element)
    for number, link in enumerate(body.iter("a"), 1):
        address = link.attrib.pop("href", "")
        target = targets.get(address[1:], targets.get(unquote(address[1:]))) if address.startswith("#") else None
        if target is not None:
            target.set("id", target.get("id", f"target-{number}"))
            link.set("href", f"#{target.get('id')}")
        elif url := valid_url(address):
            link.set("href", url)
        else:
            link.tag = "span"
