"""Gets a book's pictures from the retrievers. None is kept here: the binder reads each again when it packs it."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import suppress

import orjson

from pagetext_common.errors import Code, Failure, PageError
from pagetext_common.segments import as_plain
from pagetext_frontend.lookup.picture_pieces import StoredPicture
from pagetext_frontend.lookup.pictures import Pictures
from pagetext_frontend.model.outcomes import Found, Pending
from pagetext_frontend.model.schemas import Article
from pagetext_frontend.pictures.listing import list_pictures

_READS_AT_ONCE = 4
_READ_SECONDS = 5


def article_of(found: Found) -> Article:
    article: Article = orjson.loads(as_plain([found.article]))
    return article


class BookPictures:
    def __init__(self, pictures: Pictures) -> None:
        self._pictures, self._loop = pictures, asyncio.get_running_loop()
        self._keys: dict[tuple[str, str], str] = {}
        self._failed: set[str] = set()

    async def hand_off(self, url: str, found: Found, with_lead: bool = False) -> None:
        def listed() -> dict[tuple[str, str], str]:
            article = article_of(found)
            article["image"] = article["image"] if with_lead else None
            return {(article["url"], address): key for address, key in list_pictures(article, found).items()}

        keys = await asyncio.to_thread(listed)
        self._keys |= keys
        await self._pictures.hand_off(url, found, keys.values())

    async def are_tried(self, deadline: float) -> bool:
        """Whether every picture's first try has ended by then."""
        keys = iter(dict.fromkeys(self._keys.values()))
        return all(await asyncio.gather(*(self._wait_for(keys, deadline) for _ in range(_READS_AT_ONCE))))

    def read(self, article: Article, address: str) -> bytes | None:
        """For the binder's thread."""
        key = self._keys.get((article["url"], address))
        if key is None or key in self._failed:
            return None
        return asyncio.run_coroutine_threadsafe(self._content(key), self._loop).result(timeout=60)

    async def _content(self, key: str) -> bytes | None:
        picture = await self._pictures.get(key, _READ_SECONDS, for_book=True)
        with suppress(PageError):
            return await picture.read() if isinstance(picture, StoredPicture) else None
        return None

    async def _wait_for(self, keys: Iterator[str], deadline: float) -> bool:
        for key in keys:
            outcome = await self._pictures.get(key, max(0, deadline - time.monotonic()), for_book=True)
            if _is_untried(outcome):
                return False
            if not isinstance(outcome, StoredPicture):
                self._failed.add(key)
        return True


def _is_untried(outcome: StoredPicture | Failure | Pending) -> bool:
    """`unavailable` is this server's own trouble, such as a full queue, and says nothing of the picture."""
    if isinstance(outcome, Pending):
        return not outcome.last_error
    return isinstance(outcome, Failure) and outcome.code is Code.UNAVAILABLE
