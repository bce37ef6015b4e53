"""What the first scores say of the boxes around a block. The body is a region, so a block shares its boxes' fate."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from pagetext_retriever.extract.html.choose.features.measures import Columns, Floats, Measures, running

Indexes = NDArray[np.intp]

_BODY_SHARE = 0.85


class Outline(NamedTuple):
    """The arrays of `Measures` that regions need, without the page's tree."""

    size: Floats
    is_heading: NDArray[np.bool_]
    path: Indexes
    kin: Indexes
    parent: Indexes
    furniture: Floats
    up: Indexes
    start: Indexes
    end: Indexes
    level: Indexes
    box_kind: Indexes

    @classmethod
    def of(cls, measures: Measures) -> Self:
        return cls(*(getattr(measures, name) for name in cls._fields))


def regions(o: Outline, scores: NDArray[np.float64]) -> Columns:
    count, index = len(scores), np.arange(len(scores))
    sizes, mass = running(o.size), running(o.size * scores)
    is_sure = scores > min(0.5, 0.7 * scores.max())
    sure = running(o.size * scores * is_sure)
    box_size, box_sure = sizes[o.end] - sizes[o.start], (sure[o.end] - sure[o.start]) / sure[-1]
    box_score = (mass[o.end] - mass[o.start]) / box_size
    yield "score", scores
    yield "best score", float(scores.max())
    yield "sure text", float(sure[-1])
    yield "page score", float(sure[-1] / (o.size @ is_sure))
    for step in (-2, -1, 1, 2):
        yield f"score at {step}", scores[(index + step).clip(0, count - 1)]
    for reach in (4, 15):
        before, after = np.maximum(index - reach, 0), np.minimum(index + 1 + reach, count)
        yield f"score in {reach} before", (mass[:-1] - mass[before]) / (sizes[:-1] - sizes[before] + 1)
        yield f"score in {reach} after", (mass[after] - mass[1:]) / (sizes[after] - sizes[1:] + 1)
    yield "sure share before", sure[:-1] / sure[-1]
    yield "sure share after", 1 - sure[1:] / sure[-1]
    yield "since sure", index - np.maximum.accumulate(np.append(-count, np.where(is_sure, index, -count))[:-1])
    yield (
        "until sure",
        np.minimum.accumulate(np.append(np.where(is_sure, index, 2 * count), 2 * count)[:0:-1])[::-1] - index,
    )
    section = np.cumsum(o.is_heading)
    for name, group in (("path", o.path), ("kin", o.kin), ("section", section)):
        yield f"{name} score", np.bincount(group, o.size * scores)[group] / np.bincount(group, o.size)[group]
        yield f"{name} sure share", np.bincount(group, np.diff(sure))[group] / sure[-1]
    kind_score = (
        np.bincount(o.box_kind, box_score * box_size)[o.box_kind] / np.bincount(o.box_kind, box_size)[o.box_kind]
    )
    at = o.parent
    for n in range(4):
        yield f"box {n} score", box_score[at]
        yield f"box {n} sure share", box_sure[at]
        yield f"box {n} kind's score", kind_score[at]
        at = o.up[at]
    body = int(np.flatnonzero(box_sure > _BODY_SHARE)[-1])
    first, last = o.start[body], o.end[body]
    yield "beyond body", np.where(index < first, index - first, np.maximum(index - last + 1, 0))
    yield "body score", float(box_score[body])
    yield "steps within body", o.level[o.parent] - o.level[body]
    yield "furniture against body", o.furniture * sizes[-1] / box_size[body]
    # The widest box within the body that holds the block: a section, a list, a figure or a card.
    parts = np.flatnonzero((o.up == body) & (o.end - o.start < last - first))
    part = np.full(count, body)
    for box in parts[::-1].tolist():
        part[o.start[box] : o.end[box]] = box
    yield "part score", box_score[part]
    yield "part sure share", box_sure[part]
    yield "part kind's score", kind_score[part]
    yield "part size", box_size[part]
