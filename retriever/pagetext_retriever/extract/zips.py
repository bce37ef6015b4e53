"""Documents that are zip files: which kind one is, and whether it may be unpacked."""

from io import BytesIO
from zipfile import BadZipFile, ZipFile

from pagetext_common.errors import Code, PageError
from pagetext_retriever.extract.draft import Reading
from pagetext_retriever.model.kinds import KINDS, OLE_START, Kind, unsupported

_ENCRYPTED_STREAM = "EncryptedPackage".encode("utf-16-le")


def encrypted() -> PageError:
    return PageError(Code.UNREADABLE, "The file is encrypted. Save a copy with no password or DRM, and send that.")


def damaged() -> PageError:
    return PageError(Code.UNREADABLE, "The file is damaged or cut short. Download or save it again.")


def identify(reading: Reading) -> Kind:
    """Reads only the list of members. zipfile unpacks none past the size that this list declares."""
    document, limit = reading.document, reading.settings.max_pdf_bytes
    if document.body.startswith(OLE_START):
        raise encrypted() if _ENCRYPTED_STREAM in document.body else unsupported(document.content_type, document.body)
    try:
        members = ZipFile(BytesIO(document.body)).infolist()
    except (BadZipFile, ValueError, NotImplementedError):
        raise damaged() from None
    names = {member.filename.lower() for member in members}
    if not (kind := next((kind for kind in KINDS.values() if kind.has_members and kind.has_members(names)), None)):
        raise unsupported(document.content_type, document.body)
    if sum(member.file_size for member in members) > limit:
        raise kind.too_large(limit)
    if any(member.flag_bits & 1 for member in members):
        raise encrypted()
    return kind
