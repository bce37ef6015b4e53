"""What the model knows of each text block, by name. Training and serving both call this."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from pagetext_retriever.extract.html.choose.features import cards, context, story
from pagetext_retriever.extract.html.choose.features.measures import Column, Floats, Measures

_SOURCES = (
    context.own,
    context.neighbours,
    context.paths,
    context.ancestors,
    context.densest_boxes,
    context.page,
    story.headline,
    story.first_run,
    story.shared_words,
    story.other_stories,
    cards.cards,
    context.class_words,
)


class FeatureTable(NamedTuple):
    names: tuple[str, ...]
    rows: Floats


def features(measures: Measures) -> FeatureTable:
    return table_of((pair for source in _SOURCES for pair in source(measures)), measures.count)


def table_of(named: Iterable[Column], count: int) -> FeatureTable:
    names, columns = zip(*named, strict=True)
    table = np.empty((len(columns), count), np.float32)
    for row, column in zip(table, columns, strict=True):
        row[:] = column
    return FeatureTable(names, table.T)
