"""Release 0.2 stored and sent a feed as the `text` of an article. Its rows and its frontends still have that shape."""

import orjson

from pagetext_common import entry, envelope
from pagetext_common.article import Article, Metadata
from pagetext_common.segments import as_plain
from pagetext_common.urls import address_of

# Its frontends fail on any other field.
_FEED_FIELDS = ("dialect", "head", "tail", "newest", "prefix")
_ENTRY_FIELDS = ("before", "start", "content", "end", "link", "words", "has_media", "first_seen")


def from_old_shape(key: str, old: bytes) -> bytes:
    article, hosts = entry.render(key, old, ["text"])
    return envelope.pack(key, orjson.loads(as_plain([article]))["text"].encode(), hosts.decode().split())


def to_old_shape(key: str, payload: bytes) -> bytes:
    content, hosts = envelope.unpack(key, payload)
    feed = orjson.loads(as_plain([content]))
    entries = [{name: each[name] for name in _ENTRY_FIELDS} for each in feed["entries"]]
    text = orjson.dumps({name: feed[name] for name in _FEED_FIELDS} | {"entries": entries}).decode()
    return entry.pack(key, Article(Metadata(url=address_of(key)), "", text, ""), hosts.decode().split())
