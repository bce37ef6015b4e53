"""Which entries an article gets. Each word votes for the entries whose own words are near it."""

import pickle
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pagetext_common.article import Metadata
from pagetext_retriever.tags.tag import Tag, plain
from pagetext_retriever.tags.words import fold, split, unit, word_table

Scores = NDArray[np.float64]

CHARACTERS = 4000
"""Of the text, from its start."""
_FEWEST_WORDS, _MOST_WORDS, _TITLE_WEIGHT = 50, 2000, 6
# A word votes with the square of what its cosine has above these. A topic is narrower, so it needs nearer words.
_SHELF_FLOOR, _TOPIC_FLOOR = -0.1, 0.45
# A word counts for nothing at this Zipf frequency, and in full from this far below it.
_COMMONEST, _RAREST_BELOW = 6.5, 5
# The following are shares of the best score in the namespace.
_ALIAS_BONUS = 0.5
_SHELF_SHARE, _TOPIC_SHARE = 0.77, 0.8
_MOST_SHELVES, _FEWEST, _MOST = 3, 3, 6


class Choice(NamedTuple):
    id: str
    reasons: list[str]
    """The words that gave it most, and the publisher's tags."""


def choose(packed_tags: bytes, metadata: Metadata, text: str) -> list[Choice]:
    """`packed_tags` is `Tagger.packed`."""
    if metadata.word_count < _FEWEST_WORDS:
        return []
    return _ballot(packed_tags).choose(metadata.title or "", text, metadata.tags)


@lru_cache(maxsize=1)
def _ballot(packed_tags: bytes) -> "Ballot":
    return Ballot(pickle.loads(packed_tags))


class Ballot:
    def __init__(self, entries: Sequence[Tag]) -> None:
        self._entries = sorted(entries, key=lambda entry: (entry.id != entry.shelf, entry.shelf))
        places = {entry.id: place for place, entry in enumerate(self._entries)}
        self._shelf_of = np.array([places[entry.shelf] for entry in self._entries])
        self._shelves = len(set(self._shelf_of.tolist()))
        self._families = [np.flatnonzero(self._shelf_of == shelf) for shelf in range(self._shelves)]
        self._table, self._by_word, self._by_alias = word_table(), defaultdict(list), defaultdict(list)
        centres = []
        for place, entry in enumerate(self._entries):
            phrases = list(map(fold, entry.words))
            centres.append(self._table.vectors(self._table.rows(list(split(" ".join(phrases))))).sum(axis=0))
            for phrase in phrases:
                self._by_word[phrase].append(place)
            for alias in entry.aliases:
                self._by_alias[alias].append(place)
        self._centres = unit(np.array(centres))
        # Such as "machine learning" and "c++". A script without spaces has no edges to look for.
        phrases = sorted((phrase for phrase in self._by_word if list(split(phrase)) != [phrase]), key=len, reverse=True)
        self._phrases = phrases and re.compile(rf"(?<![a-z0-9])(?:{'|'.join(map(re.escape, phrases))})(?![a-z0-9])")

    def choose(self, title: str, text: str, publishers_tags: Sequence[str]) -> list[Choice]:
        """Up to three shelves, then topics, each best first."""
        counts = self._count(text[:CHARACTERS])
        counts.update(dict.fromkeys(self._count(title[:300]), _TITLE_WEIGHT))
        words = list(counts)
        votes = self._votes(words, np.fromiter(counts.values(), np.float64))
        named = {place: tag for tag in publishers_tags for place in self._by_alias.get(plain(tag), ())}
        named = {int(self._shelf_of[place]): tag for place, tag in named.items()} | named
        shares, bonus = votes.sum(axis=0, dtype=np.float64), np.zeros(len(self._entries))
        bonus[list(named)] = _ALIAS_BONUS
        for namespace in (slice(self._shelves), slice(self._shelves, None)):
            shares[namespace] = shares[namespace] / shares[namespace].max(initial=1e-9) + bonus[namespace]
        # A topic is only as likely as its shelf.
        shares[self._shelves :] *= shares[self._shelf_of[self._shelves :]]
        return [
            Choice(
                self._entries[place].id,
                [words[row] for row in np.argsort(-votes[:, place])[:5].tolist() if votes[row, place]]
                + ([f"the publisher's tag {named[place]}"] if place in named else []),
            )
            for place in self._winners(shares, bonus > 0)
        ]

    def _count(self, text: str) -> Counter[str]:
        folded = fold(text)
        counts = Counter(islice(split(folded), _MOST_WORDS))
        counts.update(self._phrases.findall(folded) if self._phrases else ())
        return counts

    def _votes(self, words: list[str], counts: Scores) -> NDArray[np.float32]:
        """A row for each word, and a column for each entry. A word is as near to a shelf as to any of its topics."""
        rows = self._table.nearest_rows(words)
        near = self._centres @ self._table.vectors(rows).T
        for row, word in enumerate(words):
            if places := self._by_word.get(word):
                near[places, row] = 1
        is_known = near.any(axis=0)
        floors = np.full((len(near), 1), _TOPIC_FLOOR, np.float32)
        floors[: self._shelves] = _SHELF_FLOOR
        for shelf, family in enumerate(self._families):
            near[shelf] = near[family].max(axis=0)
        votes = np.maximum(near - floors, 0) ** 2
        votes *= (is_known * counts * np.clip(_COMMONEST - self._table.zipf(rows), 0, _RAREST_BELOW)).astype(np.float32)
        return np.asarray(votes.T)

    def _winners(self, shares: Scores, is_named: NDArray[np.bool_]) -> list[int]:
        ranked = [place for place in np.argsort(-shares, kind="stable").tolist() if shares[place] > 0]
        shelves = [place for place in ranked if place < self._shelves][:_MOST_SHELVES]
        topics = [
            place
            for place in ranked
            if place >= self._shelves and (self._shelf_of[place] in shelves or is_named[place])
        ]
        # Past 1, a candidate has earned its place. The nearest misses make up the three.
        merit = {
            place: shares[place] / (_SHELF_SHARE if place < self._shelves else _TOPIC_SHARE)
            for place in shelves + topics
        }
        by_merit = sorted(merit, key=merit.__getitem__, reverse=True)
        kept = {place for rank, place in enumerate(by_merit) if rank < _FEWEST or merit[place] >= 1 or is_named[place]}
        return [place for place in shelves + topics if place in kept or place == shelves[0]][:_MOST]
