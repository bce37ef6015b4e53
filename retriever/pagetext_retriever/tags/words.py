"""The words of a text, and their vectors in a table that many languages share. `training/word_table.py` builds it."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

FILE = Path(__file__).with_name("words.npz")

_CJK, _THAI = "\u3040-\u30fa\u30fc-\u30ff\u3400-\u9fff", "\u0e01-\u0e4e"
# Python's \w lacks the vowel signs of Indian scripts.
_WORD = re.compile(f"([{_CJK}]+)|([{_THAI}]+)|((?:[^\\W_{_CJK}{_THAI}]|[\u0900-\u0963\u0981-\u0dff])+)")
_SHORTEST_PART = 5


def fold(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().replace("\xad", "")


def split(folded: str) -> Iterator[str]:
    """In a script without spaces, every short stretch may be a word."""
    for cjk, thai, word in _WORD.findall(folded):
        if word:
            yield word
        else:
            run, lengths = cjk or thai, range(2, 5) if cjk else range(3, 9)
            yield from (
                run[at : at + length] for at in range(len(run)) for length in lengths if at + length <= len(run)
            )


def key_of(word: str) -> int:
    return crc32(word.encode(errors="replace"))


class WordTable:
    """A vector is stored as 32 parts, each the number of one of 256 samples."""

    def __init__(self) -> None:
        with np.load(FILE) as arrays:
            self._keys, self._codes, self._samples = arrays["keys"], arrays["codes"], arrays["samples"]
            self._tenths_of_zipf = arrays["tenths_of_zipf"]

    def rows(self, words: Sequence[str]) -> NDArray[np.intp]:
        """-1 for a word that is not there."""
        keys = np.fromiter(map(key_of, words), np.uint32, len(words))
        rows = np.searchsorted(self._keys, keys) % len(self._keys)
        return np.where(self._keys[rows] == keys, rows, -1)

    def nearest_rows(self, words: Sequence[str]) -> NDArray[np.intp]:
        """An unknown word is taken for its longest known start or end: an inflected form, or a compound."""
        rows = self.rows(words)
        parts = [(place, part) for place in np.flatnonzero(rows < 0).tolist() for part in _parts(words[place])]
        for (place, _), row in zip(parts, self.rows([part for _, part in parts]).tolist(), strict=True):
            if row >= 0:
                rows[place] = row
        return rows

    def vectors(self, rows: NDArray[np.intp]) -> NDArray[np.float32]:
        """Of length 1, or 0 for an unknown word."""
        parts, choices, width = self._samples.shape
        numbers = self._codes[rows] + np.arange(parts) * choices
        vectors = self._samples.reshape(-1, width).take(numbers, axis=0).reshape(len(rows), parts * width)
        vectors[rows < 0] = 0
        return unit(vectors)

    def zipf(self, rows: NDArray[np.intp]) -> NDArray[np.float64]:
        """How common each word is: 7 for "the", 3 for one in a million."""
        return np.where(rows < 0, 0, self._tenths_of_zipf[rows] / 10)


def _parts(word: str) -> Iterator[str]:
    """The longest last. Korean has short words, with particles after them."""
    if "\u0e00" <= word[0] < "\uac00" and not "\u1e00" <= word[0] < "\u2000":
        return
    for length in range(2 if word[0] >= "\uac00" else _SHORTEST_PART, min(len(word), 16)):
        yield from (word[-length:], word[:length])


def unit(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    scaled: NDArray[np.float32] = vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + np.float32(1e-9))
    return scaled


@cache
def word_table() -> WordTable:
    return WordTable()
