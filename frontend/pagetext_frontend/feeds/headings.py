"""The titles and dates of a feed that is made from a page's links. They come from the articles."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from html import escape

from pagetext_common.feed import Feed, FeedEntry
from pagetext_frontend.model.schemas import Article


def with_headings(feed: Feed, articles: Mapping[int, Article]) -> Feed:
    """Where no article gives them, the link's text and the time first seen stand in."""
    entries = [_with_heading(entry, articles.get(place)) for place, entry in enumerate(feed.entries)]
    changed = max(map(_first_seen, entries))
    return replace(feed, head=f"{feed.head}<updated>{changed.isoformat()}</updated>", entries=entries)


def _with_heading(entry: FeedEntry, article: Article | None) -> FeedEntry:
    title, moment = (article and article["title"]) or entry.link_text, _first_seen(entry)
    with suppress(ValueError):
        moment = datetime.fromisoformat((article and article["published"]) or "")
    date = moment.replace(tzinfo=moment.tzinfo or UTC).isoformat()
    heading = f"<title>{escape(title)}</title><published>{date}</published><updated>{date}</updated>"
    return replace(entry, start=entry.start + heading)


def _first_seen(entry: FeedEntry) -> datetime:
    return datetime.fromtimestamp(int(entry.first_seen), UTC)
