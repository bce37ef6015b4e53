"""The store's chores, each done in slices of a few tens of milliseconds."""

import time
from collections.abc import Callable

from prometheus_client import Gauge

from pagetext_retriever.store.copies import Copies
from pagetext_retriever.store.purging import Purging
from pagetext_retriever.store.room import Room
from pagetext_retriever.store.salvage import Salvage
from pagetext_retriever.store.tables import Tables

_USES_EVERY_SECONDS = 10
_REPORT_EVERY_SECONDS = 10
_BYTES = Gauge("pagetext_store_bytes", "The size of the store's file.")
_ROWS = Gauge("pagetext_store_rows", "Copies in the store, with feeds and failures.")

Chore = Callable[[], bool]
"""Does one slice, and says whether there was anything to do."""


class Housekeeping:
    def __init__(self, tables: Tables) -> None:
        self._tables, self._database = tables, tables.database
        self.room, self.purging, self.copies = Room(tables), Purging(tables), Copies(tables)
        self.keep_snapshots, self.keep_days = True, 0
        self._salvage: Salvage | None = None
        self._uses_due = time.monotonic() + _USES_EVERY_SECONDS
        self._report_due = self._measure_due = 0.0

    @property
    def chores(self) -> list[Chore]:
        removals = [self.purging.step, self._evict_ahead, self._expire, self._drop_snapshots]
        return [
            self.salvage,
            self.copies.sweep,
            self.room.measure_old_rows,
            *removals,
            self._measure_when_due,
            self._write_uses_when_due,
            self._shrink,
            self._report_when_due,
        ]

    @property
    def is_salvage_stalled(self) -> bool:
        return bool(self._tables.damaged and self._salvage and self._salvage.is_waiting)

    def salvage(self) -> bool:
        if not self._tables.damaged:
            return False
        self._salvage = self._salvage or Salvage(self._tables)
        return self._salvage.step(self.keep_snapshots)

    def _evict_ahead(self) -> bool:
        return self._database.space().used > self._tables.budget - self.room.headroom and self.room.evict()

    def _expire(self) -> bool:
        return self.keep_days > 0 and self.room.expire(self.keep_days)

    def _drop_snapshots(self) -> bool:
        return not self.keep_snapshots and self.room.drop_snapshots()

    def _write_uses_when_due(self) -> bool:
        if time.monotonic() < self._uses_due:
            return False
        busy = self.room.write_uses()
        if not self._tables.uses:
            self._uses_due = time.monotonic() + _USES_EVERY_SECONDS
        return busy

    def _shrink(self) -> bool:
        """Some free pages stay, since the next writes would take them back."""
        space = self._database.space()
        spare = space.free - self.room.headroom * (1 if space.size > self._tables.budget else 2)
        if spare <= 0:
            return False
        self._database.shrink(min(spare, self.room.slice_bytes))
        return self._database.space().size < space.size

    def _measure_when_due(self) -> bool:
        """Counting reads a whole index, so a large store is counted less often."""
        if (now := time.monotonic()) > self._measure_due:
            _BYTES.set(self._database.space().size)
            _ROWS.set(self._database.run("SELECT count(*) FROM pages")[0][0])
            self._measure_due = now + min(300, 200 * (time.monotonic() - now))
        return False

    def _report_when_due(self) -> bool:
        if self.room.removed and time.monotonic() > self._report_due:
            self._report_due = time.monotonic() + _REPORT_EVERY_SECONDS
            self.room.report()
        return False
