"""A store's file that was set aside as damaged. It answers for the rows that have not been copied out of it yet."""

import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, Self

from pagetext_retriever.store import raw_file
from pagetext_retriever.store.database import delete_file

_WAIT_SECONDS = 5


class NotCopiedYet(Exception):
    """SQL cannot tell whether the damaged file has this row. The salvage may still find it."""

    def __init__(self, worth_waiting: bool) -> None:
        self.worth_waiting = worth_waiting


class DamagedFile:
    def __init__(self, path: Path) -> None:
        self.path, self._wait_until = path, time.monotonic() + _WAIT_SECONDS

    @classmethod
    def beside(cls, store: Path) -> list[Self]:
        """Newest first."""
        return [cls(path) for path in sorted(store.parent.glob(f"{store.name}.damaged-*"), reverse=True)]

    @classmethod
    def set_aside(cls, store: Path) -> Self:
        raw_file.apply_log(store)
        path = store.rename(f"{store}.damaged-{time.time_ns()}")
        delete_file(store)
        return cls(path)

    def run(self, sql: str, *values: object) -> list[Any]:
        address = f"{self.path.absolute().as_uri()}?mode=ro&immutable=1"
        try:
            with closing(sqlite3.connect(address, uri=True)) as connection:
                connection.execute("PRAGMA writable_schema = ON")  # Lets a file open that was cut short.
                return connection.execute(sql, values).fetchall()
        except (sqlite3.Error, UnicodeDecodeError):
            raise NotCopiedYet(worth_waiting=time.monotonic() < self._wait_until) from None

    def has_table(self, name: str) -> bool:
        """An older release's file lacks some."""
        return bool(self.run("SELECT 1 FROM sqlite_master WHERE name = ?", name))

    def count(self, table: str) -> int | None:
        """How many rows the table had, by whichever of its B-trees is whole."""
        for way in (f"INDEXED BY sqlite_autoindex_{table}_1", "INDEXED BY expires_idx", "NOT INDEXED"):
            with suppress(NotCopiedYet):
                return int(self.run(f"SELECT count(1) FROM {table} {way}")[0][0])
        return None
