"""The values of the store's rows. Data dirs hold these bytes: a field may be added with a default, but not changed."""

import struct
from dataclasses import fields
from typing import Any

import orjson
from zlib_ng import zlib_ng

from pagetext_common import entry
from pagetext_common.entry import DamagedEntry
from pagetext_common.errors import Failure
from pagetext_retriever.model.document import Document, Redirect
from pagetext_retriever.model.records import Record
from pagetext_retriever.model.snapshot import Snapshot, Step
from pagetext_retriever.model.validators import Validators

_MAGIC = b"PTS1"
_HEAD = struct.Struct("<4sII")
_IN_HEADER = [each.name for each in fields(Record) if each.name not in ("payload", "has_snapshot", "revision")]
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


def encode_record(key: str, record: Record) -> bytes:
    return seal(key, {name: getattr(record, name) for name in _IN_HEADER}, record.payload)


def decode_record(url: str, key: str, value: object, has_snapshot: bool) -> Record:
    header, body = unseal(key, value)
    if not (entry.is_whole(url, body) if header["checked_at"] else not body):
        raise DamagedEntry
    header["validators"] = Validators(**header["validators"])
    header["last_error"] = header["last_error"] and Failure.from_fields(header["last_error"])
    return Record(payload=body, has_snapshot=has_snapshot, **header)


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
            steps[url] = Document(body=bodies[start:end], **step)
        else:
            steps[url] = None if step is None else Redirect(step)
    return Snapshot(header["first"], steps)
