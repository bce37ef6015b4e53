import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pagetext_common import entry
from pagetext_common.article import Article, Metadata
from pagetext_common.segments import as_gzip, as_plain, deflate

URL = "https://example.com/"
STORED = entry.pack(URL, Article(Metadata(url=URL, title='"é"'), "<p>a</p>", "b", "c"), {"example.com"})


@given(st.lists(st.tuples(st.binary(), st.sampled_from([1, 9000]), st.booleans()), max_size=6))
def test_spliced_parts_read_as_their_text(pieces):
    parts = [deflate(text * times) if compressed else text * times for text, times, compressed in pieces]
    assert gzip.decompress(as_gzip(parts)) == as_plain(parts) == b"".join(text * times for text, times, _ in pieces)


def test_an_entry_gives_the_formats_asked_for():
    article = json.loads(as_plain([entry.render(URL, STORED, ["html", "markdown"])[0]]))
    assert (article["title"], article["html"], article["markdown"], "text" in article) == (
        '"é"',
        "<p>a</p>",
        "c",
        False,
    )


def test_any_damage_and_another_pages_entry_are_noticed():
    flipped = [STORED[:n] + bytes([STORED[n] ^ 1]) + STORED[n + 1 :] for n in range(len(STORED))]
    for damaged in flipped + [STORED[:n] for n in range(len(STORED))]:
        with pytest.raises(entry.DamagedEntry):
            entry.render(URL, damaged, ["html"])
    with pytest.raises(entry.DamagedEntry):
        entry.render(URL + "other", STORED, ["html"])
