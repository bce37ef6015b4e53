"""The response body for a feed, from the articles that were chosen for its entries."""

import hashlib
from collections.abc import Collection, Mapping
from typing import NamedTuple

import orjson

from pagetext_common.feed import Feed
from pagetext_common.markup import in_html, without_pictures
from pagetext_common.segments import Segment, as_plain, deflate
from pagetext_common.urls import is_front_page
from pagetext_frontend.feeds.headings import with_headings
from pagetext_frontend.feeds.merging import gives_more, merged
from pagetext_frontend.feeds.writing import MEDIA_TYPES, write
from pagetext_frontend.model.schemas import Article

Addresses = Mapping[int, Mapping[str, str]]
"""For an entry's index, the address of each stored picture by its own URL."""


class Answer(NamedTuple):
    media_type: str
    body: Segment
    etag: str


def build_answer(
    feed: Feed,
    links: Mapping[int, str],
    articles: Mapping[int, Segment],
    held: Collection[int],
    with_tags: bool,
    addresses: Addresses,
    no_pictures: bool = False,
) -> Answer:
    """`links` has the link that was followed for each article: the entry's own, or its outbound one."""
    contents, tags, used = {}, {}, {}
    for place, segment in articles.items():
        article: Article = orjson.loads(as_plain([segment]))
        if is_front_page(article["url"]) and not is_front_page(links[place]):
            continue
        used[place] = article
        if gives_more(article, feed.entries[place]):
            contents[place] = merged(feed.entries[place], feed.dialect, article, links[place])
            # After the merge, which knows a repeated picture by its own URL.
            if addresses.get(place):
                contents[place] = in_html(contents[place], addresses[place])
            elif no_pictures:
                contents[place] = without_pictures(contents[place])
        if with_tags:
            tags[place] = article.get("auto_tags", [])
    body = write(with_headings(feed, used) if feed.from_links else feed, contents, tags, held)
    return Answer(MEDIA_TYPES[feed.dialect], deflate(body), hashlib.sha256(body).hexdigest()[:32])
