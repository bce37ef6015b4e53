"""Where objects are, and what they hold. Object stores keep this layout, so a change needs a reader for the old one.

pages/com/example/www/<digest>.copies/<id>   one copy's row and its snapshot
pages/com/example/www/<digest>.page          the same, as 0.3 wrote it: a page's only copy
links/com/example/to.page/<page's path>      empty: a copy of that page was read through this host
links/<digest>/to.page/<page's path>         empty: likewise, through this address
purges/<number>-<token>/<name>               empty: a purge of a digest, or of a host such as `.com.example.`
purges/<milliseconds>-<name>                 the same, as 0.3 wrote it
"""

import re
import struct
from urllib.parse import quote, unquote

from pagetext_common.entry import DamagedEntry
from pagetext_retriever.model.records import Record
from pagetext_retriever.store.copies import RawRow
from pagetext_retriever.store.purges import Mark

PURGES = "purges"
_MAGIC, _HEAD = b"PTO1", struct.Struct("<4sQ")
_LINK = "/to.page/"
_AFTER_PURGE = ".again"
_LONGEST_HOST = 253


def pack(row: RawRow) -> bytes:
    """The row and the snapshot each carry a checksum that starts from their page's digest."""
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


def copies_of(page: str) -> str:
    """The folder that goes with a page's path."""
    return f"{page.removesuffix('.page')}.copies"


def copy_path(page: str, record: Record) -> str:
    return f"{copies_of(page)}/{record.copy_id}{_AFTER_PURGE if record.purges else ''}"


def may_outlast_a_purge(path: str) -> bool:
    """False for a copy whose visit knew of no purge, which any purge of its host covers."""
    return path.endswith(_AFTER_PURGE)


def key_at(path: str) -> str:
    """The digest of an object's page."""
    return path.partition(".")[0].rpartition("/")[2]


def links_of(host_or_digest: str) -> str:
    return f"links/{_folder(host_or_digest)}"


def link_path(host_or_digest: str, page: str) -> str:
    return f"{links_of(host_or_digest)}{_LINK}{page}"


def linked_page(link: str) -> str:
    return link.partition(_LINK)[2]


def marks_from(number: int) -> str:
    """Marks sort by their number."""
    return f"{PURGES}/{max(0, number):014d}"


def mark_path(number: int, mark: Mark) -> str:
    return f"{marks_from(number)}-{mark.token}/{quote(mark.name, safe='').replace('%', '=')}"


def read_mark(path: str) -> tuple[int, Mark] | None:
    if not (found := re.fullmatch(rf"{PURGES}/(\d{{14}})-(?:(\w+)/)?(.+)", path)):
        return None
    number, token, name = int(found[1]), found[2], unquote(found[3].replace("=", "%"))
    return number, Mark(name, token) if token else Mark(name, found[1], date=number / 1000)


def _folder(host: str) -> str:
    """No label has a dot, so none can be taken for a page or a link. A longer host than DNS allows is cut."""
    labels = reversed(host[-_LONGEST_HOST:].split("."))
    return "/".join(re.sub(r"[^a-z0-9-]", "_", label[:63]) or "_" for label in labels)
