"""The outcome for one URL: an article, a failure, or pending."""

from typing import NamedTuple

from pagetext_common.errors import Failure
from pagetext_common.exchange import CacheName
from pagetext_common.segments import Segment

# What is worked out from a URL is kept for this many, if they are shorter than this.
RECENT_URLS, USUAL_URL = 10_000, 500


class Found(NamedTuple):
    cache: CacheName
    article: Segment
    hosts: bytes
    """Those that were visited for it, space-separated."""
    provisional: bool = False


class RememberedFailure(Failure):
    """One that a retriever gave with no visit."""

    __slots__ = ()


class Pending(NamedTuple):
    last_error: Failure | None = None


Outcome = Found | Pending | Failure
