"""Boosted trees, evaluated with numpy alone.

Every test that a block fails rules out some of a tree's leaves, and its leaf is the leftmost one left. So a
feature's value picks one row of bit masks, one mask a tree, and the rows are ANDed: no tree is walked.
"""

from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pagetext_retriever.extract.html.choose.features import Floats

MOST_LEAVES = 32
MODEL = Path(__file__).with_name("model.npz")
_ROWS_AT_ONCE = 256


@dataclass(frozen=True)
class Forest:
    """The first four arrays have an item for each test, which a value above its threshold fails."""

    tree: NDArray[np.uint16]
    feature: NDArray[np.uint16]
    threshold: NDArray[np.float32]
    survivors: NDArray[np.uint32]
    """A bit for each leaf that a failure leaves possible."""
    leaves: NDArray[np.float32]
    """A row for each tree."""

    def save(self, path: Path) -> None:
        np.savez_compressed(path, **{name: getattr(self, name) for name in self.__dataclass_fields__})

    def prepare(self) -> None:
        """Builds the tables now, so that forked processes share them."""
        _ = self._tables

    def probabilities(self, rows: Floats) -> NDArray[np.float64]:
        steps = [(np.searchsorted(thresholds, rows[:, n]), masks) for n, thresholds, masks in self._tables]
        offsets, scores = np.arange(len(self.leaves)) * MOST_LEAVES, np.empty(len(rows))
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            some = slice(start, start + _ROWS_AT_ONCE)
            left = np.full((len(scores[some]), len(self.leaves)), 0xFFFFFFFF, np.uint32)
            for failed, masks in steps:
                left &= masks.take(failed[some], axis=0)
            scores[some] = self.leaves.take(np.bitwise_count(~left & (left - 1)) + offsets).sum(axis=1)
        return np.asarray(1 / (1 + np.exp(-scores)))

    @cached_property
    def _tables(self) -> list[tuple[int, NDArray[np.float32], NDArray[np.uint32]]]:
        tables = []
        for feature in np.unique(self.feature):
            tests = self.feature == feature
            thresholds, rank = np.unique(self.threshold[tests], return_inverse=True)
            masks = np.full((len(thresholds) + 1, len(self.leaves)), 0xFFFFFFFF, np.uint32)
            np.bitwise_and.at(masks, (rank + 1, self.tree[tests]), self.survivors[tests])
            tables.append((int(feature), thresholds, np.bitwise_and.accumulate(masks)))
        return tables


@cache
def shipped() -> Forest:
    with np.load(MODEL, allow_pickle=False) as arrays:
        return Forest(**arrays)
