"""What a frontend needs to know of a block's text: its sentences, and where an ending such as "Read more" starts."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

from pagetext_common.feed_blocks import Media, Text, comparable
from pagetext_retriever.extract.word_count import count_words

ELLIPSIS = r"(?:…|\.\.\.)[\])]?"
_SENTENCE_END = re.compile(rf"{ELLIPSIS}|[.!?][\"'”’»)]?\s|[。\uff01\uff1f\n]")
_BARE_ADDRESS = re.compile(
    r"""https?://[^\s<>"\u3000-\u303f\uff00-\uffef]*[^\s<>".,;:!?)\]\u3000-\u303f\uff00-\uffef]"""
)
# A teaser that was stripped of its markup still has the words of its link.
_READ_MORE = re.compile(
    rf"({ELLIPSIS})\W{{0,5}}(?:(?:read )?more|continue reading|read on|weiterlesen|mehr|lire la suite|leer más"
    r"|seguir leyendo|leia mais|leggi tutto|lees (?:meer|verder)|читать далее|続きを読む|阅读全文)\W{0,5}$",
    re.IGNORECASE,
)
_HAN_OR_KANA = re.compile("[\u3040-\u30ff\u3400-\u9fff]{1,2}")
# "The post <a>…</a> appeared first on <a>…</a>" is short in any language, and a remark with a link is mostly longer.
_SHORT_WORDS, _SHORT_WORDS_WITH_LINKS = 12, 40
_LEAD_IN_WORDS = 4
_ENDING_LINKS = 3


class LinkSpan(NamedTuple):
    start: int
    end: int
    """Offsets in the block's text."""
    address: str


def bare_links(text: str) -> list[LinkSpan]:
    return [LinkSpan(*found.span(), found[0]) for found in _BARE_ADDRESS.finditer(text)]


def text_block(parts: list[str | Media], text: str, anchors: list[LinkSpan]) -> Text:
    links = anchors or bare_links(text)
    if not links:
        text = _READ_MORE.sub(r"\1", text)
    sentences = [0, *(found.end() for found in _SENTENCE_END.finditer(text))]
    endings = list(_endings(text, links, sentences))
    cuts = sorted({*sentences, *(offset for offset, _ in endings), len(text)})
    phrases = {start: words for start, end in pairwise(cuts) if (words := comparable(text[start:end]))}
    return Text(
        kind="text",
        parts=list(_joined(parts)),
        phrases=list(phrases.values()),
        links=[link.address for link in links],
        endings=[(sum(start < offset for start in phrases), before) for offset, before in endings],
        is_cut=bool(re.search(ELLIPSIS, text)),
    )


def _endings(text: str, links: list[LinkSpan], sentences: list[int]) -> Iterator[tuple[int, int]]:
    """The offset of each, and the number of links before it. A short block is all ending."""
    if links and _is_short(text, 0, links):
        yield 0, 0
    for number in range(max(0, len(links) - _ENDING_LINKS), len(links)):
        start = links[number].start
        sentence = max(sentences[bisect_right(sentences, start) - 1], links[number - 1].end if number else 0)
        offset = sentence if _words(text[sentence:start]) <= _LEAD_IN_WORDS else start
        if offset and _is_short(text, offset, links[number:]):
            yield offset, number


def _is_short(text: str, offset: int, links: list[LinkSpan]) -> bool:
    starts, ends = [offset, *(link.end for link in links)], [*(link.start for link in links), len(text)]
    unlinked = " ".join(text[start:end] for start, end in zip(starts, ends, strict=True))
    return _words(unlinked) <= _SHORT_WORDS and _words(text[offset:]) <= _SHORT_WORDS_WITH_LINKS


def _words(text: str) -> int:
    """Two characters of Chinese or Japanese say about as much as an English word."""
    return count_words(" ".join(filter(comparable, _HAN_OR_KANA.sub(" x ", text).split()[:100])))


def _joined(parts: list[str | Media]) -> Iterator[str | Media]:
    for is_html, run in groupby(parts, lambda part: isinstance(part, str)):
        pieces = list(run)
        yield from ["".join(map(str, pieces))] if is_html else pieces
