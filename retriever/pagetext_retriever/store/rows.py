"""The values of the store's rows. Data dirs hold these bytes: a field may be added with a default, but not changed."""

import struct
from dataclasses import fields, replace
from typing import Any

import orjson
from zlib_ng import zlib_ng

from pagetext_common import entry, envelope
from pagetext_common.entry import DamagedEntry
from pagetext_common.errors import Code, Failure
from pagetext_common.urls import digest
from pagetext_retriever.model.delivery import Delivery
from pagetext_retriever.model.document import Document, Redirect
from pagetext_retriever.model.kinds import KINDS, kind_of_key
from pagetext_retriever.model.old_feeds import from_old_shape
from pagetext_retriever.model.records import Claim, Record, Showing
from pagetext_retriever.model.snapshot import Snapshot, Step
from pagetext_retriever.model.validators import Validators
from pagetext_retriever.store.purges import Mark

BAD_ROW = (DamagedEntry, LookupError, TypeError, ValueError, AttributeError)
"""What decoding raises for a row that is damaged, or that has a shape this release does not know."""

_MAGIC = b"PTS1"
_HEAD = struct.Struct("<4sII")
HEAD_BYTES = _HEAD.size
_IN_HEADER = [each.name for each in fields(Record) if each.name not in ("payload", "has_snapshot", "row")]
_DEFAULTS = Record()
_DESCRIPTION = [each.name for each in fields(Document) if each.name not in ("body", "spool")]


def row_key(page: str, record: Record) -> str:
    """`page` is the digest of its URL. A failure, a feed and a row from before 0.4 have that alone as their key."""
    return f"{page}.{record.copy_id}" if record.revision else page


def page_of(key: str) -> str:
    return key.partition(".")[0]


def seal(key: str, header: object, body: bytes = b"") -> bytes:
    """A JSON header and a body, which must carry its own checksum. This one starts from the page's digest."""
    json = orjson.dumps(header)
    return b"".join([_HEAD.pack(_MAGIC, zlib_ng.crc32(page_of(key).encode() + json), len(json)), json, body])


def body_offset(head: bytes) -> int:
    if len(head) < HEAD_BYTES:
        raise DamagedEntry
    return HEAD_BYTES + int(_HEAD.unpack_from(head)[2])


def unseal(key: str, value: object) -> tuple[Any, bytes]:
    if isinstance(value, bytes) and len(value) >= _HEAD.size:
        magic, checksum, length = _HEAD.unpack_from(value)
        json = value[_HEAD.size : _HEAD.size + length]
        if (magic, checksum) == (_MAGIC, zlib_ng.crc32(page_of(key).encode() + json)):
            return orjson.loads(json), value[_HEAD.size + length :]
    raise DamagedEntry


def encode_record(url: str, key: str, record: Record) -> bytes:
    """Defaults are left out, but for `checked_at` and `turn`, which tell a page's row and its release."""
    changed = {name: value for name in _IN_HEADER if (value := getattr(record, name)) != getattr(_DEFAULTS, name)}
    return seal(key, {"url": url, "checked_at": 0, "turn": 0, "kind": record.kind} | changed, record.payload)


def decode_record(key: str, value: object, url: str | None, has_snapshot: bool = False) -> Record:
    """A copy from before 0.4 becomes a first revision, the same one on every retriever."""
    record = peek_record(key, value, url, has_snapshot)[1]
    if record.revision or not record.is_lasting:
        return record
    if KINDS[record.kind].is_article:
        opened = entry.unpack(record.payload)
        revision, fetched_at = opened.revision(), opened.metadata.fetched_at
    else:
        revision, fetched_at = envelope.revision(record.payload), None
    visit = digest(f"{fetched_at} {unseal(key, value)[0].get('accepted_at') or 0}")[:8]
    return replace(record, revision=revision, visit=visit, origins=[visit], turn=record.accepted_at)


def peek_record(
    key: str, value: object, url: str | None = None, has_snapshot: bool = False, is_cut: bool = False
) -> tuple[str | None, Record]:
    """With its URL. Rows of 0.2 hold none, and without it their payload's checksum cannot be checked.

    Nor can it if the value `is_cut` short.
    """
    header, body = unseal(key, value)
    url = url or header.get("url")
    if header.get("kind") not in KINDS:
        header["kind"] = "feed" if header.get("is_feed") else kind_of_key(url or "").name
    if header.get("is_feed") and body and url:
        body = from_old_shape(url, body)
    layout = entry if KINDS[header["kind"]].is_article else envelope
    if not (is_cut or not url or layout.is_whole(url, body) if header["checked_at"] else not body):
        raise DamagedEntry
    header["validators"] = Validators(**_known(Validators, header.get("validators", {})))
    header["shown_by"] = [Showing(**_known(Showing, each)) for each in header.get("shown_by", ())]
    header["last_error"] = _decode_failure(header.get("last_error"))
    if not (body or header["last_error"]):  # A failure alone, whose code this release does not know.
        raise DamagedEntry
    if "turn" not in header:  # From before 0.4, when `revision` was a number that changed with each write.
        header["revision"] = ""
        header["accepted_at"] = header.get("accepted_at") or header["checked_at"] or header.get("failed_at", 0)
    return url, Record(**_known(Record, header | {"payload": body, "has_snapshot": has_snapshot, "row": key}))


def encode_mark(mark: Mark, is_finished: bool) -> tuple[str, bytes]:
    """Its row's key and value."""
    key = digest(f"{mark.name} {mark.token}")
    return key, seal(key, {"mark": list(mark), "is_finished": is_finished})


def decode_mark(key: str, value: object) -> tuple[Mark, bool]:
    header = unseal(key, value)[0]
    return Mark(*header["mark"]), header["is_finished"]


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
            steps[url] = Document(
                **_known(Document, step | {"body": bodies[start:end], "via": tuple(step.get("via", ()))})
            )
        else:
            steps[url] = None if step is None else Redirect(step)
    return Snapshot(header["first"], steps)


def _decode_failure(stored: dict[str, Any] | None) -> Failure | None:
    return Failure.from_fields(stored) if stored and stored["code"] in list(Code) else None


def _known(model: type, stored: dict[str, Any]) -> dict[str, Any]:
    """Leaves out the fields that a later release has added."""
    names = model.__dataclass_fields__  # type: ignore[attr-defined]
    return {name: value for name, value in stored.items() if name in names}
