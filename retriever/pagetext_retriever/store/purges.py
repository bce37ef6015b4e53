"""The marks that purges leave, here or in the object store. A mark covers each copy whose visit did not know of it."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, Self

from pagetext_common.exchange import Purge
from pagetext_common.urls import digest
from pagetext_retriever.model.records import Record


class Mark(NamedTuple):
    name: str
    """A digest, or a host such as `.com.example.`"""
    token: str
    date: float = 0
    """Only for a mark of 0.3. It spares that release's copies from after this time."""

    @classmethod
    def of(cls, purge: Purge) -> Self:
        return cls(digest(purge.url) if purge.url else _host_name(purge.host), purge.token)

    @property
    def last_name(self) -> str:
        """The end of the range of names that it takes."""
        return f"{self.name}\x7f" if self.name.startswith(".") else self.name


class Purges:
    """All that are known. Both the event loop and the store's thread use it."""

    def __init__(self) -> None:
        self._marks: dict[str, dict[Mark, int]] = {}
        self.count = 0
        """Noted when a visit begins, for `known`."""

    def add(self, mark: Mark) -> bool:
        """False if it is known."""
        marks = self._marks.setdefault(mark.name, {})
        if is_new := mark not in marks:
            marks[mark] = self.count
            self.count += 1
        return is_new

    def known(self, page: str, record: Record, count: int) -> list[str]:
        """The `purges` of a record whose visit began at this count. `page` is its key's digest."""
        return sorted({*record.purges, *(mark.token for mark, number in self._of(page, record) if number < count)})

    def tokens(self, addresses: Iterable[str], hosts: Iterable[str] = ()) -> list[str]:
        """Of all purges of these digests and hosts."""
        return sorted({mark.token for mark, _ in self._named(addresses, hosts)})

    def covers(self, page: str, record: Record) -> bool:
        shared = {address for each in record.shown_by for address in each.addresses}
        if shared and all({*self.tokens(each.addresses)} - {*each.purges} for each in record.shown_by):
            return True
        return any(
            mark.token not in record.purges and not 0 < mark.date < record.accepted_at and mark.name not in shared
            for mark, _ in self._of(page, record)
        )

    def _of(self, page: str, record: Record) -> Iterator[tuple[Mark, int]]:
        return self._named([page, *record.addresses], record.hosts)

    def _named(self, addresses: Iterable[str], hosts: Iterable[str]) -> Iterator[tuple[Mark, int]]:
        if self._marks:
            domains = (host.split(".", start)[-1] for host in hosts for start in range(host.count(".") + 1))
            for name in names_of(addresses, domains):
                yield from self._marks.get(name, {}).copy().items()


def names_of(addresses: Iterable[str], hosts: Iterable[str]) -> set[str]:
    """What a purge can find a page by."""
    return {*addresses, *map(_host_name, hosts)}


def _host_name(host: str) -> str:
    """`.com.example.www.`, so that a host and its subdomains are one range of the index."""
    return f".{'.'.join(reversed(host.split('.')))}."
