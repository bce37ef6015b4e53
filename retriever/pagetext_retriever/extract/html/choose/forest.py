"""Boosted trees, evaluated with numpy alone.

All blocks go down all trees together. A node has a bit for each block that reaches it: its parent's bits, ANDed
with its test's. So a level of every tree is one numpy call, on 64 blocks to a word.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from pagetext_retriever.extract.html.choose.features import FeatureTable
from pagetext_retriever.extract.html.choose.features.measures import Floats

MOST_LEAVES = 32
_BLOCKS_AT_ONCE = 512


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


class Trees:
    """A forest, ready to score."""

    def __init__(self, forest: Forest) -> None:
        self._leaves, self._names = forest.leaves, tuple(forest.names.tolist())
        tests, numbers = np.unique(np.stack([forest.feature, forest.threshold]), axis=1, return_inverse=True)
        self._features, self._thresholds = tests[0].astype(np.intp), tests[1, :, None].astype(np.float32)
        # For each depth, its nodes: the parent's place in the level above, and the row of `outcomes` that leads here.
        levels: defaultdict[int, list[tuple[int, int]]] = defaultdict(list)
        places = np.zeros((MOST_LEAVES, len(self._leaves), 2), np.intp)

        def descend(tree: int, splits: Iterator[tuple[int, int]], leaves: range, depth: int, place: int) -> None:
            if len(leaves) == 1:
                places[leaves.start, tree] = depth + 1, place
                return
            test, left = next(splits)
            middle = left.bit_count()
            for side, row in ((leaves[:middle], test + len(self._features)), (leaves[middle:], test)):
                levels[depth].append((place, row))
                descend(tree, splits, side, depth + 1, len(levels[depth]) - 1)

        for tree in range(len(self._leaves)):
            own = forest.tree == tree
            splits = zip(numbers.ravel()[own].tolist(), (~forest.survivors[own]).tolist(), strict=True)
            # By the first leaf on a test's left side, and then the widest first, is pre-order.
            descend(
                tree,
                iter(sorted(splits, key=lambda split: (split[1] & -split[1], -split[1]))),
                range(own.sum() + 1),
                0,
                0,
            )
        self._levels = [np.array(levels[depth]).T.copy() for depth in range(len(levels))]
        # In `reached`, row 0 is for a leaf that the tree lacks, row 1 for the roots, and the levels follow.
        starts = np.array(list(accumulate([1, 1, *(level.shape[1] for level in self._levels)], initial=0)))
        self._leaf_rows = starts[places[..., 0]] + places[..., 1]

    def scores(self, table: FeatureTable) -> NDArray[np.float64]:
        """As log-odds."""
        names, rows = table
        if names != self._names:
            odd = sorted(set(names) ^ set(self._names)) or "their order"
            raise ValueError(f"The model was trained on other features ({odd}). Train it again.")
        parts = (self._scores(rows[start : start + _BLOCKS_AT_ONCE]) for start in range(0, len(rows), _BLOCKS_AT_ONCE))
        return np.concatenate(list(parts), dtype=np.float64)

    def _scores(self, rows: Floats) -> Floats:
        count, trees, words = len(rows), len(self._leaves), -(-len(rows) // 64)
        fails = np.zeros((len(self._features), 64 * words), bool)
        np.greater(np.ascontiguousarray(rows.T).take(self._features, axis=0), self._thresholds, out=fails[:, :count])
        failed = np.packbits(fails).view(np.uint64).reshape(-1, words)
        outcomes, nobody = np.concatenate([failed, ~failed]), np.zeros((1, words), np.uint64)
        reached = [nobody, ~nobody]
        for parents, outcome in self._levels:
            reached.append(reached[-1].take(parents, axis=0) & outcomes.take(outcome, axis=0))
        # Each round reads off one binary digit of the number of the leaf that a block has reached.
        at_leaf, leaf = np.concatenate(reached).take(self._leaf_rows, axis=0), np.zeros(trees * 64 * words, np.uint8)
        while half := len(at_leaf) // 2:
            leaf += leaf + np.unpackbits(np.bitwise_or.reduce(at_leaf[half:]).view(np.uint8))
            at_leaf = at_leaf[:half] | at_leaf[half:]
        numbers = leaf.reshape(trees, 64 * words)[:, :count] + np.arange(trees)[:, None] * MOST_LEAVES
        return np.asarray(self._leaves.take(numbers).sum(axis=0))
