"""Which blocks are the article: the model chooses the text, and rules complete it."""

from collections.abc import Callable, Sequence

import numpy as np
from lxml.html import HtmlElement
from numpy.typing import NDArray

from pagetext_retriever.extract import trace
from pagetext_retriever.extract.html.blocks import Layout
from pagetext_retriever.extract.html.choose import (
    containers,
    declared_parts,
    furniture,
    leftovers,
    model,
    opening,
    pictures,
    region,
    rows,
    show_notes,
    site_body,
    threads,
)
from pagetext_retriever.extract.html.choose.choice import BodyChoice
from pagetext_retriever.extract.html.choose.features import features
from pagetext_retriever.extract.html.choose.features.measures import Measures
from pagetext_retriever.extract.html.choose.features.regions import Outline
from pagetext_retriever.extract.html.clues import Clues

RULES = (
    rows.drop_comments,
    rows.drop_teasers,
    region.grow_to_edges,
    region.fill_gaps,
    pictures.set_captions_aside,
    furniture.drop_boxes,
    containers.keep_fact_boxes,
    containers.keep_index_cards,
    region.keep_wholes,
    rows.keep_updates,
    containers.keep_notes,
    show_notes.keep_show_notes,
    furniture.drop_labels,
    furniture.drop_consent_notices,
    declared_parts.keep_declared_parts,
    declared_parts.keep_declared_posts,
    declared_parts.keep_undeclared_recipe,
    furniture.drop_headline,
    opening.find_standfirst,
    pictures.keep_lone_picture,
    pictures.keep_pictures,
    pictures.keep_figures,
    opening.find_lead_picture,
    pictures.keep_captions,
    containers.keep_rules_and_empty_cells,
    leftovers.drop_repeats,
    leftovers.drop_pull_quotes,
    leftovers.drop_empty_headings,
    leftovers.drop_idle_rules,
)
PRUNING = (
    furniture.prune,
    furniture.drop_labels,
    furniture.drop_consent_notices,
    furniture.drop_headline,
    leftovers.drop_repeats,
    leftovers.drop_empty_headings,
    leftovers.drop_idle_rules,
)
"""For the body that a site rule names."""
THREAD = (threads.keep_posts, furniture.drop_labels, furniture.drop_headline, leftovers.drop_idle_rules)
_SURE, _SHARE_OF_BEST = 0.95, 0.55


def choose(
    layout: Layout, clues: Clues, within: Sequence[HtmlElement], prune: bool, hint: site_body.Hint | None = None
) -> BodyChoice:
    needs_model = layout.texts and (prune or not within)
    choice = _by_model(layout, clues, hint) if needs_model else BodyChoice(layout, [], (), clues)
    rules: Sequence[Callable[[BodyChoice], None]] = RULES
    if within and not site_body.is_stale(choice, named := site_body.blocks_within(layout, within)):
        scores = choice.scores or [1.0] * len(layout.texts)
        choice = BodyChoice(layout, scores, named, clues, choice.headline)
        choice.named = {each for element in within for each in (element, *element.iterancestors())}
        choice.rulings = dict.fromkeys(layout.blocks, "the site rule's body")
        rules = PRUNING if prune else [furniture.drop_headline]
    else:
        choice.rows = rows.kept_rows(choice)
        choice.conversation = rows.find_conversation(choice)
        choice.posts = threads.find_posts(choice)
        rules = THREAD if choice.posts else rules
    for rule in rules:
        # Comments are known by their signatures, and hundreds of them can outweigh any story.
        choice.apply(rule, is_guarded=rule is not rows.drop_comments)
    if traced := trace.current.get():
        traced.choice = choice
    return choice


def _by_model(layout: Layout, clues: Clues, hint: site_body.Hint | None) -> BodyChoice:
    measures = Measures(layout, clues)
    scores = model.shipped().probabilities(features(measures), Outline.of(measures))
    scores = site_body.with_hint(layout, scores, hint) if hint else scores
    kept = np.flatnonzero(scores > threshold(measures.size, scores, clues.is_article)).tolist()
    return BodyChoice(layout, scores.tolist(), (layout.texts[at] for at in kept), clues, measures.headline)


def threshold(sizes: NDArray[np.float32], scores: NDArray[np.float64], is_article: bool) -> float:
    """F1 is highest when every block above half that F1 is kept, so a doubtful page keeps more."""
    order, best = np.argsort(-scores), float(scores.max())
    if is_article and best > _SURE:
        return _SHARE_OF_BEST * best
    right = np.cumsum(sizes[order] * scores[order])
    return min(float(np.max(right / (np.cumsum(sizes[order]) + right[-1]))), 0.7 * best)


def confidence(choice: BodyChoice) -> float | None:
    """The body's expected word F1, if each block is the article's with the chance that its score gives."""
    if not choice.total or choice.named:
        return None
    sizes, scores = np.array([len(block.text) for block in choice.texts]), np.array(choice.scores)
    kept = np.array([block in choice.kept for block in choice.texts])
    # A rule's verdict is evidence too, and the rule for threads judges every block.
    is_ruled = np.array([block in choice.rulings or bool(choice.posts) for block in choice.texts])
    chances = np.where(is_ruled, (scores + kept) / 2, scores)
    return round(float(2 * (kept * sizes) @ chances / (kept @ sizes + sizes @ chances)), 2)
