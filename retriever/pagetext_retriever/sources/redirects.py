"""Following redirects, whether a status, a page or a script makes them."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

from pagetext_common.errors import OPEN_IT, Code, PageError
from pagetext_common.urls import normalise, resolve, route_of
from pagetext_retriever.model.document import Redirect
from pagetext_retriever.settings import RetrieverSettings

T = TypeVar("T")


async def follow(url: str, get: Callable[[str], Awaitable[T | Redirect]], settings: RetrieverSettings) -> T:
    """The first thing that `get` gives that is no redirect."""
    for _ in range(settings.max_redirects + 1):
        found = await get(url)
        if not isinstance(found, Redirect):
            return found
        url = next_address(url, found.location, settings)
    message = f"The page redirects more than {settings.max_redirects} times, perhaps in a loop. {OPEN_IT}"
    raise PageError(Code.TOO_MANY_REDIRECTS, message)


def next_address(url: str, location: str, settings: RetrieverSettings) -> str:
    target = resolve(url, location)
    if target is None:
        raise PageError(
            Code.INVALID_URL, f"The page redirects to an address that is not an http or https URL. {OPEN_IT}"
        )
    try:
        normalise(target, settings.max_url_bytes)
    except PageError as error:
        cause = error.failure.message.partition(". ")[0]
        raise PageError(Code.INVALID_URL, f"The page redirects to a bad address: {cause}. {OPEN_IT}") from None
    # A site that adds tracking parameters itself would loop if they were dropped.
    return target.partition("#")[0] + route_of(target)
