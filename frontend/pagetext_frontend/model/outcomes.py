"""The outcome for one URL: an article, a failure, or pending."""

from typing import NamedTuple

from pagetext_common.errors import Failure
from pagetext_common.exchange import CacheName
from pagetext_common.segments import Segment

# Values computed from a URL are cached for RECENT_URLS of them, if the URL is shorter than USUAL_URL.
RECENT_URLS, USUAL_URL = 10_000, 500


class Doubtful(NamedTuple):
    """An owner's copy that is to be compared with the neighbours'."""

    entry: bytes
    received_at: float
    """On the monotonic clock."""


class Found(NamedTuple):
    cache: CacheName
    article: Segment
    hosts: bytes
    """The hosts that were visited for the article, space-separated."""
    provisional: bool = False
    doubtful: Doubtful | None = None
    pictures: bytes = b""
    """An article's packed `Listing`."""


class RememberedFailure(Failure):
    """A failure that a retriever had stored, and answered with no new visit."""

    __slots__ = ()


class Pending(NamedTuple):
    last_error: Failure | None = None


Outcome = Found | Pending | Failure
