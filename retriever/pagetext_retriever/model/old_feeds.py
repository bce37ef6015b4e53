"""Release 0.2 stored a feed as the `text` of an article. Its rows still have that shape."""

import orjson

from pagetext_common import entry, envelope
from pagetext_common.segments import as_plain


def from_old_shape(key: str, old: bytes) -> bytes:
    article, hosts = entry.render(key, old, ["text"])
    return envelope.pack(key, orjson.loads(as_plain([article]))["text"].encode(), hosts.decode().split())
