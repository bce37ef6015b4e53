"""Which blocks are the article: the model chooses the text, and rules complete it."""

from collections.abc import Sequence

from lxml.html import HtmlElement

from pagetext_retriever.extract.blocks import Block, Layout
from pagetext_retriever.extract.choose import forest
from pagetext_retriever.extract.choose.features import features


def choose(layout: Layout, title: str, within: Sequence[HtmlElement]) -> list[Block]:
    if not layout.texts:
        return []
    scores = forest.shipped().probabilities(features(layout, title))
    return [b for b, s in zip(layout.texts, scores) if s > min(0.4, 0.7 * scores.max())]
