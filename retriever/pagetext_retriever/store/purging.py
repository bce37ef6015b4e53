"""Deleting the rows that purges have hidden, a slice at a time."""

from contextlib import suppress

from pagetext_common.picture import KEY_PREFIX, Referrer, address_page
from pagetext_common.urls import digest, host_of
from pagetext_retriever.model.kinds import PICTURE
from pagetext_retriever.store.purges import Mark
from pagetext_retriever.store.rows import BAD_ROW, page_of, peek_record, unseal
from pagetext_retriever.store.tables import PurgeProgress, Tables

_SLICE_ROWS = 100


class Purging:
    def __init__(self, tables: Tables) -> None:
        self._tables, self._database = tables, tables.database
        self._slice_bytes = self._database.log_bytes // 8
        self.stray: dict[str, None] = {}
        """URLs whose rows another retriever's purge took. They may have been written to the object store after it."""

    def step(self) -> bool:
        """A purge ends when no file has its pages' bytes: not a damaged one, the log, nor this one's free pages."""
        tables = self._tables
        tables.load_marks()
        for mark, progress in tables.unfinished.items():
            if progress.after:
                self._remove_some(mark, progress, progress.after)
                return True
        if tables.damaged or not tables.unfinished:
            return False
        if self._database.space().free:
            self._database.shrink(self._slice_bytes)
            if self._database.space().free:
                return True
        tables.save_marks(dict.fromkeys(tables.unfinished, True))
        self._database.empty_log()
        tables.unfinished.clear()
        return True

    def _stop_healing(self, token: str, pictures: list[str]) -> None:
        """Purges their signed addresses too. A frontend cannot if their page is not stored, as an upload is not."""
        purges, marks = self._tables.purges, []
        for key in pictures:
            if token not in purges.tokens([], [host_of(key), host_of(Referrer.of_key(key).origin)]):
                marks.append(Mark(digest(address_page(key)), token))
        if new := list(filter(purges.add, marks)):
            self._tables.save_marks(dict.fromkeys(new, True))

    def _remove_some(self, mark: Mark, progress: PurgeProgress, after: tuple[str, str]) -> None:
        covered, pictures, size, last = [], [], 0, None
        query = """SELECT value, (SELECT length(value) FROM snapshots WHERE key = ?1) FROM pages WHERE key = ?1"""
        for last in self._tables.named_by(mark, after, min(_SLICE_ROWS, max(1, self._slice_bytes >> 13))):
            for value, snapshot_size in self._database.run(query, key := last[1]):
                url, is_covered = None, True
                with suppress(*BAD_ROW):
                    header = unseal(key, value)[0]
                    url = header.get("url")
                    # Decoding is half of the work, and the mark plainly covers most rows that it names.
                    if mark.date or mark.token in header.get("purges", ()) or header.get("kind") == PICTURE.name:
                        is_covered = self._tables.purges.covers(page_of(key), peek_record(key, value)[1])
                covered += [key] * is_covered
                size += len(value or b"") + (snapshot_size or 0)
                if is_covered and url and url.startswith(KEY_PREFIX):
                    pictures.append(url)
                if is_covered and url and progress.is_foreign:
                    self.stray[url] = None
            if size > self._slice_bytes:
                break
        self._stop_healing(mark.token, pictures)
        self._tables.remove(covered)
        self._database.shrink(self._slice_bytes)
        progress.removed.update(map(page_of, covered))
        progress.after = last
