"""A purge's mark. It is written first, and hides the rows that it covers until housekeeping has deleted them."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self

from pagetext_common.exchange import Purge
from pagetext_common.urls import digest
from pagetext_retriever.model.records import Record


@dataclass(eq=False)
class PurgeMark:
    low: str
    high: str
    """The range of names that it takes."""
    last_rowid: int
    """Pages that were written later have a higher one. Salvaged pages have a negative one."""
    removed: set[str] = field(default_factory=set)

    @classmethod
    def of(cls, purge: Purge, last_rowid: int) -> Self:
        return cls.of_name(digest(purge.url) if purge.url else _host_name(purge.host), last_rowid)

    @classmethod
    def of_name(cls, name: str, last_rowid: int) -> Self:
        return cls(name, f"{name}\x7f" if name.startswith(".") else name, last_rowid)

    def covers(self, key: str, rowid: int, names: Iterable[str]) -> bool:
        return rowid <= self.last_rowid and any(self.low <= name <= self.high for name in (key, *names))


class DatedPurges:
    """The purges that have left a mark in the object store. Each covers the copies from before its date."""

    def __init__(self) -> None:
        self.dates: dict[str, float] = {}

    def add(self, name: str, at: float) -> bool:
        """False if it is known."""
        if is_new := at > self.dates.get(name, 0):
            self.dates[name] = at
        return is_new

    def covers(self, key: str, record: Record) -> bool:
        if not self.dates:
            return False
        domains = (host.split(".", start)[-1] for host in record.hosts for start in range(host.count(".") + 1))
        made_at = record.accepted_at or record.checked_at or record.failed_at
        return any(self.dates.get(name, 0) >= made_at > 0 for name in (key, *names_of(record.addresses, domains)))


def names_of(addresses: Iterable[str], hosts: Iterable[str]) -> set[str]:
    """What a purge can find a page by."""
    return {*addresses, *map(_host_name, hosts)}


def _host_name(host: str) -> str:
    """`.com.example.www.`, so that a host and its subdomains are one range of the index."""
    return f".{'.'.join(reversed(host.split('.')))}."
