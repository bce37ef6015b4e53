"""From what a page's article is said to be, to a label and a weight for each of its blocks."""

import re
from collections import Counter, defaultdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pagetext_retriever.extract.html.blocks import Block, Layout, cut
from pagetext_retriever.extract.html.parse import parse

_WORD = re.compile(r"\w+")
_SEED_WORDS = 3

Labelled = tuple[NDArray[np.float64], NDArray[np.float64]]


def label(layout: Layout, labels: dict[str, Any]) -> Labelled:
    """Whether each text block is wanted, and how sure that is."""
    if "with" in labels:
        return _by_snippets(layout.texts, labels["with"], labels["without"])
    lines = labels["text"].splitlines() if "text" in labels else [b.text for b in cut(parse(labels["html"])).texts]
    wanted = (_matched_share(layout.texts, lines) >= 0.5).astype(float)
    optional = _matched_share(layout.texts, labels["optional"]) >= 0.5 if labels.get("optional") else False
    # The labels leave captions out, and a rule chooses them.
    sure = np.array([not _is_caption(block) for block in layout.texts]) & ~(optional & (wanted == 0))
    found = np.array([len(block.text) for block in layout.texts]) @ wanted / (sum(map(len, lines)) or 1)
    return wanted, sure * float(found > 0.5)


def _is_caption(block: Block) -> bool:
    return "figcaption" in (block.box.tag, block.box.parent and block.box.parent.tag)


def _by_snippets(texts: list[Block], wanted: list[str], unwanted: list[str]) -> Labelled:
    labels, weights = np.zeros(len(texts)), np.zeros(len(texts))
    for value, snippets in ((1, wanted), (0, unwanted)):
        for snippet in snippets:
            flat = " ".join(snippet.split())
            holders = [block.position for block in texts if flat in block.text]
            # A wanted snippet that stands twice does not say which block is the article's.
            if holders and (len(holders) == 1 or not value):
                labels[holders], weights[holders] = value, 1 / len(holders)
    return labels, weights


def _matched_share(texts: list[Block], lines: list[str]) -> NDArray[np.float64]:
    """Align the longest runs of words first, and use each expected word once."""
    by_block = [_WORD.findall(block.text.lower()) for block in texts]
    page, expected = [word for words in by_block for word in words], _WORD.findall(" ".join(lines).lower())
    seeds = defaultdict(list)
    for at in range(len(expected) - _SEED_WORDS + 1):
        seeds[tuple(expected[at : at + _SEED_WORDS])].append(at)
    runs = []
    for start in range(len(page)):
        for at in seeds.get(tuple(page[start : start + _SEED_WORDS]), [])[:50]:
            if not (start and at and page[start - 1] == expected[at - 1]):
                length = _SEED_WORDS
                while page[start + length : start + length + 1] == expected[at + length : at + length + 1] != []:
                    length += 1
                runs.append((-length, start, at))
    matched, used = np.zeros(len(page), bool), np.zeros(len(expected), bool)
    for negative, start, at in sorted(runs):
        free = ~matched[start : start - negative] & ~used[at : at - negative]
        if free.sum() >= _SEED_WORDS:
            matched[start : start - negative] |= free
            used[at : at - negative] |= free
    ends = np.cumsum([len(words) for words in by_block])
    shares = np.array([matched[end - len(w) : end].mean() if w else 0 for w, end in zip(by_block, ends, strict=True)])
    return _match_short_lines(shares, by_block, lines, used)


def _match_short_lines(
    shares: NDArray[np.float64], by_block: list[list[str]], lines: list[str], used: NDArray[np.bool_]
) -> NDArray[np.float64]:
    """A heading of a word or two forms no run when its neighbours are left out."""
    spare, at = Counter[tuple[str, ...]](), 0
    for line in lines:
        words = _WORD.findall(line.lower())
        spare[tuple(words)] += bool(words) and not used[at : at + len(words)].any()
        at += len(words)
    for n, words in enumerate(by_block):
        if shares[n] < 0.5 and spare[tuple(words)] and shares[max(n - 3, 0) : n + 4].max() >= 0.5:
            spare[tuple(words)] -= 1
            shares[n] = 1
    return shares
