"""What eviction goes by, in the table `usage`: each row's share of the budget, site, size, tier and last use."""

from collections.abc import Sequence
from enum import IntEnum
from functools import cache, lru_cache
from sqlite3 import Connection
from zlib import crc32

from publicsuffixlist import PublicSuffixList

from pagetext_common.errors import Code
from pagetext_common.picture import Referrer
from pagetext_common.urls import address_of, host_of
from pagetext_retriever.model.kinds import PICTURE
from pagetext_retriever.model.records import Page, Record

OLD_KEEP_SECONDS = 30 * 24 * 3600
"""Before 0.4, a row's `expires` was this long after its last use."""

# About what a row takes in the indexes.
_INDEX_BYTES = 400
_GONE_AFTER_FAILING_SECONDS = 24 * 3600


class Share(IntEnum):
    """The values are stored."""

    ARTICLES = 0
    PICTURES = 1
    SNAPSHOTS = 2


class Tier(IntEnum):
    """In the order of their eviction. The values are stored. The first two go alone, the others with their page."""

    SET_ASIDE = 0
    MIDDLE = 1
    LIVE = 2
    GONE = 3


def share_of(record: Record) -> Share:
    return Share.PICTURES if record.kind == PICTURE.name else Share.ARTICLES


def tier_of(record: Record, page: Page) -> Tier:
    current = page[0]
    if not (record is current or record.is_first):
        return Tier.SET_ASIDE if record.is_set_aside else Tier.MIDDLE
    return Tier.GONE if is_gone(current) or any(each.is_gone for each in current.shown_by) else Tier.LIVE


def is_gone(current: Record) -> bool:
    """Whether its site is known to have lost it."""
    is_replaced = current.last_error and current.last_error.code in (Code.NOT_FOUND, Code.WORSE_COPY)
    has_long_failed = current.last_error and current.failed_at - current.failing_since > _GONE_AFTER_FAILING_SECONDS
    return bool(current.is_lasting and (current.archived_at or is_replaced or has_long_failed))


def note_row(connection: Connection, key: str, url: str | None, record: Record, tier: Tier, used: float) -> None:
    """Of a row and its snapshot, as they are stored now."""
    connection.execute("DELETE FROM usage WHERE key = ?", [key])
    for table, share in (("pages", share_of(record)), ("snapshots", Share.SNAPSHOTS)):
        query = f"INSERT INTO usage SELECT key, ?, ?, ?, ?, length(value) + {_INDEX_BYTES} FROM {table} WHERE key = ?"
        connection.execute(query, (share, _site(url, record.hosts), tier, used, key))


def _site(url: str | None, hosts: Sequence[str]) -> int:
    """A picture counts for its page's site, and a subdomain for its registered domain."""
    if url and url.startswith(PICTURE.key_prefix):
        url = f"{Referrer.of_key(url).origin}/"
    return _domain_number(host_of(address_of(url)) if url else hosts[0] if hosts else "")


@lru_cache(maxsize=1000)
def _domain_number(host: str) -> int:
    is_address = host[-1:].isdigit() or host.endswith("]")
    return crc32((host if is_address else _suffixes().privatesuffix(host) or host).encode()) >> 1


@cache
def _suffixes() -> PublicSuffixList:
    return PublicSuffixList()
