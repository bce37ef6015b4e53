"""The values of the store's rows. Data dirs hold these bytes: a field may be added with a default, but not changed."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Self

import orjson
from zlib_ng import zlib_ng

from pagetext_common import entry
from pagetext_common.entry import DamagedEntry
from pagetext_common.errors import Failure
from pagetext_retriever.model.validators import Validators

_MAGIC = b"PTS1"
_HEAD = struct.Struct("<4sII")


def seal(key: str, header: object, body: bytes = b"") -> bytes:
    """A JSON header and a body, which must carry its own checksum. This one starts from the row's key."""
    json = orjson.dumps(header)
    return b"".join([_HEAD.pack(_MAGIC, zlib_ng.crc32(key.encode() + json), len(json)), json, body])


def unseal(key: str, value: object) -> tuple[Any, bytes]:
    if isinstance(value, bytes) and len(value) >= _HEAD.size:
        magic, checksum, length = _HEAD.unpack_from(value)
        json = value[_HEAD.size : _HEAD.size + length]
        if (magic, checksum) == (_MAGIC, zlib_ng.crc32(key.encode() + json)):
            return orjson.loads(json), value[_HEAD.size + length :]
    raise DamagedEntry


@dataclass(frozen=True, slots=True)
class Claim:
    """A link that was answered `pending`, or that is to be tried again."""

    url: str
    refresh: bool = False
    retries: int = 0
    not_before: float = 0


@dataclass(frozen=True, slots=True, kw_only=True)
class Record:
    """What is known of one page: its article, the failure of its latest visit, or both."""

    entry: bytes = b""
    version: str = ""
    """Of the extraction that made the entry or the failure."""
    hosts: Sequence[str] = ()
    addresses: Sequence[str] = ()
    """Digests of the keys that were visited for it. A purge of any of these, or of a host, takes the record."""
    validators: Validators = field(default_factory=Validators)
    checked_at: float = 0
    """When the site last sent or confirmed the article."""
    last_error: Failure | None = None
    failed_at: float = 0
    retry_at: float = 0
    """When the retriever tries again by itself or, if it has given up, when an ask may start over."""
    shorter_text: int | None = None
    """The checksum of the text that the latest visit found, if that was set aside."""
    tag_ids: Sequence[str] = field(default_factory=list)
    tagged_by: str = ""
    """Digests of what chose those ids, and of what named them in the entry."""
    is_feed: bool = False
    has_snapshot: bool = False

    def to_bytes(self, key: str) -> bytes:
        return seal(key, {name: getattr(self, name) for name in _IN_HEADER}, self.entry)

    @classmethod
    def from_bytes(cls, url: str, key: str, value: object, has_snapshot: bool) -> Self:
        header, body = unseal(key, value)
        if not (entry.is_whole(url, body) if header["checked_at"] else not body):
            raise DamagedEntry
        header["validators"] = Validators(**header["validators"])
        header["last_error"] = header["last_error"] and Failure.from_fields(header["last_error"])
        return cls(entry=body, has_snapshot=has_snapshot, **header)


_IN_HEADER = [each.name for each in fields(Record) if each.name not in ("entry", "has_snapshot")]
