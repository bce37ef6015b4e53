"""Tells a mail or a saved page by its first header fields. Notes, papers and logs also open with `Name: value`."""

import re
from functools import lru_cache

from pagetext_retriever.model.document import SNIFF_BYTES

_LEAD = re.compile(rb"(?:\xef\xbb\xbf)?\s*+(?P<mbox>>?From [^\s:][^\n]*\n)?")
_FIELD = re.compile(rb"([A-Za-z][\w.-]*+)[ \t]*:([^\n]*+(?>\n[ \t]+\S[^\n]*+)*+)\n?")
_ADDRESS = re.compile(rb"[^\s@]@[\w\[]")
_OF_DELIVERY = re.compile(
    r"return-path|delivered-to|envelope-to|received-spf|authentication-results|(?:dkim|domainkey)-signature|arc-seal"
    r"|arc-message-signature|x-(?:received|original-to|apparently-to|gm|gmail|google|mozilla|ms-exchange|spam)(?:-.*)?"
)
_HOP = re.compile(rb"\s*(?:from\s|by\s|\()", re.IGNORECASE)
_SAVER = re.compile(rb"""\s*["<]*Saved by """, re.IGNORECASE)
_OF_HTTP = {"host", "server"}


def without_lead(body: bytes) -> tuple[bytes, bool]:
    """From the first header field on, and whether an mbox's line stood before it. An editor may have saved UTF-16."""
    if body.startswith((b"\xff\xfe", b"\xfe\xff")):
        body = body.decode("utf-16", "replace").encode()
    elif b"\0" in body[:2]:
        body = body.decode("utf-16-le" if body[0] else "utf-16-be", "replace").encode()
    if b"\n" not in body[:SNIFF_BYTES]:
        body = re.sub(rb"\r(?!\n)", b"\n", body)
    lead = _LEAD.match(body)
    assert lead
    return body[lead.end() :], bool(lead["mbox"])


@lru_cache(maxsize=1)
def _fields(head: bytes) -> dict[str, bytes]:
    head, at, fields = without_lead(head)[0], 0, dict[str, bytes]()
    while field := _FIELD.match(head, at):
        fields.setdefault(field[1].decode().lower(), field[2])
        at = field.end()
    return fields if _OF_HTTP.isdisjoint(fields) else {}


def _was_sent(fields: dict[str, bytes]) -> bool:
    is_addressed = _ADDRESS.search(fields.get("from", b"")) and fields.keys() & {"to", "cc", "subject", "date"}
    return bool(is_addressed or _HOP.match(fields.get("received", b"")) or any(map(_OF_DELIVERY.fullmatch, fields)))


def is_saved_page(head: bytes, _media_type: str) -> bool:
    fields = _fields(head)
    if "snapshot-content-location" in fields or _SAVER.match(fields.get("from", b"")):
        return True
    holds_page = "content-location" in fields or b"multipart/related" in fields.get("content-type", b"").lower()
    return holds_page and "mime-version" in fields and "to" not in fields and not _was_sent(fields)


def is_mail(head: bytes, media_type: str) -> bool:
    fields = _fields(head)
    # A filter's own fields may fill all the bytes that are seen here.
    only_private = all(name.startswith("x-") for name in fields) and sum(map(len, fields.values())) > 700
    return bool(fields) and (
        _was_sent(fields)
        or only_private
        or media_type == "message/rfc822"
        or b"@" in fields.get("message-id", b"")
        or ("mime-version" in fields and not fields.keys().isdisjoint({"content-type", "from", "subject", "to"}))
    )
