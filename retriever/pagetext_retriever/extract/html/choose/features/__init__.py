"""What the model knows of each text block, by name. Training and serving both call this."""

from typing import NamedTuple

import numpy as np

from pagetext_retriever.extract.html.choose.features import cards, context, story
from pagetext_retriever.extract.html.choose.features.measures import Floats, Measures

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
    names, columns = zip(*(pair for source in _SOURCES for pair in source(measures)), strict=True)
    table = np.empty((len(columns), measures.count), np.float32)
    for row, column in zip(table, columns, strict=True):
        row[:] = column
    return FeatureTable(names, table.T)
