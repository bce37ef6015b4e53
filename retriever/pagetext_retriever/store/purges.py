"""A purge's mark. It is written first, and hides the rows that it covers until housekeeping has deleted them."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self

from pagetext_common.exchange import Purge
from pagetext_common.urls import digest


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
        if purge.url:
            return cls(digest(purge.url), digest(purge.url), last_rowid)
        return cls(_host_name(purge.host), f"{_host_name(purge.host)}\x7f", last_rowid)

    def covers(self, key: str, rowid: int, names: Iterable[str]) -> bool:
        return rowid <= self.last_rowid and any(self.low <= name <= self.high for name in (key, *names))


def names_of(addresses: Iterable[str], hosts: Iterable[str]) -> set[str]:
    """What a purge can find a page by."""
    return {*addresses, *map(_host_name, hosts)}


def _host_name(host: str) -> str:
    """`.com.example.www.`, so that a host and its subdomains are one range of the index."""
    return f".{'.'.join(reversed(host.split('.')))}."
