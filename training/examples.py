"""From labelled pages to weighted rows: each page as it is, and its altered copies."""

import random
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pagetext_retriever.extract.html.blocks import cut
from pagetext_retriever.extract.html.choose.features import FeatureTable, features
from pagetext_retriever.extract.html.choose.features.measures import Measures
from pagetext_retriever.extract.html.choose.features.regions import Outline
from pagetext_retriever.extract.html.clues import Clues
from pagetext_retriever.extract.html.declared import Declared
from pagetext_retriever.extract.html.index import Index
from pagetext_retriever.extract.html.metadata import Head, LinkedData, describe
from pagetext_retriever.extract.html.parse import parse
from pagetext_retriever.extract.html.repair import repair
from training import labels
from training.alterations import Sample, grafted, lengthened, run_together, shortened, without_class_words
from training.pages import Page

# A block that weighs less is kept by chance, at this weight. Most are menus, which would only slow the fitting.
_LIGHTEST = 0.004
_LONG = 25_000
_ENGLISH = ("appeals", "pointer", "heading appeals")


@dataclass(frozen=True)
class Examples:
    """All blocks of one page, since the second forest needs the first one's scores for them all."""

    table: FeatureTable
    outline: Outline
    wanted: NDArray[np.float64]
    weights: NDArray[np.float64]
    """0 for a block that is not learnt from."""


def examples(pages: list[Page]) -> list[list[Examples]]:
    """For each page, the unaltered one first. They lend each other text, so they must be of one fold."""
    samples = list(map(_sample, pages))
    stories = [sample for page, sample in zip(pages, samples, strict=True) if _is_story(page, sample)]
    return [
        list(_examples(page, sample, [other for other in stories if other is not sample])) if sample.labels else []
        for page, sample in zip(pages, samples, strict=True)
    ]


def _sample(page: Page) -> Sample:
    root = parse(page.html)
    head, linked = Head(index := Index(root)), LinkedData.of(index)
    declared = Declared.of(index, page.html, head, linked)
    clues = Clues.of(describe(index, page.url, page.url, head, linked), declared)
    repair(root)
    layout = cut(root)
    marks = zip(layout.texts, *labels.label(layout, page.labels), strict=True) if layout.texts else ()
    return Sample(layout, clues, {(block.box.element, block.text): (wanted, sure) for block, wanted, sure in marks})


def _is_story(page: Page, sample: Sample) -> bool:
    whole = "with" not in page.labels and page.labels.get("type", "article") == "article"
    return whole and any(len(block.text) > 80 for block in sample.wanted)


def _examples(page: Page, sample: Sample, others: list[Sample]) -> Iterator[Examples]:
    chance = random.Random(page.id)
    is_long = sum(len(block.text) for block in sample.wanted) > _LONG and "with" not in page.labels
    weight = 2 if is_long or page.labels.get("type", "article") != "article" else 1

    def rows(altered: Sample, share: float, foreign: bool = False) -> Examples:
        names, table = features(measures := Measures(altered.layout, altered.clues))
        if foreign and chance.random() < 0.5:
            table[:, [names.index(name) for name in _ENGLISH]] = 0
        wanted, weights = np.array([altered.label(block) for block in altered.layout.texts], float).T
        if "with" in page.labels:
            weights /= 12
        else:
            weights *= np.array([len(block.text) for block in altered.layout.texts]) ** 0.6
            weights /= weights.sum() or 1
        kept = np.array([chance.random() * _LIGHTEST for _ in weights]) < weights * share
        weights = kept * np.maximum(weights * share, _LIGHTEST) * weight
        return Examples(FeatureTable(names, table), Outline.of(measures), wanted, weights)

    def graft(altered: Sample) -> Sample:
        lent = [each for other in chance.sample(others, min(6, len(others))) for each in other.distractions()]
        return grafted(altered, chance, chance.choice(others), chance.choice(lent) if lent else None)

    yield rows(sample, 1)
    if _is_story(page, sample) and others and not is_long:
        if sum(len(block.text) > 80 for block in sample.wanted) >= 5:
            yield rows(shortened(sample.copy(), chance), 0.5)
        if chance.random() < 0.15:
            longer = lengthened(sample.copy(), chance, others)
            yield rows(without_class_words(longer, chance) if chance.random() < 0.5 else longer, 1)
        else:
            yield rows(graft(sample.copy()), 0.3)
        mixed = sample.copy()
        mixed = shortened(mixed, chance) if chance.random() < 0.7 else mixed
        mixed = graft(mixed) if chance.random() < 0.6 and mixed.wanted else mixed
        mixed = run_together(mixed, chance) if chance.random() < 0.2 else mixed
        yield rows(without_class_words(mixed, chance) if chance.random() < 0.7 else mixed, 0.4, foreign=True)
    yield rows(without_class_words(sample.copy(), chance), 0.5, foreign=True)
