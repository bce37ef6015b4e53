"""A MIME file as a tree of parts, and the text of its header fields and bodies."""

import re
from collections.abc import Iterator
from email import errors, message_from_bytes
from email.header import decode_header
from email.message import Message
from email.policy import Compat32
from email.utils import collapse_rfc2231_value
from typing import Any, cast

from w3lib.encoding import html_to_unicode

from pagetext_common.errors import Code, PageError
from pagetext_retriever.extract.html.metadata.text import tidy
from pagetext_retriever.extract.zips import damaged

# The parser holds each line against the boundary of every part around it.
_DEEPEST = 100
_LONGEST_FIELD = 8000
_ENCODED_WORDS = re.compile(r"(?:=\?[^?\s]+\?[bq]\?[^?]*\?=(?:\s+(?==\?))?)+", re.IGNORECASE)
_READ = re.compile(r"from|subject|date|content-(?:type|transfer-encoding|disposition|id|location|base)", re.IGNORECASE)
_END_OF_FIELDS = re.compile(rb"(?:\A|\n)\r?\n")
_USUAL_FIELD = re.compile(rb"^(?:from|to|cc|bcc|subject|date|content-[\w-]+):", re.IGNORECASE | re.MULTILINE)
_SPACED_NAME = re.compile(rb"^([\w-]++)[ \t]++:", re.MULTILINE)
_STRAY_LINE = re.compile(rb"\n(?![ \t]|[!-9;-~]++:|\Z)")
_PADDED_SOFT_BREAK = re.compile(r"=[ \t]++(?=\r?\n)")
_UTF_16 = {b"<\0": "utf-16le", b"\0<": "utf-16be"}
_CUT = (errors.CloseBoundaryNotFoundDefect, errors.StartBoundaryNotFoundDefect)
_CUT_BASE64 = (errors.InvalidBase64PaddingDefect, errors.InvalidBase64LengthDefect)


def decode(content: bytes, charset: str | None = None) -> str:
    # Mailers write us-ascii when they were told nothing.
    named = charset and charset.lower() not in ("us-ascii", "ascii")
    return html_to_unicode(f"text/html; charset={charset}" if named else None, content)[1]


class _Fields(Compat32):
    """Gives fields as plain strings. The newer policies parse each one at every use, and raise on some."""

    def header_fetch_parse(self, name: str, value: str) -> str:
        value = value[:_LONGEST_FIELD].replace("\r", "").replace("\n", "").strip()
        return value if value.isascii() else decode(value.encode(errors="surrogateescape"))


class MimePart(Message):
    depth = 0

    def attach(self, payload: Any) -> None:
        payload.depth = deeper(self)
        super().attach(payload)

    def set_raw(self, name: str, value: str) -> None:
        """Keeps only the fields that are read, since the parser searches them once for each child."""
        if _READ.fullmatch(name) and name not in self:
            super().set_raw(name, value)

    def set_payload(self, payload: Any, charset: Any = None) -> None:
        """RFC 2045 allows spaces after a soft line break, which the library would read as text."""
        if isinstance(payload, str) and self.get("content-transfer-encoding", "").lower() == "quoted-printable":
            payload = _PADDED_SOFT_BREAK.sub("=", payload)
        super().set_payload(payload, charset)

    @property
    def children(self) -> list["MimePart"]:
        return cast(list[MimePart], self.get_payload()) if self.is_multipart() else []

    @property
    def root(self) -> "MimePart":
        """Of related parts, the one that uses the others."""
        start = self.parameter("start").strip("<> ")
        return next((child for child in self.children if start and child.content_id == start), self.children[0])

    @property
    def content_id(self) -> str:
        return self.get("content-id", "").strip("<> ")

    def leaves(self) -> Iterator["MimePart"]:
        """A forwarded message counts as one."""
        todo = [self]
        while todo:
            if (part := todo.pop()).get_content_maintype() == "multipart":
                todo += reversed(part.children)
            else:
                yield part

    def content(self) -> bytes:
        content = cast(bytes | None, self.get_payload(decode=True)) or b""
        if any(isinstance(defect, errors.InvalidBase64LengthDefect) for defect in self.defects):
            # The library gives up on base64 that ends one character into a group, and hands it back as it is.
            self.set_payload(re.sub(rb"[^A-Za-z0-9+/]", b"", content)[:-1].decode())
            self.defects = [errors.InvalidBase64PaddingDefect()]
            return self.content()
        return content

    def text(self) -> str:
        content = self.content()
        # Chromium saves a UTF-16 page with no byte order mark, and puts one byte of CR before each LF.
        if charset := _UTF_16.get(content[:2]):
            content = content.replace(b"\r\n", b"\n")
        return decode(content, charset or self.parameter("charset"))

    def parameter(self, name: str, field: str = "content-type") -> str:
        try:
            value = self.get_param(name, "", field)
            return collapse_rfc2231_value(value) if isinstance(value, tuple) else value
        except (TypeError, ValueError):
            return ""

    def file_name(self) -> str:
        return words(self.parameter("filename", "content-disposition") or self.parameter("name"))

    def is_cut_short(self) -> bool:
        """Ask once its text has been read. With no boundaries, only broken base64 or unclosed HTML shows a cut."""
        *_, last = self.walk()
        markup = last.content().lower() if last.get_content_type() == "text/html" else b""
        is_closed = b"</html>" in markup or b"</body>" in markup
        if self.is_multipart():
            # Some mailers never write the last boundary.
            return not is_closed and any(isinstance(defect, _CUT) for part in self.walk() for defect in part.defects)
        is_open = b"<html" in markup and not is_closed
        return is_open or any(isinstance(defect, _CUT_BASE64) for defect in self.defects)


def deeper(part: MimePart) -> int:
    if part.depth >= _DEEPEST:
        raise PageError(Code.UNREADABLE, f"The file nests its parts more than {_DEEPEST} deep. Open it in a mail app.")
    return part.depth + 1


def parse_parts(content: bytes, within: MimePart | None = None) -> MimePart:
    class Inner(MimePart):
        depth = deeper(within) if within is not None else 0

    try:
        return cast(MimePart, message_from_bytes(_mended(content), Inner, policy=_Fields()))
    except (TypeError, ValueError):  # From a boundary that is written as a broken RFC 2231 parameter.
        raise damaged() from None


def _mended(content: bytes) -> bytes:
    """At a line that is no field, the parser would take all the later fields for the body, recipients and all."""
    if not (end := _END_OF_FIELDS.search(content)):
        raise damaged()
    fields = _SPACED_NAME.sub(rb"\1:", content[: end.start()])
    at = max((field.start() for field in _USUAL_FIELD.finditer(fields)), default=0)
    return _STRAY_LINE.sub(b"\n ", fields[:at]) + fields[at:] + content[end.start() :]


def words(field: str) -> str:
    """A field's text on one line, with its encoded words decoded."""
    return tidy(_ENCODED_WORDS.sub(_decoded, field))


def _decoded(run: re.Match[str]) -> str:
    try:
        pieces = decode_header(run[0])
    except errors.HeaderParseError:
        return run[0]
    return "".join(
        decode(piece, (charset or "").partition("*")[0]) if isinstance(piece, bytes) else piece
        for piece, charset in pieces
    )
