"""The parts of a MIME file by the addresses at which its HTML asks for them."""

import re
from collections.abc import Iterable
from functools import cache
from html import escape, unescape
from urllib.parse import quote, unquote

from pagetext_common.urls import resolve
from pagetext_retriever.extract.mail.mime import MimePart, words
from pagetext_retriever.extract.own_pictures import INSIDE, with_own_pictures

_LOCAL = re.compile(r"(?:file|blob|content|mhtml|thismessage):/*|[a-z]:[\\/]", re.IGNORECASE)
_SOURCE = re.compile(
    r"""(<(?:img|i?frame|embed|object)\s(?:[^<>]*?\s)?(?:src|data)\s*=\s*)("[^"]*+"|'[^']*+'|[^\s"'<>]++)""",
    re.IGNORECASE,
)
_NOWHERE = re.compile(rf' (?:href|src|poster)="{re.escape(INSIDE)}[^"]*"')


class Resources:
    """Everything gets an address that looks like the web's, since extraction keeps no other."""

    def __init__(self) -> None:
        self.parts: dict[str, MimePart] = {}
        self._addresses: dict[MimePart, str] = {}
        self._bodies = 0

    def add(self, parts: Iterable[MimePart]) -> dict[str, str]:
        """Gives their addresses by Content-ID. An id only holds within one message."""
        by_id: dict[str, str] = {}
        for part in parts:
            location = part.get("content-location", "")
            address = _as_web(words(location) if location.startswith("=?") else location.replace("\t", ""))
            if not address or address in self.parts:
                address = f"{INSIDE}part/{len(self.parts)}"
            self.parts[address], self._addresses[part] = part, address
            for name in filter(None, (part.content_id, location.partition("cid:")[2])):
                by_id.setdefault(name.lower(), address)
        return by_id

    def address_of(self, part: MimePart) -> str:
        return self._addresses[part]

    def id_prefix(self) -> str:
        """For the next body of HTML, whose ids may repeat an earlier one's."""
        self._bodies += 1
        return f"part{self._bodies}-" if self._bodies > 1 else ""

    def finish(self, html: str) -> str:
        """Inlines the pictures, and takes away the addresses that lead nowhere."""
        find = cache(lambda address: self.parts[address].content() if address in self.parts else None)
        return _NOWHERE.sub("", with_own_pictures(html, find))


def with_addresses(source: str, by_id: dict[str, str]) -> str:
    """HTML whose pictures and frames name parts by the addresses of `Resources`."""

    def placed(found: re.Match[str]) -> str:
        reference = unescape(found[2].strip("\"'")).strip()
        if reference[:4].lower() == "cid:":
            address = by_id.get(unquote(reference[4:]).strip("<>").lower(), f"{INSIDE}missing")
        elif _LOCAL.match(reference):
            address = _as_web(reference) or ""
        else:
            return found[0]
        return f'{found[1]}"{escape(address)}"'

    return _SOURCE.sub(placed, source)


def _as_web(location: str) -> str | None:
    if local := _LOCAL.match(location):
        location = "/" + quote(unquote(location[local.end() :]).replace("\\", "/"), errors="replace")
    return resolve(INSIDE, location)
