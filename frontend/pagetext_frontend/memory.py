"""The frontend's short memory of recent articles: memcached in a cluster, a table in embedded mode."""

import logging
import struct
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Protocol, TypeVar

from cachetools import TTLCache
from prometheus_client import Counter
from pymemcache import Client, MemcacheError

from pagetext_common.entry import Rendition
from pagetext_common.segments import Segment

log = logging.getLogger(__name__)

T = TypeVar("T")

_HEAD = struct.Struct("<IIH")
_TIMEOUT = 0.1
_BACK_OFF = 2
_FAULTS = Counter("pagetext_memcached_faults", "Times that memcached was skipped for a while.")
# memcached's limit is 1 MB for an item and its key. Larger articles come from the retriever's cache.
_LARGEST_ITEM = 1_000_000

IN_FLUX = Rendition(Segment(b"", 0, 0), b"")
"""Stands in for a page whose refresh is still under way, so that its old copy is not remembered again."""


class Memory(Protocol):
    def get_many(self, keys: Sequence[str]) -> Mapping[str, Rendition]: ...

    def set_many(self, items: Mapping[str, Rendition]) -> None: ...

    def forget(self, keys: Sequence[str], in_flux: bool) -> None: ...


class InProcess:
    def __init__(self, size: int, seconds: int) -> None:
        self._table: TTLCache[str, Rendition] = TTLCache(size, seconds, getsizeof=lambda r: len(r.json.deflated) + 500)

    def get_many(self, keys: Sequence[str]) -> Mapping[str, Rendition]:
        return {key: found for key in keys if (found := self._table.get(key))}

    def set_many(self, items: Mapping[str, Rendition]) -> None:
        self._table.update(_small(items))

    def forget(self, keys: Sequence[str], in_flux: bool) -> None:
        for key in keys:
            self._table.pop(key, None)
            if in_flux:
                self._table[key] = IN_FLUX


class Memcached:
    """`peers` are the other frontends' memcacheds on this host, which must forget a refreshed page too."""

    def __init__(self, socket: str, peers: Iterable[str], seconds: int) -> None:
        self._own = _Server(socket)
        self._peers = [_Server(peer) for peer in peers]
        self._seconds = seconds

    def get_many(self, keys: Sequence[str]) -> Mapping[str, Rendition]:
        found: dict[str, bytes] = self._own.attempt(lambda client: client.get_many(keys)) or {}
        return {key: _decode(value) for key, value in found.items()}

    def set_many(self, items: Mapping[str, Rendition]) -> None:
        values = {key: _encode(rendition) for key, rendition in _small(items)}
        self._own.attempt(lambda client: client.set_many(values, self._seconds, noreply=True))

    def forget(self, keys: Sequence[str], in_flux: bool) -> None:
        marks = dict.fromkeys(keys, _encode(IN_FLUX))
        for server in (self._own, *self._peers):
            # memcached drops at once what is stored with a negative lifetime.
            server.attempt(lambda client: client.set_many(marks, self._seconds if in_flux else -1, noreply=False))


class _Server:
    """A dead or frozen memcached is only a miss, and costs one time-out now and then."""

    def __init__(self, socket: str) -> None:
        self._client = Client(f"unix:{socket}", connect_timeout=_TIMEOUT, timeout=_TIMEOUT)
        self._retry_at = 0.0

    def attempt(self, call: Callable[[Client], T]) -> T | None:
        if time.monotonic() < self._retry_at:
            return None
        try:
            return call(self._client)
        except (OSError, MemcacheError) as error:
            log.warning("memcached is skipped for %d s: %s", _BACK_OFF, type(error).__name__)
            _FAULTS.inc()
            self._client.close()
            self._retry_at = time.monotonic() + _BACK_OFF
            return None


def _small(items: Mapping[str, Rendition]) -> Iterable[tuple[str, Rendition]]:
    return ((key, item) for key, item in items.items() if len(item.json.deflated) + len(item.hosts) < _LARGEST_ITEM)


def _encode(rendition: Rendition) -> bytes:
    json, hosts = rendition
    return b"".join([_HEAD.pack(json.crc, json.size, len(hosts)), hosts, json.deflated])


def _decode(value: bytes) -> Rendition:
    crc, size, length = _HEAD.unpack_from(value)
    start = _HEAD.size + length
    return Rendition(Segment(memoryview(value)[start:], crc, size), value[_HEAD.size : start])
