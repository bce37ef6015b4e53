"""Whether two articles are the same page, by their text and their titles."""

import re
from heapq import nsmallest
from zlib import crc32

from pagetext_common.article import Metadata
from pagetext_common.entry import Opened
from pagetext_common.urls import host_of
from pagetext_retriever.extract.word_count import UNSPACED

_SAMPLE_CHARACTERS, _SKETCH_SIZE = 10_000, 24
_LEAST_SHARED = 0.2
# In a script with no spaces, each character is a token.
_TOKEN = re.compile(rf"[{UNSPACED}]|[^\W{UNSPACED}]+")
# One more item renumbers a list, and older copies have no numbers.
_LIST_LABELS = re.compile(r"^(?:(?:\d+|[a-z]|[ivxlc]+)\. )+", re.MULTILINE)
_TITLE_WORD = re.compile(rf"(?=([{UNSPACED}]{{2}}))|([\uac00-\ud7af]{{2,}}|[^\W\d{UNSPACED}]{{4,}})")
_COMMON_WORDS = frozenset(
    """about after also and been before best could does every first free from guide have here home into just last latest
    like make more most much need news next only online over page said says should site some than that their them there
    these they this time today under were what when where which while will with without would year your
    aber auch beim dass diese eine einem einen einer für gegen haben mehr nach neue nicht noch oder sich sind über warum
    werden wird aux avec après cette comme comment dans leur plus pour pourquoi sans sont tout votre vous como cómo
    contra desde entre esta este mais para pero porque sobre todo anche come dalla della delle nella perché sono
    deze door naar niet over voor zijn""".split()
)


def phrases(article: Opened) -> set[int]:
    return shingles(article.text_start(_SAMPLE_CHARACTERS))


def shingles(text: str) -> set[int]:
    """Hashes of each three words in a row, from the start of the text."""
    words = _TOKEN.findall(_LIST_LABELS.sub("", text[:_SAMPLE_CHARACTERS].casefold()))
    return {crc32(" ".join(words[start : start + 3]).encode()) for start in range(max(1, len(words) - 2))}


def sketch(article: Opened) -> list[int]:
    """A MinHash: a sample of its phrases that is small enough to store."""
    return nsmallest(_SKETCH_SIZE, phrases(article))


def are_unlike(one: set[int], other: set[int]) -> bool:
    return len(one & other) < _LEAST_SHARED * min(len(one), len(other))


def share_a_title(one: Metadata, other: Metadata) -> bool:
    """Whether the titles are equal, or share a word that is neither common nor in a site's name."""
    sites = _title_words(" ".join(f"{each.site_name or ''} {host_of(each.url)}" for each in (one, other)))
    shared = _title_words(one.title or "") & _title_words(other.title or "")
    return bool(shared - sites - _COMMON_WORDS or (one.title and one.title == other.title))


def name_the_same_site(one: Metadata, other: Metadata) -> bool:
    first, second = (_TOKEN.findall((each.site_name or "").casefold()) for each in (one, other))
    return bool(first) and first == second


def _title_words(title: str) -> set[str]:
    return set(map("".join, _TITLE_WORD.findall(title.casefold())))
