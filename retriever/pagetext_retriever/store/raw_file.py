"""Reads rows straight from the pages of a SQLite file (https://sqlite.org/fileformat2.html).

SQL reaches a row through the file's header, its schema and a B-tree's inner pages, so one bad block there hides
thousands. This needs only the row's own pages. It cannot tell which table a row is in: the caller goes by its shape.
"""

import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

PAGE_BYTES = 4096
Column = int | float | str | bytes | None

_LOG_HEAD = 32
# A page's number, the file's size if the frame ends a commit, the log's salts, and a checksum.
_FRAME = struct.Struct(">II8s8x")
_TABLE_LEAF = 13
_FREE_PAGE = 2
_POINTER_MAP_SPAN = PAGE_BYTES // 5 + 1
_MOST_LOCAL, _LEAST_LOCAL = PAGE_BYTES - 35, (PAGE_BYTES - 12) * 32 // 255 - 23
_NUMBER_BYTES = (0, 1, 2, 3, 4, 6, 8, 8, 0, 0)


def scan(path: Path, faults: list[OSError]) -> Iterator[list[list[Column]]]:
    """The readable rows of each page in turn. The file must use auto_vacuum, whose pointer map names free pages.

    `faults` gets the last read that failed. The scan goes on past one: its rows may be whole, and readable later.
    """
    with path.open("rb", buffering=0) as file:
        for number in range(2, os.fstat(file.fileno()).st_size // PAGE_BYTES + 2):
            rows = []
            with _noting(faults):
                page = _page(file.fileno(), number)
                if page[0] == _TABLE_LEAF and not _is_free(file.fileno(), number):
                    for cell in range(min(int.from_bytes(page[3:5]), PAGE_BYTES // 4)):
                        with suppress(ValueError, IndexError, struct.error), _noting(faults):
                            start = int.from_bytes(page[8 + 2 * cell : 10 + 2 * cell])
                            rows.append(_columns(_payload(file.fileno(), page, start)))
            yield rows


def apply_log(path: Path) -> None:
    """Writes the write-ahead log's commits into the file, as SQLite will not for a damaged one. Raises OSError."""
    with path.open("r+b", buffering=0) as file, suppress(FileNotFoundError):
        _page(file.fileno(), 1)  # SQLite reports a disk that cannot be read as a damaged file.
        with Path(f"{path}-wal").open("rb", buffering=0) as log:
            salts, uncommitted = os.pread(log.fileno(), 8, 16), {}
            for start in range(_LOG_HEAD, os.fstat(log.fileno()).st_size - PAGE_BYTES, _FRAME.size + PAGE_BYTES):
                number, is_commit, own_salts = _FRAME.unpack(os.pread(log.fileno(), _FRAME.size, start))
                if own_salts != salts or not number:
                    break
                uncommitted[number] = start + _FRAME.size
                while is_commit and uncommitted:
                    number, at = uncommitted.popitem()
                    os.pwrite(file.fileno(), os.pread(log.fileno(), PAGE_BYTES, at), (number - 1) * PAGE_BYTES)
        os.fsync(file.fileno())


@contextmanager
def _noting(faults: list[OSError]) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        faults[-1:] = [error]


def _page(file: int, number: int) -> bytes:
    """Zeros where the file has ended."""
    if number < 1:
        raise ValueError("no such page")
    return os.pread(file, PAGE_BYTES, (number - 1) * PAGE_BYTES).ljust(PAGE_BYTES, b"\0")


def _is_free(file: int, number: int) -> bool:
    place = (number - 2) % _POINTER_MAP_SPAN
    return _page(file, number - place)[5 * (place - 1)] == _FREE_PAGE


def _payload(file: int, page: bytes, at: int) -> bytes:
    """A cell's own part, and the rest from its chain of overflow pages."""
    length, at = _varint(page, at)
    _rowid, at = _varint(page, at)
    if length <= _MOST_LOCAL:
        return page[at : at + length]
    local = _LEAST_LOCAL + (length - _LEAST_LOCAL) % (PAGE_BYTES - 4)
    local = local if local <= _MOST_LOCAL else _LEAST_LOCAL
    parts, link, seen = [page[at : at + local]], page[at + local : at + local + 4], set()
    for left in range(length - local, 0, 4 - PAGE_BYTES):
        number = int.from_bytes(link)
        overflow = _page(file, number)
        # A row's last few bytes may be a number's zeros.
        if number in seen or (left > 8 and not any(overflow)):
            raise ValueError("the chain of overflow pages is broken")
        seen.add(number)
        link = overflow[:4]
        parts.append(overflow[4 : 4 + left])
    return b"".join(parts)


def _columns(payload: bytes) -> list[Column]:
    end, at = _varint(payload, 0)
    types_end = end
    columns: list[Column] = []
    while at < types_end:
        kind, at = _varint(payload, at)
        start, end = end, end + (_NUMBER_BYTES[kind] if kind < 12 else (kind - 12) // 2)
        data = payload[start:end]
        if kind >= 12:
            columns.append(data.decode() if kind % 2 else data)
        elif kind == 7:
            columns.append(struct.unpack(">d", data)[0])
        else:
            columns.append({0: None, 9: 1}.get(kind, int.from_bytes(data, signed=True)))
    return columns


def _varint(data: bytes, at: int) -> tuple[int, int]:
    value = 0
    for place in range(at, at + 8):
        value = value << 7 | data[place] & 0x7F
        if data[place] < 0x80:
            return value, place + 1
    return value << 8 | data[at + 8], at + 9
