"""The frontend's memory cache of recent articles: memcached in a cluster, a table in embedded mode."""

import asyncio
import logging
import struct
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import filterfalse
from socket import SO_SNDBUF, SOL_SOCKET
from typing import Protocol, TypeVar

from cachetools import TTLCache
from prometheus_client import Counter
from pymemcache import Client, MemcacheError
from pymemcache.client import base

from pagetext_common.segments import Segment
from pagetext_frontend.model.outcomes import Found

log = logging.getLogger(__name__)

T = TypeVar("T")

_HEAD = struct.Struct("<IIHI")
_TIMEOUT = 0.1
_BACK_OFF = 2
_FLAG = "local-copy-holds"
# Python's memory overhead for each item, in bytes.
_OVERHEAD = 600
_FAULTS = Counter("pagetext_memcached_faults", "Times that memcached was skipped for a while.")
# memcached's limit is 1 MB for an item and its key. Larger articles come from the retriever's cache.
_LARGEST_ITEM = 1_000_000

# pymemcache reads 4 KB at a time, and copies what is left of a read after each item.
base.RECV_SIZE = 32 * 1024


class Memory(Protocol):
    def get_many(self, keys: Sequence[str]) -> Mapping[str, Found]:
        """The result may hold other keys too, and is valid only until the next call."""

    def set_many(self, items: Mapping[str, Found]) -> None: ...

    def forget(self, keys: Sequence[str]) -> None: ...

    def clear(self, peers_too: bool) -> None: ...


class InProcess:
    def __init__(self, size: int, seconds: int) -> None:
        self._table: TTLCache[str, Found] = TTLCache(size, seconds, getsizeof=lambda found: _size(found) + _OVERHEAD)

    def get_many(self, keys: Sequence[str]) -> Mapping[str, Found]:
        return {key: found for key in keys if (found := self._table.get(key))}

    def set_many(self, items: Mapping[str, Found]) -> None:
        self._table.update(_small(items))

    def forget(self, keys: Sequence[str]) -> None:
        for key in keys:
            self._table.pop(key, None)

    def clear(self, peers_too: bool) -> None:
        self._table.clear()


class LocalCopy:
    """An in-process copy of recent memcached reads. Reading them again would cost more than the rest of a batch."""

    def __init__(self, size: int, seconds: float) -> None:
        self._size, self._seconds = size, seconds
        self.clear()

    def clear(self) -> None:
        self.articles: dict[str, Found] = {}
        self._room, self._until = self._size, time.monotonic() + self._seconds

    def expire(self) -> None:
        if time.monotonic() > self._until:
            self.clear()

    def merge(self, keys: Sequence[str], values: Mapping[str, bytes]) -> Mapping[str, Found]:
        """Adds `values` if there is room, and returns the articles for `keys` from both."""
        found = {key: _decode(value) for key, value in values.items()}
        if found and self._room <= 0:
            return {key: self.articles[key] for key in keys if key in self.articles} | found
        self._room -= sum(map(len, values.values())) + _OVERHEAD * len(values)
        self.articles |= found
        return self.articles


class Memcached:
    """`peers` are the other frontends' memcacheds on this host, which must forget a refreshed page too.

    The local copy is valid only while memcached holds a flag key, which a refresh, a purge or a restart removes.
    """

    def __init__(self, socket: str, peers: Iterable[str], size: int, seconds: int) -> None:
        self._own = _Server(socket)
        self._peers = [_Server(peer) for peer in peers]
        self._seconds = seconds
        self._local = LocalCopy(size // 4, seconds / 10)
        self._flag_seen = False

    def get_many(self, keys: Sequence[str]) -> Mapping[str, Found]:
        local = self._local
        local.expire()
        wanted = list(filterfalse(local.articles.__contains__, keys))
        if self._flag_seen and not wanted:
            return local.articles
        values = self._read([_FLAG, *wanted])
        # One read of the flag serves this turn of the event loop, since all its requests arrived before the read.
        self._flag_seen = True
        asyncio.get_running_loop().call_soon(setattr, self, "_flag_seen", False)
        if values.pop(_FLAG, None) is None:
            values |= self._read(list(filter(local.articles.__contains__, keys)))
            local.clear()
            self._own.attempt(lambda client: client.set(_FLAG, b"", noreply=True))
        return local.merge(keys, values)

    def set_many(self, items: Mapping[str, Found]) -> None:
        values = {key: _encode(found) for key, found in _small(items)}
        self._own.attempt(lambda client: client.set_many(values, self._seconds, noreply=True))

    def forget(self, keys: Sequence[str]) -> None:
        self._local.clear()
        for server in (self._own, *self._peers):
            server.attempt(lambda client: client.delete_many([*keys, _FLAG], noreply=False))

    def clear(self, peers_too: bool) -> None:
        self._local.clear()
        self._own.flush()
        for peer in self._peers if peers_too else ():
            peer.attempt(_flush)

    def _read(self, keys: Sequence[str]) -> dict[str, bytes]:
        return self._own.attempt(lambda client: client.get_many(keys)) or {}


class _Client(Client):  # type: ignore[misc]
    def check_key(self, key: str, key_prefix: bytes) -> bytes:
        """Keys are digests, so they need no checking."""
        return key.encode()

    def _connect(self) -> None:
        """The send buffer holds a whole batch, so that storing one does not block."""
        super()._connect()
        self.sock.setsockopt(SOL_SOCKET, SO_SNDBUF, 1 << 20)


class _Server:
    """A dead or frozen memcached is only a miss, and costs one time-out now and then."""

    def __init__(self, socket: str) -> None:
        self._client = _Client(f"unix:{socket}", connect_timeout=_TIMEOUT, timeout=_TIMEOUT)
        self._retry_at = 0.0
        self._flush_pending = False

    def flush(self) -> None:
        """Empties memcached. If that fails now, it is retried before any later call."""
        self._flush_pending = True
        self.attempt(lambda _client: None)

    def attempt(self, call: Callable[[Client], T]) -> T | None:
        if time.monotonic() < self._retry_at:
            return None
        try:
            if self._flush_pending:
                _flush(self._client)
                self._flush_pending = False
            return call(self._client)
        except (OSError, MemcacheError) as error:
            log.warning("memcached is skipped for %d s: %s", _BACK_OFF, type(error).__name__)
            _FAULTS.inc()
            self._client.close()
            self._retry_at = time.monotonic() + _BACK_OFF
            return None


def _flush(client: Client) -> None:
    client.flush_all(noreply=False)


def _small(items: Mapping[str, Found]) -> Iterable[tuple[str, Found]]:
    return ((key, item) for key, item in items.items() if _size(item) < _LARGEST_ITEM)


def _size(found: Found) -> int:
    return len(found.article.deflated) + len(found.hosts) + len(found.pictures)


def _encode(found: Found) -> bytes:
    article, hosts, pictures = found.article, found.hosts, found.pictures
    head = _HEAD.pack(article.crc, article.size, len(hosts), len(pictures))
    return b"".join([head, hosts, pictures, article.deflated])


def _decode(value: bytes) -> Found:
    crc, size, of_hosts, of_pictures = _HEAD.unpack_from(value)
    start = (middle := _HEAD.size + of_hosts) + of_pictures
    article = Segment(value[start:], crc, size)
    return Found("frontend", article, value[_HEAD.size : middle], False, None, value[middle:start])
