"""trafilatura's choice as a second opinion. It costs as much as all other stages, so only doubtful pages get it."""

import numpy as np
from numpy.typing import NDArray
from trafilatura import bare_extraction
from trafilatura.settings import Document

from pagetext_retriever.extract import trace
from pagetext_retriever.extract.html.blocks import Layout

# Where the model is any surer than this, cross-validation finds no gain.
_DOUBTFUL = 0.9
_FOR, _AGAINST = 0.4, 0.7
"""What the opinion adds to a block's log-odds, or takes from them."""
_SHORTEST = 25
_MOST_BLOCKS, _MOST_PIECES = 300, 10_000
"""trafilatura's time grows faster than a page does."""


def reconsider(layout: Layout, scores: NDArray[np.float64]) -> NDArray[np.float64]:
    sizes = np.array([len(block.text) for block in layout.texts])
    if len(layout.blocks) > _MOST_BLOCKS or sizes @ np.minimum(scores, 1 - scores) < _DOUBTFUL * (sizes @ scores):
        return scores
    if sum(len(block.pieces) for block in layout.blocks) > _MOST_PIECES:
        return scores
    opinion = bare_extraction(layout.boxes[0].element, fast=True, include_comments=False)
    if not isinstance(opinion, Document) or not opinion.text:
        return scores
    trace.note("choose", "the model was unsure, so trafilatura gave a second opinion")
    text = "".join(opinion.text.split())
    chosen = np.array([block.text.replace(" ", "")[:80] in text for block in layout.texts])
    odds = scores / (1 - scores) * np.exp(np.where(chosen, _FOR, -_AGAINST) * (sizes > _SHORTEST))
    return np.asarray(odds / (1 + odds))
