"""Weighs what a site rule names as the body against what the model finds."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from lxml.html import HtmlElement
from numpy.typing import NDArray

from pagetext_retriever.extract import trace
from pagetext_retriever.extract.html.blocks import Block, Layout
from pagetext_retriever.extract.html.choose.choice import BodyChoice
from pagetext_retriever.extract.html.choose.furniture import FURNITURE, HEADINGS
from pagetext_retriever.extract.html.choose.pictures import upward
from pagetext_retriever.extract.html.class_words import bits

_AGAINST = 2.0
"""What a hint takes from the log-odds of a block that it leaves out. It adds nothing: most bodies are too wide."""
_LEAST_SHARE_OF_HINT, _LEAST_SHARE_OF_OWN = 0.5, 0.25
_NOT_A_BODY = FURNITURE | bits("teaser", "meta", "caption", "legal")


class Hint(NamedTuple):
    """The elements that a public rule takes as the body, and those that it strips."""

    body: Sequence[HtmlElement]
    stripped: Sequence[HtmlElement]


def blocks_within(layout: Layout, within: Sequence[HtmlElement]) -> list[Block]:
    elements: set[HtmlElement] = set()
    for outer in within:
        if outer not in elements:
            elements.update(outer.iter())
    return [b for b in layout.blocks if b.box.element in elements or any(e in elements for e, t in b.pieces if t != "")]


def with_hint(layout: Layout, scores: NDArray[np.float64], hint: Hint) -> NDArray[np.float64]:
    """The scores, moved towards what a public rule says. A body much smaller than the article counts for nothing."""
    sizes = np.array([len(block.text) for block in layout.texts])
    found, shift = sizes * (scores > 0.5), np.zeros(len(scores))
    if hint.body:
        inside = _flags(layout, hint.body)
        if (held := int(sizes @ inside)) < _LEAST_SHARE_OF_HINT * found.sum():
            _note_stale(held, int(found.sum()))
        else:
            trace.note("rule", "the body of a public rule is a hint: the model prefers the blocks within it")
            shift = np.where(inside, 0.0, -_AGAINST)
    if hint.stripped:
        shift[_flags(layout, hint.stripped)] = -_AGAINST
    weighted = scores * np.exp(shift)
    return np.asarray(weighted / (weighted + 1 - scores))


def _flags(layout: Layout, within: Sequence[HtmlElement]) -> NDArray[np.bool_]:
    named = set(blocks_within(layout, within))
    return np.array([block in named for block in layout.texts])


def is_stale(by_model: BodyChoice, named: list[Block]) -> bool:
    """An operator may mean to take a small part of a page, but not a mere teaser, heading or menu."""
    size = sum(len(block.text) for block in named)
    if size >= _LEAST_SHARE_OF_OWN * by_model.total or not size:
        return False
    if size < 400 and all(_is_furniture(by_model, block) for block in named if block.text):
        _note_stale(size, by_model.total)
        return True
    trace.note("rule", f"the body has {size:,} characters and the model finds {by_model.total:,}: is the rule stale?")
    return False


def _is_furniture(by_model: BodyChoice, block: Block) -> bool:
    near = (box for box in upward(block.box, 3) if by_model.held(box.start, box.end) < by_model.total / 2)
    is_link = block.linked > len(block.text) / 2
    return is_link or block.box.tag in HEADINGS or any(box.groups & _NOT_A_BODY for box in near)


def _note_stale(size: int, found: int) -> None:
    trace.note("rule", f"the body is stale, and gave way: it has {size:,} characters, and the model finds {found:,}")
