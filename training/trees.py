"""Fit the trees with LightGBM, and write them in the form that serves."""

from collections.abc import Sequence
from typing import Any

import lightgbm
import numpy as np

from pagetext_retriever.extract.html.choose.forest import MOST_LEAVES, Forest, Trees
from training.examples import Examples

TREES = 300
_PARAMETERS = {
    "objective": "binary",
    "num_leaves": MOST_LEAVES,
    "learning_rate": 0.06,
    "feature_fraction": 0.3,
    "min_data_in_leaf": 40,
    "min_sum_hessian_in_leaf": 20,
    "lambda_l2": 50,
    "max_bin": 63,
    "use_missing": False,
    "seed": 1,
    "deterministic": True,
    "force_col_wise": True,
    "verbosity": -1,
    "num_threads": 1,  # Its threads spin while they wait, which on a busy machine is many times slower.
}


def fit(examples: Sequence[Examples], trees: int = TREES) -> Forest:
    rows, wanted, weights = (
        np.concatenate([getattr(e, name) for e in examples]) for name in ("rows", "wanted", "weights")
    )
    booster = lightgbm.train(_PARAMETERS, lightgbm.Dataset(rows, wanted, weight=weights / weights.mean()), trees)
    forest = _convert([tree["tree_structure"] for tree in booster.dump_model()["tree_info"]], examples[0].names)
    sample = rows[:: max(1, len(rows) // 2000)]
    if not np.allclose(Trees(forest, 0, trees).scores(sample), booster.predict(sample, raw_score=True), atol=1e-3):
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
    tree, feature, threshold, survivors = zip(*tests, strict=True)
    return Forest(
        np.array(tree, np.uint16),
        np.array(feature, np.uint16),
        np.array(threshold),
        np.array(survivors, np.uint32),
        leaves,
        np.array(names),
    )
