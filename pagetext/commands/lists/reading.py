"""Reads a list in whichever form its content has."""

import os
import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from pagetext.commands.lists import archives, bookmarks, entries, lines, table
from pagetext.commands.lists.link import Link
from pagetext_common.errors import SetupError
from pagetext_common.files import decode

MOST_BYTES = 1 << 30
MOST_LINKS = 200_000
# The first that recognises a text reads it. Any other text has a link on each line.
_FORMS = ((entries.recognises, entries.read), (bookmarks.recognises, bookmarks.read), (table.recognises, table.read))


def read_list(name: str) -> list[Link]:
    """Every link in order, with its repeats. `-` is standard input. An ambiguous list raises SetupError."""
    place = "standard input" if name == "-" else name
    try:
        links = list(islice(_links(name, place), MOST_LINKS + 1))
    except OSError as error:
        raise SetupError(f"{place} cannot be read: {error.strerror}.") from None
    if len(links) > MOST_LINKS:
        raise SetupError(f"{place} holds over {MOST_LINKS:,} links, which is the limit. Split it.")
    return links


def _links(name: str, place: str) -> Iterator[Link]:
    if name == "-":
        content = _content(sys.stdin.buffer, place)
    elif name and Path(name).is_dir():
        return archives.read_folder(Path(name))
    else:
        with Path(name).open("rb") as file:
            content = _content(file, place, os.fstat(file.fileno()).st_size)
    if content.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return archives.read_zip(content, place)
    if content.startswith(b"%PDF-") or b"\0" in content[:16]:
        raise SetupError(f"{place} is neither a zip nor text in UTF-8. Unpack it, or save its links as UTF-8.")
    text = decode(content, place)
    return next((read for recognises, read in _FORMS if recognises(text)), lines.read)(text, place)


def _content(file: BinaryIO, place: str, size: int = 0) -> bytes:
    if size > MOST_BYTES or len(content := file.read(MOST_BYTES + 1)) > MOST_BYTES:
        raise SetupError(f"{place} is over {MOST_BYTES >> 30} GiB, which is the limit. Split it, or unpack a zip.")
    return content
