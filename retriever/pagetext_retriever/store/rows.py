"""The values of the store's rows. Data dirs hold these bytes: a field may be added with a default, but not changed."""

import secrets
import struct
from dataclasses import fields
from typing import Any

import orjson
from zlib_ng import zlib_ng

from pagetext_common import entry, envelope
from pagetext_common.entry import DamagedEntry
from pagetext_common.errors import Code, Failure
from pagetext_retriever.model.delivery import Delivery
from pagetext_retriever.model.document import Document, Redirect
from pagetext_retriever.model.kinds import KINDS, kind_of_key
from pagetext_retriever.model.old_feeds import from_old_shape
from pagetext_retriever.model.records import Claim, Record
from pagetext_retriever.model.snapshot import Snapshot, Step
from pagetext_retriever.model.validators import Validators

BAD_ROW = (DamagedEntry, LookupError, TypeError, ValueError, AttributeError)
"""What decoding raises for a row that is damaged, or that has a shape this release does not know."""

# Of a row from 0.2, which stored none. Any write replaces it with a random one.
_FIRST_REVISION = 1
_MAGIC = b"PTS1"
_HEAD = struct.Struct("<4sII")
_IN_HEADER = [each.name for each in fields(Record) if each.name not in ("payload", "has_snapshot")]
_DESCRIPTION = [each.name for each in fields(Document) if each.name not in ("body", "spool")]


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


def new_revision() -> int:
    return secrets.randbits(62) | 1 << 62


def encode_record(url: str, key: str, record: Record) -> bytes:
    return seal(key, {"url": url} | {name: getattr(record, name) for name in _IN_HEADER}, record.payload)


def decode_record(url: str, key: str, value: object, has_snapshot: bool) -> Record:
    return peek_record(key, value, url, has_snapshot)[1]


def peek_record(
    key: str, value: object, url: str | None = None, has_snapshot: bool = False
) -> tuple[str | None, Record]:
    """With its URL. Rows of 0.2 hold none, and without it their payload's checksum cannot be checked."""
    header, body = unseal(key, value)
    url = url or header.get("url")
    if header.get("kind") not in KINDS:
        header["kind"] = "feed" if header.get("is_feed") else kind_of_key(url or "").name
    if header.get("is_feed") and body and url:
        body = from_old_shape(url, body)
    layout = entry if KINDS[header["kind"]].is_article else envelope
    if not (not url or layout.is_whole(url, body) if header["checked_at"] else not body):
        raise DamagedEntry
    header["validators"] = Validators(**_known(Validators, header["validators"]))
    header["last_error"] = _decode_failure(header["last_error"])
    if not (body or header["last_error"]):  # A failure alone, whose code this release does not know.
        raise DamagedEntry
    header.setdefault("revision", _FIRST_REVISION)
    return url, Record(**_known(Record, header | {"payload": body, "has_snapshot": has_snapshot}))


def decode_claim(key: str, value: object) -> Claim:
    stored = _known(Claim, unseal(key, value)[0])
    stored["pages"] = tuple(stored.get("pages", ()))
    return Claim(**stored)


def decode_delivery(key: str, value: object) -> Delivery:
    return Delivery(**_known(Delivery, unseal(key, value)[0]))


def encode_snapshot(key: str, snapshot: Snapshot) -> bytes:
    steps: dict[str, object] = {}
    bodies = []
    for url, step in snapshot.steps.items():
        if isinstance(step, Document):
            steps[url] = {"length": len(step.body)} | {name: getattr(step, name) for name in _DESCRIPTION}
            bodies.append(step.body)
        else:
            steps[url] = step and step.location
    return seal(key, {"first": snapshot.first, "steps": steps}, b"".join(bodies))


def decode_snapshot(key: str, value: object) -> Snapshot:
    header, bodies = unseal(key, value)
    steps: dict[str, Step] = {}
    end = 0
    for url, step in header["steps"].items():
        if isinstance(step, dict):
            start, end = end, end + step.pop("length")
            steps[url] = Document(**_known(Document, step | {"body": bodies[start:end]}))
        else:
            steps[url] = None if step is None else Redirect(step)
    return Snapshot(header["first"], steps)


def _decode_failure(stored: dict[str, Any] | None) -> Failure | None:
    return Failure.from_fields(stored) if stored and stored["code"] in list(Code) else None


def _known(model: type, stored: dict[str, Any]) -> dict[str, Any]:
    """Leaves out the fields that a later release has added."""
    names = model.__dataclass_fields__  # type: ignore[attr-defined]
    return {name: value for name, value in stored.items() if name in names}
