"""The model: one forest scores each block alone, and a second corrects that by the scores of the boxes around it."""

from dataclasses import fields
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from pagetext_retriever.extract.html.choose.features import FeatureTable, table_of
from pagetext_retriever.extract.html.choose.features.regions import Outline, regions
from pagetext_retriever.extract.html.choose.forest import Forest, Trees

FILE = Path(__file__).with_name("model.npz")
_STAGES = ("blocks", "boxes")
_HOPELESS = -3.5


class Model:
    def __init__(self, blocks: Forest, boxes: Forest) -> None:
        self._forests, self._blocks, self._boxes = (blocks, boxes), Trees(blocks), Trees(boxes)

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path, allow_pickle=False) as arrays:
            return cls(*(Forest(*(arrays[f"{stage} {each.name}"] for each in fields(Forest))) for stage in _STAGES))

    def save(self, path: Path) -> None:
        named = zip(_STAGES, self._forests, strict=True)
        np.savez_compressed(
            path, **{f"{stage} {name}": a for stage, forest in named for name, a in vars(forest).items()}
        )

    def probabilities(self, table: FeatureTable, outline: Outline) -> NDArray[np.float64]:
        scores = self._blocks.scores(table)
        possible, wider = second_table(table, outline, scores)
        scores[possible] += self._boxes.scores(wider)
        return _probabilities(scores)


def second_table(
    table: FeatureTable, outline: Outline, scores: NDArray[np.float64]
) -> tuple[NDArray[np.bool_], FeatureTable]:
    """The blocks that get a second look, and their features. Most others are menus."""
    likely = np.flatnonzero(scores >= min(0, scores.max()))
    possible = scores > _HOPELESS
    possible[likely[0] : likely[-1] + 1] = True
    more = table_of(regions(outline, _probabilities(scores)), len(scores))
    return possible, FeatureTable(table.names + more.names, np.concatenate([table.rows.T, more.rows.T])[:, possible].T)


def _probabilities(scores: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.asarray(1 / (1 + np.exp(-scores)))


@cache
def shipped() -> Model:
    return Model.load(FILE)
