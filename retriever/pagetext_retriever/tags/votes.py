"""Which entries an article gets. Each word votes for the entries whose own words are near it."""

import pickle
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import compress, count, islice, pairwise

import numpy as np
from numpy.typing import NDArray

from pagetext_common.article import Metadata
from pagetext_retriever.tags.tag import Tag, plain
from pagetext_retriever.tags.words import fold, split, unit, word_table

Scores = NDArray[np.float32]

CHARACTERS = 4000
"""Of the text, from its start."""
_FEWEST_WORDS, _MOST_WORDS, _TITLE_WEIGHT = 50, 2000, 6
# A word's weight grows with this power of its count, so that one repeated word does not decide.
_COUNT_POWER = 0.7
# A word counts for nothing at this Zipf frequency, and in full from this far below it.
_COMMONEST, _RAREST_BELOW = 6, 1.5
# A word votes with the square of what its cosine has above these. A topic is narrower, so it needs nearer words.
_SHELF_FLOOR, _TOPIC_FLOOR = 0.2, 0.45
# How much of a word's nearness to a shelf is to the shelf's own words. The rest is to its nearest entry.
_OWN_WORDS_PART = 0.25
# The following are shares of the best score in the namespace.
_ALIAS_BONUS = 0.5
_SHELF_SHARE, _TOPIC_SHARE = 0.43, 0.6
# The best of a weak field is still weak, so an entry also needs this mean vote from the text's words.
_LEAST_SHELF_VOTE = 0.011
# For a topic it rises with the best shelf's, since votes are higher in a language that the table knows well.
_BEST_SHELF_VOTES, _LEAST_TOPIC_VOTES = (0, 0.08), (0.004, 0.012)
# A passing mention is no subject: a further shelf needs this much from words other than its best two.
# With few voters each weighs more, so it needs more.
_VOTERS, _LEAST_BROAD_VOTES = (55, 70), (0.011, 0.004)
_MOST_SHELVES, _MOST = 3, 6


@dataclass(frozen=True, slots=True)
class Choice:
    id: str
    words: list[str]
    votes: Scores
    """One for each word."""
    publishers_tag: str | None

    @property
    def reasons(self) -> list[str]:
        """The words that gave it most, and the publisher's tag."""
        best = [self.words[place] for place in np.argsort(-self.votes)[:5].tolist() if self.votes[place]]
        return [*best, f"the publisher's tag {self.publishers_tag}"] if self.publishers_tag else best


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
        starts = self._shelves + np.searchsorted(self._shelf_of[self._shelves :], range(self._shelves + 1))
        self._families = [(shelf, slice(a, b)) for shelf, (a, b) in enumerate(pairwise(starts.tolist())) if a < b]
        self._floors = np.full((len(entries), 1), _TOPIC_FLOOR, np.float32)
        self._floors[: self._shelves] = _SHELF_FLOOR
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
        for word in self._count(title[:300]):
            counts[word] += _TITLE_WEIGHT
        words, rows, weights = self._voters(counts)
        votes = self._votes(words, rows)
        named = {place: tag for tag in publishers_tags for place in self._by_alias.get(plain(tag), ())}
        named = {int(self._shelf_of[place]): tag for place, tag in named.items()} | named
        broad_votes = np.sort(votes[: self._shelves] * weights)[:, :-2].sum(axis=1)
        is_broad = broad_votes >= np.interp(len(words), _VOTERS, _LEAST_BROAD_VOTES)
        return [
            Choice(self._entries[place].id, words, votes[place] * weights, named.get(place))
            for place in self._winners(votes @ weights, is_broad, list(named))
        ]

    def _count(self, text: str) -> Counter[str]:
        folded = fold(text)
        counts = Counter(islice(split(folded), _MOST_WORDS))
        counts.update(self._phrases.findall(folded) if self._phrases else ())
        return counts

    def _places_of_own(self, words: list[str]) -> Iterator[int]:
        """Where the words are that an entry lists itself. They vote even if the table lacks them."""
        return compress(count(), map(self._by_word.__contains__, words))

    def _voters(self, counts: Counter[str]) -> tuple[list[str], NDArray[np.intp], Scores]:
        """The words that have a vote, their rows in the table, and their weights, which add up to 1."""
        words = list(counts)
        rows = self._table.nearest_rows(words)
        has_vote = rows >= 0
        has_vote[list(self._places_of_own(words))] = True
        rarity = np.minimum(_COMMONEST - self._table.zipf(rows), _RAREST_BELOW) * has_vote
        kept = np.flatnonzero(rarity > 0)
        weights = (np.fromiter(counts.values(), np.float32, len(words)) ** _COUNT_POWER * rarity)[kept]
        return [words[place] for place in kept.tolist()], rows[kept], (weights / weights.sum()).astype(np.float32)

    def _votes(self, words: list[str], rows: NDArray[np.intp]) -> Scores:
        """A row for each entry, and a column for each word."""
        near = self._centres @ self._table.vectors(rows).T
        for column in self._places_of_own(words):
            for place in self._by_word[words[column]]:
                near[place, column] = 1
        shelves = near[: self._shelves]
        nearest = shelves.copy()
        for shelf, topics in self._families:
            np.maximum.reduce(near[topics], out=nearest[shelf])
        shelves += (1 - _OWN_WORDS_PART) * np.maximum(nearest - shelves, 0)
        near -= self._floors
        votes: Scores = np.square(np.maximum(near, 0, out=near), out=near)
        return votes

    def _winners(self, mean_votes: Scores, is_broad: NDArray[np.bool_], named: list[int]) -> list[int]:
        """`named` are the entries that the publisher's tags point to."""
        shelves, topics = slice(self._shelves), slice(self._shelves, None)
        shares = np.concatenate([mean_votes[part] / mean_votes[part].max(initial=1e-9) for part in (shelves, topics)])
        shares[named] += _ALIAS_BONUS
        # A topic is only as likely as its shelf.
        shares[topics] *= shares[self._shelf_of[topics]]
        least_topic_vote = np.interp(mean_votes[shelves].max(), _BEST_SHELF_VOTES, _LEAST_TOPIC_VOTES)
        is_earned = (shares >= _SHELF_SHARE) & (mean_votes >= _LEAST_SHELF_VOTE)
        best, *others = np.argsort(-mean_votes[shelves], kind="stable").tolist()
        # A shelf with fewer votes than a passing mention has earned nothing either.
        is_earned[others] &= np.logical_and.accumulate(is_broad[others])
        is_earned[best] = mean_votes[shelves].any()
        is_earned[topics] = (shares[topics] >= _TOPIC_SHARE) & (mean_votes[topics] >= least_topic_vote)
        is_earned[topics] &= is_earned[self._shelf_of[topics]]
        is_earned[named] = True
        ranked = sorted(np.flatnonzero(is_earned).tolist(), key=lambda place: -shares[place])
        best_shelves = [place for place in ranked if place < self._shelves][:_MOST_SHELVES]
        return [*best_shelves, *(place for place in ranked if place >= self._shelves)][:_MOST]
