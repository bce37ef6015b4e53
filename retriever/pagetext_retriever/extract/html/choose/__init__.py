"""Which blocks are the article: the model chooses the text, and rules complete it."""

from collections.abc import Sequence

import numpy as np
from lxml.html import HtmlElement

from pagetext_retriever.extract.html.blocks import Block, Layout
from pagetext_retriever.extract.html.choose import containers, forest, furniture, pictures
from pagetext_retriever.extract.html.choose.choice import Choice
from pagetext_retriever.extract.html.choose.features import features
from pagetext_retriever.extract.html.choose.opinion import reconsider

RULES = (
    furniture.drop_boxes,
    pictures.set_captions_aside,
    containers.keep_containers_whole,
    containers.keep_headings,
    containers.keep_notes,
    furniture.drop_labels,
    furniture.drop_headline,
    pictures.keep_lone_picture,
    pictures.keep_pictures,
    pictures.keep_captions,
    containers.keep_rules_and_empty_cells,
    furniture.drop_repeats,
)


def choose(layout: Layout, title: str, within: Sequence[HtmlElement]) -> list[Block]:
    if within:
        choice = Choice(layout, [1.0] * len(layout.texts), _inside(layout, within), title)
        furniture.drop_headline(choice)
        return choice.blocks()
    scores = []
    if layout.texts:
        scores = reconsider(layout, forest.shipped().probabilities(features(layout, title))).tolist()
    return by_scores(layout, scores, title)


def by_scores(layout: Layout, scores: list[float], title: str) -> list[Block]:
    least = _threshold(layout, scores)
    choice = Choice(layout, scores, (b for b, score in zip(layout.texts, scores, strict=True) if score > least), title)
    for rule in RULES:
        before = len(choice.kept)
        rule(choice)
        if len(choice.kept) != before:
            choice.survey()
    return choice.blocks()


def _threshold(layout: Layout, scores: list[float]) -> float:
    """F1 is highest when every block above half that F1 is kept, so a doubtful page keeps more."""
    if not scores:
        return 0
    chances = np.array(scores)
    order = np.argsort(-chances)
    sizes = np.array([len(block.text) for block in layout.texts])[order]
    right = np.cumsum(sizes * chances[order])
    return min(float(np.max(right / (np.cumsum(sizes) + right[-1]))), 0.7 * max(scores))


def _inside(layout: Layout, within: Sequence[HtmlElement]) -> list[Block]:
    elements: set[HtmlElement] = set()
    for outer in within:
        if outer not in elements:
            elements.update(outer.iter())
    return [b for b in layout.blocks if b.box.element in elements or any(e in elements for e, t in b.pieces if t != "")]
