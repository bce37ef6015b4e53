"""Boosted trees, evaluated with numpy alone.

Every test that a block fails rules out some of a tree's leaves, and its leaf is the leftmost one left. So a
feature's value picks one row of bit masks, one mask a tree, and the rows are ANDed: no tree is walked.
"""

from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pagetext_retriever.extract.html.choose.features import FeatureTable
from pagetext_retriever.extract.html.choose.features.measures import Floats

MOST_LEAVES = 32
MODEL = Path(__file__).with_name("model.npz")
_MASKS_AT_ONCE = 80_000
_FIRST_TREES, _HOPELESS = 48, -2.6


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
    names: NDArray[np.str_]
    """Of the features that it was trained on, in order."""

    def save(self, path: Path) -> None:
        np.savez_compressed(path, **{name: getattr(self, name) for name in self.__dataclass_fields__})

    def prepare(self) -> None:
        """Builds the tables now, so that forked processes share them."""
        _ = self._stages

    def probabilities(self, table: FeatureTable) -> NDArray[np.float64]:
        if table.names != self._names:
            odd = sorted(set(table.names) ^ set(self._names)) or "their order"
            raise ValueError(f"The model was trained on other features ({odd}). Train it again.")
        first, rest = self._stages
        scores = first.scores(table.rows)
        # Most blocks are menus, which the first trees already rule out.
        if (possible := scores > _HOPELESS).any():
            scores[possible] += rest.scores(table.rows[possible])
        scores[~possible] *= 2
        return np.asarray(1 / (1 + np.exp(-scores)))

    @cached_property
    def _names(self) -> tuple[str, ...]:
        return tuple(self.names.tolist())

    @cached_property
    def _stages(self) -> tuple["Trees", "Trees"]:
        return Trees(self, 0, _FIRST_TREES), Trees(self, _FIRST_TREES, len(self.leaves))


class Trees:
    def __init__(self, forest: Forest, start: int, end: int) -> None:
        self._leaves = forest.leaves[start:end]
        self._tables = []
        ours = (forest.tree >= start) & (forest.tree < end)
        for feature in np.unique(forest.feature[ours]):
            tests = ours & (forest.feature == feature)
            thresholds, rank = np.unique(forest.threshold[tests], return_inverse=True)
            masks = np.full((len(thresholds) + 1, len(self._leaves)), 0xFFFFFFFF, np.uint32)
            np.bitwise_and.at(masks, (rank + 1, forest.tree[tests] - start), forest.survivors[tests])
            self._tables.append((int(feature), thresholds, np.bitwise_and.accumulate(masks)))

    def scores(self, rows: Floats) -> NDArray[np.float64]:
        offsets, scores = np.arange(len(self._leaves)) * MOST_LEAVES, np.empty(len(rows))
        at_once = _MASKS_AT_ONCE // (len(self._leaves) or 1)
        for start in range(0, len(rows), at_once):
            columns = np.ascontiguousarray(rows[start : start + at_once].T)
            left = np.full((columns.shape[1], len(self._leaves)), 0xFFFFFFFF, np.uint32)
            varies, for_all = (columns.min(axis=1) < columns.max(axis=1)).tolist(), left[0].copy()
            for feature, thresholds, masks in self._tables:
                if varies[feature]:
                    left &= masks.take(thresholds.searchsorted(columns[feature]), axis=0)
                else:
                    for_all &= masks[thresholds.searchsorted(columns[feature, 0])]
            left &= for_all
            leaf = np.bitwise_count(~left & (left - 1))
            scores[start : start + at_once] = self._leaves.take(leaf + offsets).sum(axis=1)
        return scores


@cache
def shipped() -> Forest:
    with np.load(MODEL, allow_pickle=False) as arrays:
        return Forest(**arrays)
