"""Which of a web archive's captures stands in for a dead link, or for an archived article's lost picture."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import closing
from dataclasses import replace
from functools import partial

from cachetools import TTLCache

from pagetext_common.errors import PageError
from pagetext_common.urls import address_of, digest
from pagetext_retriever.extract.html.judge.addresses import lost_story
from pagetext_retriever.model.kinds import PICTURE
from pagetext_retriever.model.results import Failed, NewCopy
from pagetext_retriever.reading.assignment import Assignment
from pagetext_retriever.reading.failures import failure_of
from pagetext_retriever.reading.pages import Pages, Whole
from pagetext_retriever.settings import RetrieverSettings
from pagetext_retriever.sources.archive import Unanswered, Unplayable, WebArchive
from pagetext_retriever.sources.captures import Captures, earlier_captures

Keep = Callable[[Whole, Captures, list[str]], Awaitable[NewCopy]]
"""Makes the copy from a capture and the addresses that it took, while its bytes are still open."""

_MOST_TRACKED = 50_000


class DeadLinks:
    def __init__(self, settings: RetrieverSettings, pages: Pages) -> None:
        self._settings, self._pages, self.archive = settings, pages, WebArchive(settings)
        self._reading = 0
        # By digest. A missing name is retried within seconds, and the archive would only say the same.
        self._missed: TTLCache[str, bool] = TTLCache(_MOST_TRACKED, settings.failure_seconds)

    async def read(self, asked: Assignment, failed: Failed, keep: Keep, *, refresh: bool) -> NewCopy | Failed:
        """Whatever goes wrong here, the failure stays the site's."""
        if digest(asked.key) in self._missed and not refresh:
            return failed
        # The rest of the queue is kept for live pages.
        if self._reading >= self._settings.queue_size * 3 / 4:
            return self._noted(failed, "Too many links wait for the web archive, so it was not asked.")
        self._reading += 1
        try:
            if copy := await self._first_usable(asked, keep):
                return copy
        except Unanswered as error:
            return self._noted(failed, error.failure.message)
        except Exception as error:
            failure_of(error, self._settings)  # Logs a fault in pagetext.
        finally:
            self._reading -= 1
        if failed.failure.retryable:
            self._missed[digest(asked.key)] = True
        return failed

    async def _first_usable(self, asked: Assignment, keep: Keep) -> NewCopy | None:
        """Raises Unanswered, also if none is usable but one could not be played back."""
        was_unplayable = False
        async for captures in self._candidates(asked):
            with closing(captures):
                try:
                    whole = await self._pages.read(own := replace(asked, visited=[]), captures)
                except Unplayable:
                    was_unplayable = True
                except Unanswered:
                    raise
                except PageError:
                    continue
                else:
                    assert isinstance(whole, Whole)
                    return await keep(whole, captures, own.visited)
        if was_unplayable:
            raise Unanswered
        return None

    async def _candidates(self, asked: Assignment) -> AsyncIterator[Captures]:
        """The link goes before the addresses that it redirects to, since the last may be a site's one error page."""
        link, kind = address_of(asked.key), PICTURE if asked.archived_at else None
        way = [link] if kind else asked.visited[:-1] if lost_story(asked.visited) else asked.visited
        for address in dict.fromkeys(way):
            captures = partial(Captures, self.archive, asked.ticket, link, address, kind=kind)
            yield (newest := captures("".join(filter(str.isdigit, asked.archived_at))))
            if newest.nearest and (
                times := await earlier_captures(self.archive, asked.ticket, address, newest.nearest)
            ):
                # A domain may have been parked for years, so the later tries go far back.
                for timestamp in dict.fromkeys([*reversed(times[-2:]), times[(len(times) - 1) // 2], times[0]]):
                    yield captures(timestamp)

    def _noted(self, failed: Failed, note: str) -> Failed:
        message, seconds = f"{failed.failure.message} {note} Ask again later.", self._settings.failure_seconds
        return replace(failed, failure=replace(failed.failure, message=message, retry_after=seconds))
