"""Fit the trees with LightGBM, and write them in the form that serves."""

from collections.abc import Sequence
from typing import Any

import lightgbm
import numpy as np
from numpy.typing import NDArray

from pagetext_retriever.extract.html.choose.features import FeatureTable
from pagetext_retriever.extract.html.choose.forest import MOST_LEAVES, Forest, Trees
from pagetext_retriever.extract.html.choose.model import second_table
from training.examples import Examples

_BLOCK_TREES, _BOX_TREES = 56, 200
_PARAMETERS = {
    "objective": "binary",
    "num_leaves": MOST_LEAVES,
    "feature_fraction": 0.3,
    "min_data_in_leaf": 40,
    "min_sum_hessian_in_leaf": 20,
    "lambda_l2": 50,
    "max_bin": 63,
    "bin_construct_sample_cnt": 40_000,
    "use_missing": False,
    "seed": 1,
    "deterministic": True,
    "force_col_wise": True,
    "verbosity": -1,
    "num_threads": 1,  # Its threads spin while they wait, which on a busy machine is many times slower.
}

Learnt = tuple[FeatureTable, Examples, NDArray[np.bool_]]
"""The rows that are learnt from, their page, and which of its blocks they are."""


def fit_blocks(examples: Sequence[Examples]) -> Forest:
    learnt = [(FeatureTable(e.table.names, e.table.rows[e.weights > 0]), e, e.weights > 0) for e in examples]
    return _fit(learnt, None, _BLOCK_TREES, 0.2)


def fit_boxes(examples: Sequence[Examples], first_scores: Sequence[NDArray[np.float64]]) -> Forest:
    """The first scores must be of a forest that has not seen these pages, or this one would trust them too much."""
    learnt, starts = [], []
    for each, scores in zip(examples, first_scores, strict=True):
        possible, (names, rows) = second_table(each.table, each.outline, scores)
        learnt.append(
            (FeatureTable(names, rows[each.weights[possible] > 0]), each, taken := possible & (each.weights > 0))
        )
        starts.append(scores[taken])
    return _fit(learnt, np.concatenate(starts), _BOX_TREES, 0.05)


def _fit(learnt: Sequence[Learnt], start: NDArray[np.float64] | None, trees: int, rate: float) -> Forest:
    names, rows = learnt[0][0].names, np.concatenate([table.rows for table, _, _ in learnt])
    wanted, weights = (
        np.concatenate([getattr(e, name)[taken] for _, e, taken in learnt]) for name in ("wanted", "weights")
    )
    data = lightgbm.Dataset(rows, wanted, weight=weights / weights.mean(), init_score=start)
    booster = lightgbm.train(_PARAMETERS | {"learning_rate": rate}, data, trees)
    forest = _convert([tree["tree_structure"] for tree in booster.dump_model()["tree_info"]], names)
    sample = FeatureTable(names, rows[:: max(1, len(rows) // 2000)])
    if not np.allclose(Trees(forest).scores(sample), booster.predict(sample.rows, raw_score=True), atol=1e-3):
        raise RuntimeError("the converted trees disagree with LightGBM")
    return forest


def _convert(trees: list[dict[str, Any]], names: Sequence[str]) -> Forest:
    tests: list[tuple[int, int, np.float32, int]] = []
    leaves = np.zeros((len(trees), MOST_LEAVES), np.float32)

    def walk(tree: int, node: dict[str, Any], first: int) -> int:
        """Number the node's leaves from `first`, and return the next free number."""
        if "leaf_value" in node:
            leaves[tree, first] = node["leaf_value"]
            return first + 1
        middle = walk(tree, node["left_child"], first)
        threshold = np.float32(node["threshold"])
        if float(threshold) > node["threshold"]:
            threshold = np.nextafter(threshold, np.float32("-inf"))
        tests.append((tree, node["split_feature"], threshold, 0xFFFFFFFF ^ ((1 << middle) - (1 << first))))
        return walk(tree, node["right_child"], middle)

    for number, root in enumerate(trees):
        walk(number, root, 0)
    if not tests:  # The first forest left nothing to learn. A forest needs a test, so this one decides nothing.
        leaves[0, 1] = leaves[0, 0]
        tests.append((0, 0, np.float32(0), 0xFFFFFFFE))
    tree, feature, threshold, survivors = zip(*tests, strict=True)
    return Forest(
        np.array(tree, np.uint16),
        np.array(feature, np.uint16),
        np.array(threshold),
        np.array(survivors, np.uint32),
        leaves,
        np.array(names),
    )
