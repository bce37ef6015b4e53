"""Where objects are, and what they hold. Object stores keep this layout, so a change needs a reader for the old one.

pages/com/example/www/<digest>.page       a page's row and its snapshot
links/com/example/to.page/<page's path>   empty: that page was reached through this host
links/<digest>/to.page/<page's path>      empty: likewise, through this address
purges/<milliseconds>-<name>              empty: a purge of a digest, or of a host such as `.com.example.`
"""

import re
import struct
from urllib.parse import quote, unquote

from pagetext_common.entry import DamagedEntry
from pagetext_retriever.store.copies import RawRow

PURGES = "purges"
_MAGIC, _HEAD = b"PTO1", struct.Struct("<4sQ")
_LINK = "/to.page/"


def pack(row: RawRow) -> bytes:
    """The row and the snapshot each carry a checksum that starts from their key."""
    return b"".join([_HEAD.pack(_MAGIC, len(row.value)), row.value, row.snapshot])


def unpack(key: str, content: bytes) -> RawRow:
    if not content.startswith(_MAGIC) or len(content) < _HEAD.size:
        raise DamagedEntry
    end = _HEAD.size + _HEAD.unpack_from(content)[1]
    return RawRow(key, content[_HEAD.size : end], content[end:])


def pages_of(host: str) -> str:
    """With those of its subdomains."""
    return f"pages/{_folder(host)}"


def page_path(host: str, key: str) -> str:
    return f"{pages_of(host)}/{key}.page"


def key_at(path: str) -> str:
    return path.rpartition("/")[2].removesuffix(".page")


def links_of(host_or_digest: str) -> str:
    return f"links/{_folder(host_or_digest)}"


def link_path(host_or_digest: str, page: str) -> str:
    return f"{links_of(host_or_digest)}{_LINK}{page}"


def linked_page(link: str) -> str:
    return link.partition(_LINK)[2]


def mark_path(at: float, name: str = "") -> str:
    """They sort by time."""
    return f"{PURGES}/{max(0, int(at * 1000)):014d}-{quote(name, safe='').replace('%', '=')}"


def read_mark(path: str) -> tuple[str, float] | None:
    found = re.fullmatch(rf"{PURGES}/(\d{{14}})-(.+)", path)
    return (unquote(found[2].replace("=", "%")), int(found[1]) / 1000) if found else None


def _folder(host: str) -> str:
    """No label has a dot, so none can be taken for a page or a link."""
    return "/".join(re.sub(r"[^a-z0-9-]", "_", label[:63]) or "_" for label in reversed(host.split(".")))
