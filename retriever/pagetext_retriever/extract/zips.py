"""Documents that are zip files: which kind one is, and its members within the size limit."""

import posixpath
import re
import unicodedata
import zlib
from contextlib import suppress
from copy import copy
from io import BytesIO
from urllib.parse import unquote
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from pagetext_common.errors import Code, PageError
from pagetext_retriever.extract.draft import Reading
from pagetext_retriever.model.kinds import KINDS, OLE_START, ZIP, Kind, unsupported

_MOST_MEMBERS = 20_000
_LISTED_MEMBER = b"PK\x01\x02"
_ENCRYPTED_STREAM = "EncryptedPackage".encode("utf-16-le")
_DAMAGE = (BadZipFile, zlib.error, EOFError, ValueError, OverflowError, NotImplementedError)


def encrypted() -> PageError:
    return PageError(Code.UNREADABLE, "The file is encrypted. Save a copy with no password or DRM, and send that.")


def damaged() -> PageError:
    return PageError(Code.UNREADABLE, "The file is damaged or cut short. Download or save it again.")


def unsupported_zip(reading: Reading) -> PageError:
    return unsupported(reading.document.content_type, reading.document.body)


def identify(reading: Reading) -> Kind:
    """Reads only the list of members."""
    document, limit = reading.document, reading.settings.max_pdf_bytes
    if document.body.startswith(OLE_START):
        raise encrypted() if _ENCRYPTED_STREAM in document.body else unsupported_zip(reading)
    members = _opened(document.body).infolist()
    names = set(map(_name, members))
    if not (kind := next((kind for kind in KINDS.values() if kind.has_members and kind.has_members(names)), None)):
        raise unsupported_zip(reading)
    if sum(member.file_size for member in members) > limit:
        raise kind.too_large(limit)
    if any(member.flag_bits & 1 for member in members):
        raise encrypted()
    # Members that overlap add up to more than the file.
    if sum(member.compress_size for member in members) > len(document.body):
        raise damaged()
    return kind


def member_at(reference: str, base: str = "") -> str:
    """The name of the member that an address leads to, from within the member `base`."""
    path = unquote(re.split(r"[?#]", reference.strip(), maxsplit=1)[0]).replace("\\", "/")
    return _folded(posixpath.join(posixpath.dirname(base), path)) if path else base


class Archive:
    """A zip's headers may lie, and a member may be asked for often, so every byte that is unpacked counts."""

    def __init__(self, reading: Reading) -> None:
        self._zip = _opened(reading.document.body)
        self._limit = self._room = reading.settings.max_pdf_bytes
        self.members = {_name(member): member for member in self._zip.infolist()}

    def read(self, name: str) -> bytes:
        member = copy(self.members.get(name))
        # These formats allow only these methods, and zipfile puts no bound on the others.
        if member is None or member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
            raise damaged()
        member.file_size = self._room + (1 << 20)  # Or zipfile would stop at the declared size.
        try:
            with self._zip.open(member) as stream:
                content = stream.read(self._room + 1)
        except _DAMAGE:
            raise damaged() from None
        self._room -= len(content)
        if self._room < 0:
            raise ZIP.too_large(self._limit)
        return content


def _opened(body: bytes) -> ZipFile:
    # Listing a million members would take zipfile seconds.
    if body.count(_LISTED_MEMBER) > _MOST_MEMBERS:
        raise PageError(Code.TOO_LARGE, f"The zip holds over {_MOST_MEMBERS:,} files. Split it, and send the parts.")
    try:
        return ZipFile(BytesIO(body))
    except _DAMAGE:
        raise damaged() from None


def _name(member: ZipInfo) -> str:
    name = member.filename
    # Many programs write UTF-8 without the flag that says so.
    with suppress(UnicodeError):
        name = name.encode("cp437").decode()
    return _folded(name.replace("\\", "/"))


def _folded(path: str) -> str:
    return unicodedata.normalize("NFC", posixpath.normpath(path).lstrip("/").lower())
