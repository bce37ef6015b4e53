"""Keeping the disk budget. Articles, pictures and snapshots each have a share that the others cannot take."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice, product

import prometheus_client

from pagetext_retriever.model.records import Record
from pagetext_retriever.store import usage
from pagetext_retriever.store.database import HAS_USAGE, delete
from pagetext_retriever.store.rows import BAD_ROW, page_of, peek_record
from pagetext_retriever.store.tables import OF_PAGE, Tables
from pagetext_retriever.store.usage import Share, Tier

log = logging.getLogger(__name__)

# In the order in which they give way, when several are over their share.
_FRACTIONS = {Share.SNAPSHOTS: 1 / 6, Share.PICTURES: 1 / 3, Share.ARTICLES: 1 / 2}
_LARGE_SITE = 1 / 10
# About what the deletion of one page adds to the write-ahead log.
_LOG_BYTES_PER_ROW = 64 * 1024
_MOST_SEARCHED = 5000
_EVICTED = "evicted to keep the disk budget"
_EVICTIONS = prometheus_client.Counter("pagetext_store_evictions", "What a full disk budget has removed.", ["share"])
for _share in ("articles", "pictures", "snapshots", "revisions"):  # An alert sees a rise only from a known zero.
    _EVICTIONS.labels(_share)


class Room:
    def __init__(self, tables: Tables) -> None:
        self._tables, self._database = tables, tables.database
        self._slice_rows = max(1, min(100, self._database.log_bytes // _LOG_BYTES_PER_ROW))
        self.slice_bytes = self._database.log_bytes // 8
        self.headroom = min(tables.budget // 32, 16 << 20)
        self.removed: Counter[tuple[str, str]] = Counter()
        self._measured_to: str | None = ""

    def measure_old_rows(self) -> bool:
        """A chore: notes the usage of the rows from before 0.4. Nothing is evicted until that is done."""
        if self._is_measured():
            return False
        query = """SELECT key, EXISTS (SELECT 1 FROM usage WHERE key = pages.key) FROM pages
            WHERE key > ? ORDER BY key LIMIT ?"""
        found, size = self._database.run(query, self._measured_to, self._slice_rows), 0
        last = None
        with self._database.transaction() as connection:
            for last, is_noted in found:
                query = "SELECT value, expires FROM pages WHERE key = ?"
                for value, expires in () if is_noted else connection.execute(query, [last]).fetchall():
                    url, record, size = None, Record(), size + len(value or b"")
                    with suppress(*BAD_ROW):
                        url, record = peek_record(last, value)
                    used = min(self._tables.now(), (expires or float("inf")) - usage.OLD_KEEP_SECONDS)
                    usage.note_row(connection, last, url, record, usage.tier_of(record, [record]), used)
                if size > self.slice_bytes:
                    break
            if last is None:
                connection.execute(f"PRAGMA user_version = {HAS_USAGE}")
        self._measured_to = last
        return True

    def has_room(self, needed: int) -> bool:
        """A file that is still over a lowered budget may be written to, as long as it does not grow."""
        space = self._database.space()
        if space.used + needed <= max(self._tables.budget, space.size):
            return True
        return needed <= self._tables.budget and not self._is_measured()

    def evict(self, share: Share = Share.ARTICLES, needed: int = 0) -> bool:
        """One slice, to make room for `needed` bytes in a share. False if there can be none. Claims never go."""
        if not self._is_measured():
            return self.measure_old_rows()
        held = Counter(dict(self._database.run("SELECT share, bytes FROM sites WHERE share IN (0,1,2) AND site = -1")))
        usable = self._tables.budget - self.headroom - (self._database.space().used - held.total())
        if needed and needed > max(usable * _FRACTIONS[share], usable - held.total() + held[share]):
            return False
        over = [each for each, part in _FRACTIONS.items() if held[each] + needed * (each is share) > usable * part]
        # What the object store holds is not lost, so all of that goes before anything that it lacks.
        harmless = dict.fromkeys([*over, *_FRACTIONS]) if self._tables.copy_target else ()
        return any(self._evict_from(each, held[each], copied=True) for each in harmless) or any(
            self._evict_from(each, held[each], copied=False) for each in over
        )

    def expire(self, days: int) -> bool:
        before, copied = self._tables.now() - days * 24 * 3600, bool(self._tables.copy_target)
        for share, tier in product((Share.ARTICLES, Share.PICTURES), (Tier.LIVE, Tier.GONE)):
            if keys := self._least_used(share, tier, f"used < {before}", copied):
                self.removed["pages", f"expired after {days} days"] += self._remove_pages(keys)
                return True
        return False

    def drop_snapshots(self) -> bool:
        keys = [key for (key,) in self._database.run("SELECT key FROM snapshots LIMIT ?", self._slice_rows)]
        if keys:
            self.removed["snapshots", "removed: PAGETEXT_SNAPSHOTS is off"] += self._remove_snapshots(keys)
        return bool(keys)

    def write_uses(self, pages: Sequence[str] | None = None) -> bool:
        pages = list(islice(self._tables.uses, self._slice_rows)) if pages is None else pages
        if pages:
            with self._database.transaction() as connection:
                uses = [(page, self._tables.uses[page]) for page in pages]
                connection.executemany(f"UPDATE usage SET used = ?2 WHERE {OF_PAGE}", uses)
            for page in pages:
                del self._tables.uses[page]
        return bool(pages)

    def report(self) -> None:
        for (what, why), count in (+self.removed).items():
            is_loss = what == "articles" and not (self._tables.copy_target and why == _EVICTED)
            advice = ". Raise PAGETEXT_CACHE_BYTES to keep more" if is_loss else ""
            log.log(logging.WARNING if is_loss else logging.INFO, "%d %s %s%s", count, what, why, advice)
        self.removed.clear()

    def _is_measured(self) -> bool:
        if self._measured_to is not None and self._database.run("PRAGMA user_version") == [(HAS_USAGE,)]:
            self._measured_to = None
        return self._measured_to is None

    def _evict_from(self, share: Share, held: int, copied: bool) -> bool:
        for tier, keys in self._candidates(share, held, copied):
            what = share.name.lower()
            if share is Share.SNAPSHOTS:
                count = self._remove_snapshots(keys)
            elif tier < Tier.LIVE:
                self._tables.remove(keys := self._one_slice(keys))
                what, count = "revisions", len(keys)
            else:
                count = self._remove_pages(keys)
            is_early = self._tables.copy_target and not copied
            self.removed[what, _EVICTED + ", before they were in the object store" * bool(is_early)] += count
            _EVICTIONS.labels(what).inc(count)
            return True
        return False

    def _candidates(self, share: Share, held: int, copied: bool) -> Iterator[tuple[Tier, Sequence[str]]]:
        """In each tier the sites that hold over a tenth give way first, the largest before the others."""
        query = "SELECT site FROM sites WHERE share = ? AND bytes > ? AND site >= 0 ORDER BY bytes DESC"
        large = [f"site = {site}" for (site,) in self._database.run(query, share, held * _LARGE_SITE)]
        for tier, condition in product(Tier, [*large, "1"]):
            if keys := self._least_used(share, tier, condition, copied):
                yield tier, keys

    def _least_used(self, share: Share, tier: Tier, condition: str, copied: bool) -> list[str]:
        """A slice's worth of keys. With `copied`, only of pages that the object store has in full."""
        query = f"SELECT key FROM usage WHERE share = {share} AND tier = {tier} AND {condition} ORDER BY used"
        if copied:
            query = f"""SELECT key FROM ({query} LIMIT {_MOST_SEARCHED}) AS found WHERE NOT EXISTS (
                SELECT 1 FROM pages WHERE key BETWEEN substr(found.key, 1, 32) AND substr(found.key, 1, 32) || '~'
                AND NOT EXISTS (SELECT 1 FROM copied WHERE key = pages.key AND target = ?))"""
        values = [self._tables.copy_target] * copied
        return [key for (key,) in self._database.run(f"{query} LIMIT ?", *values, self._slice_rows)]

    def _remove_pages(self, keys: Sequence[str]) -> int:
        """Removes a slice of their pages, unless some have uses that must be written down first."""
        if used := [page for page in dict.fromkeys(map(page_of, keys)) if page in self._tables.uses]:
            self.write_uses(used)
            return 0
        pages = dict.fromkeys(map(page_of, self._one_slice(keys)))
        query = f"SELECT key FROM usage WHERE {OF_PAGE}"
        self._tables.remove([key for page in pages for (key,) in self._database.run(query, page)])
        return len(pages)

    def _remove_snapshots(self, keys: Sequence[str]) -> int:
        keys = self._one_slice(keys)
        with self._database.transaction() as connection:
            delete(connection, ["snapshots"], keys)
            connection.executemany(f"DELETE FROM usage WHERE key = ? AND share = {Share.SNAPSHOTS}", zip(keys))
        return len(keys)

    def _one_slice(self, keys: Sequence[str]) -> Sequence[str]:
        """The first of these keys, up to a slice's worth of bytes."""
        total = 0
        for count, key in enumerate(keys, 1):
            total += self._database.run("SELECT total(bytes) FROM usage WHERE key = ?", key)[0][0]
            if total >= self.slice_bytes:
                return keys[:count]
        return keys
