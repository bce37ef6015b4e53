"""Pocket's and Omnivore's zip, or the folder that it was unpacked into. A name in either is only ever a key."""

import re
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from io import BytesIO
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from pagetext.commands.lists import entries, table
from pagetext.commands.lists.kept import from_omnivore
from pagetext.commands.lists.link import Link
from pagetext.commands.terminal import warn
from pagetext_common.errors import SetupError
from pagetext_common.files import decode, read_bytes

_MOST_MEMBERS = 500_000
_MOST_MIB = 128  # For all the lists together, and for each text.
_MOST_GROWTH = 100
_LIST = re.compile(r"(?P<folder>(?:.*/)?)(?:(?P<csv>part_\d[^/]*\.csv)|metadata[^/]*\.json)", re.IGNORECASE)
_DAMAGE = (BadZipFile, zlib.error, EOFError, ValueError, OverflowError, NotImplementedError)


@dataclass(frozen=True, slots=True)
class _Member:
    size: int
    read: Callable[[], bytes]


def read_zip(content: bytes, name: str) -> Iterator[Link]:
    if content.count(b"PK\x01\x02") > _MOST_MEMBERS:  # Counted first, since listing them is slow.
        raise _too_large(name, f"holds over {_MOST_MEMBERS:,} files")
    try:
        archive = ZipFile(BytesIO(content))
    except _DAMAGE:
        raise _damaged(name) from None
    listed = archive.infolist()
    if any(member.flag_bits & 1 for member in listed):
        raise SetupError(f"{name} is encrypted. Unpack it, and give its folder.")
    # zipfile puts no bound on what the other methods unpack.
    if any(member.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for member in listed):
        raise SetupError(f"{name} is not compressed with deflate. Unpack it, and give its folder.")
    if sum(member.file_size for member in listed) > max(_MOST_GROWTH * len(content), 1 << 20):
        raise _too_large(name, f"unpacks to over {_MOST_GROWTH} times its size")
    uses = Counter(member.filename for member in listed)
    if twice := [key for key, count in uses.items() if count > 1 and _LIST.fullmatch(key)]:
        raise SetupError(f"{name} holds two files named {twice[0]!r}. Export it again.")
    members = {
        member.filename.replace("\\", "/"): _Member(member.file_size, partial(_unpacked, archive, member, name))
        for member in listed
        if uses[member.filename] == 1  # Of two texts under one slug, either may be the other link's.
    }
    return _links(members, name)


def read_folder(folder: Path) -> Iterator[Link]:
    paths = (path for pattern in ("*", "*/*", "*/content/*") for path in folder.glob(pattern))
    # A zip can hold symbolic links, which lead anywhere once it is unpacked.
    root = folder.resolve()
    members = {
        path.relative_to(folder).as_posix(): _Member(path.stat().st_size, partial(read_bytes, path))
        for path in paths
        if path.is_file() and path.resolve().is_relative_to(root)
    }
    return _links(members, str(folder))


def _links(members: Mapping[str, _Member], name: str) -> Iterator[Link]:
    lists = [found for key in members if (found := _LIST.fullmatch(key))]
    if not lists:
        raise SetupError(
            f"{name} holds neither Pocket's part_000000.csv nor Omnivore's metadata_0_to_20.json. "
            "If a list of links is in it, give that file. Save a spreadsheet as CSV."
        )
    if max(sum(members[found[0]].size for found in lists), *(each.size for each in members.values())) > _MOST_MIB << 20:
        raise _too_large(name, f"holds over {_MOST_MIB} MiB of lists, or a file of that size")
    for found in sorted(lists, key=lambda found: re.sub(r"\d+", lambda number: number[0].zfill(12), found[0])):
        place = f"{name}: {found[0] if found[0].isprintable() else ascii(found[0])}"
        text = decode(members[found[0]].read(), place)
        if found["csv"]:
            yield from table.read(text, place)
        else:
            yield from entries.read(text, place, partial(_kept_text, members, found["folder"]))


def _kept_text(members: Mapping[str, _Member], folder: str, slug: str) -> str:
    member = members.get(f"{folder}content/{slug}.html")
    try:
        return from_omnivore(member.read().decode("utf-8-sig", "replace")) if member else ""
    except SetupError as error:  # The export cannot be made again, so one damaged text must not stop the rest.
        warn(f"The export's text of {slug} cannot be read: {error}")
        return ""


def _unpacked(archive: ZipFile, member: ZipInfo, name: str) -> bytes:
    try:
        with archive.open(member) as stream:
            return stream.read(member.file_size + 1)  # With no size, zipfile unpacks it all before it cuts it.
    except _DAMAGE:
        raise _damaged(name) from None


def _damaged(name: str) -> SetupError:
    return SetupError(f"{name} is a zip that is damaged or cut short. Download it again.")


def _too_large(name: str, how: str) -> SetupError:
    return SetupError(f"{name} {how}, which is the limit. Give the lists in it one by one.")
