"""The words of a text, and their vectors in a table that many languages share. `training/word_table.py` builds it."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain, filterfalse
from pathlib import Path
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

FILE = Path(__file__).with_name("words.npz")

_CJK, _THAI = "\u3040-\u30fa\u30fc-\u30ff\u3400-\u9fff", "\u0e01-\u0e4e"
# Python's \w lacks the vowel signs of Indian scripts.
_WORD = re.compile(f"([{_CJK}]+)|([{_THAI}]+)|((?:[^\\W_{_CJK}{_THAI}]|[\u0900-\u0963\u0981-\u0dff])+)")
_PUNCTUATION_TO_SPACES = bytes(byte if byte > 127 or chr(byte).isalnum() else 32 for byte in range(256))
_SHORTEST_PART = 5
_ENDS_AND_STARTS = [part for length in range(16) for part in (slice(-length, None), slice(length))]


def fold(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().replace("\xad", "")


def split(folded: str) -> Iterator[str]:
    """The ASCII words come first, since they are found without the slow regular expression."""
    pieces = folded.encode(errors="replace").translate(_PUNCTUATION_TO_SPACES).decode().split()
    return chain(filter(str.isascii, pieces), _split_any_script(" ".join(filterfalse(str.isascii, pieces))))


def _split_any_script(folded: str) -> Iterator[str]:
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
    return crc32(word.encode())


class WordTable:
    """A vector is stored as 32 parts, each the number of one of 256 samples."""

    def __init__(self) -> None:
        with np.load(FILE) as arrays:
            self._keys, self._codes, self._samples = arrays["keys"], arrays["codes"], arrays["samples"]
            self._tenths_of_zipf = arrays["tenths_of_zipf"]

    def rows(self, words: Sequence[str]) -> NDArray[np.intp]:
        """-1 for a word that is not there."""
        keys = np.fromiter(map(crc32, map(str.encode, words)), np.uint32, len(words))  # `key_of`, without its calls.
        rows, order = np.empty(len(keys), np.intp), keys.argsort()
        rows[order] = self._keys.searchsorted(keys[order])  # In order, each search finds the last one's path cached.
        rows[self._keys.take(rows, mode="clip") != keys] = -1
        return rows

    def nearest_rows(self, words: Sequence[str]) -> NDArray[np.intp]:
        """An unknown word is taken for its longest known start or end: an inflected form, or a compound."""
        rows = self.rows(words)
        unknown = np.flatnonzero(rows < 0)
        parts = [_parts(words[place]) for place in unknown.tolist()]
        part_rows = self.rows(list(chain.from_iterable(parts)))
        is_known = part_rows >= 0
        # Where a place is given twice, the last assignment holds.
        rows[unknown.repeat(list(map(len, parts)))[is_known]] = part_rows[is_known]
        return rows

    def vectors(self, rows: NDArray[np.intp]) -> NDArray[np.float32]:
        """Of length 1, or 0 for an unknown word."""
        parts, choices, width = self._samples.shape
        numbers = self._codes.take(rows, axis=0) + np.arange(0, parts * choices, choices)
        vectors = self._samples.reshape(-1, width).take(numbers, axis=0).reshape(len(rows), parts * width)
        vectors[rows < 0] = 0
        return unit(vectors)

    def zipf(self, rows: NDArray[np.intp]) -> NDArray[np.float64]:
        """How common each word is: 7 for "the", 3 for one in a million."""
        return np.where(rows < 0, 0, self._tenths_of_zipf[rows] / 10)


def _parts(word: str) -> list[str]:
    """The longest last. Korean has short words, with particles after them."""
    first = word[0]
    if first <= "9" or ("\u0e00" <= first < "\uac00" and not "\u1e00" <= first < "\u2000"):
        return []
    shortest = 2 if first >= "\uac00" else _SHORTEST_PART
    return [word[part] for part in _ENDS_AND_STARTS[2 * shortest : 2 * len(word)]]


def unit(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    scaled: NDArray[np.float32] = vectors / (np.sqrt(np.vecdot(vectors, vectors))[..., None] + np.float32(1e-9))
    return scaled


@cache
def word_table() -> WordTable:
    return WordTable()
