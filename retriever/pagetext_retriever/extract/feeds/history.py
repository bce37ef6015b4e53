"""Compares a feed with its previous copy: when each entry was first seen or edited, and which have left it."""

import calendar
from collections import Counter

from feedparser.datetimes import _parse_date

from pagetext_common.feed import MOST_ANSWER_BYTES, MOST_RETAINED, RETAIN_SECONDS, Feed, FeedEntry
from pagetext_retriever.extract.feeds.identities import Identity, identities
from pagetext_retriever.extract.feeds.retaining import append_entries, size_of

# Allowance for the namespace declarations that a retained entry may need.
_DECLARATION_BYTES = 1000


def merge_history(feed: Feed, previous: Feed | None, url: str, now: float) -> None:
    """Sets each entry's history, and appends the previous copy's entries that the site no longer lists."""
    for entry in feed.entries:
        entry.first_seen = now
    for copy in filter(None, (feed, previous)):  # A copy of release 0.2 has no ranks.
        for rank, place in enumerate(copy.newest):
            copy.entries[place].best_rank = min(copy.entries[place].best_rank, rank)
    if not previous:
        return
    old, new = identities(previous), identities(feed)
    shared = {link for copy in (old, new) for link, count in Counter(each.link for each in copy).items() if count > 1}
    # When a site changes its dialect, or starts or stops giving ids, only the links can match its entries.
    is_converted = previous.dialect != feed.dialect or _has_ids(previous, old) != _has_ids(feed, new)
    places = {key: place for place, each in enumerate(new) for key in each.keys(shared, is_converted)}
    known = {key: place for place, each in enumerate(old) for key in each.keys(shared, is_converted)}
    for entry, identity in zip(feed.entries, new, strict=True):
        if found := [known[key] for key in identity.keys(shared, is_converted) if key in known]:
            _inherit(entry, identity, previous.entries[found[0]], old[found[0]], now)
    gone = {place for place in known.values() if places.keys().isdisjoint(old[place].keys(shared, is_converted))}
    append_entries(feed, previous, _worth_retaining(feed, previous, gone, now), url)


def _has_ids(feed: Feed, found: list[Identity]) -> bool:
    return any(identity.id for entry, identity in zip(feed.entries, found, strict=True) if not entry.is_retained)


def _inherit(entry: FeedEntry, identity: Identity, old: FeedEntry, old_identity: Identity, now: float) -> None:
    entry.first_seen, entry.edited_at = old.first_seen, old.edited_at
    entry.best_rank = min(entry.best_rank, old.best_rank)
    if identity.updated != old_identity.updated and (moment := _parse_date(identity.updated[:100])):
        # A date in the future would stay ahead of every later visit.
        entry.edited_at = min(calendar.timegm(moment), now)


def _worth_retaining(feed: Feed, previous: Feed, gone: set[int], now: float) -> list[int]:
    places, room = list[int](), MOST_ANSWER_BYTES - size_of(feed)
    if room < 0:  # The answer is over the limit anyway.
        room = MOST_ANSWER_BYTES
    for place in filter(gone.__contains__, previous.by_recency()):
        entry = previous.entries[place]
        size = len(f"{entry.start}{entry.content}{entry.end}".encode()) + _DECLARATION_BYTES
        if now < entry.first_seen + RETAIN_SECONDS and size <= room:
            places.append(place)
            room -= size
    return places[:MOST_RETAINED]
