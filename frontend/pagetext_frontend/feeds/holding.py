"""Which entries of a feed should get their article, and which are left out of an answer."""

from collections.abc import Mapping

from pagetext_common.errors import Failure
from pagetext_common.feed import MOST_RETAINED, RETAIN_SECONDS, Feed
from pagetext_frontend.model.outcomes import Outcome, Pending

HOLD_SECONDS = 600


def links_to_fill(feed: Feed, most: int, outbound: bool, now: float) -> dict[int, str]:
    """By index: the newest entries, then recent ones that were once among them, since those may have been held back."""
    entries = feed.entries
    links = {place: (outbound and entry.outbound) or entry.link for place, entry in enumerate(entries)}
    newest = [place for place in feed.newest if links[place]][:most]
    displaced = (
        place
        for place in feed.by_recency()[:MOST_RETAINED]
        if links[place] and entries[place].best_rank < most and now < entries[place].first_seen + RETAIN_SECONDS
    )
    return {place: links[place] for place in (*newest, *displaced)}


def held_back(feed: Feed, outcomes: Mapping[int, Outcome], now: float) -> set[int]:
    """New entries whose article may yet come. Only those that the feed's next copy is sure to retain can wait."""
    waiting = {
        place
        for place, outcome in outcomes.items()
        if isinstance(outcome, Pending) or (isinstance(outcome, Failure) and outcome.retryable)
        if now < feed.entries[place].first_seen + HOLD_SECONDS
    }
    return waiting and waiting.intersection(feed.by_recency()[:MOST_RETAINED])


def expired(feed: Feed, now: float) -> set[int]:
    """Retained entries whose time is up. A stored feed still has them while its site answers 304."""
    return {
        place
        for place, entry in enumerate(feed.entries)
        if entry.is_retained and now >= entry.first_seen + RETAIN_SECONDS
    }
