"""The blocks that show a part which the page declares, such as a recipe's ingredients, are kept together."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from pagetext_retriever.extract.html.blocks import Box
from pagetext_retriever.extract.html.choose.choice import BodyChoice
from pagetext_retriever.extract.html.choose.furniture import FURNITURE, HEADINGS
from pagetext_retriever.extract.html.choose.pictures import upward
from pagetext_retriever.extract.html.class_words import bits
from pagetext_retriever.extract.html.clues import terms
from pagetext_retriever.extract.html.declared import PageKind
from pagetext_retriever.extract.html.metadata.text import key

_LISTS = frozenset(("ul", "ol", "dl", "table"))
_BESIDE = FURNITURE | bits("sidebar", "teaser", "footer")
_NUMBER = re.compile(r"[\d¼-¾⅐-⅞]")
_MOST_RUNS = 4
_SHORTEST_LINE = 20


@dataclass(frozen=True, slots=True)
class _Run:
    """The text blocks from `start` up to `end`."""

    start: int
    end: int
    gain: float
    matched: Counter[str]


def keep_declared_parts(choice: BodyChoice) -> None:
    """A recipe's parts are always kept. Instructions and questions are, once the model has kept half of them."""
    declared = choice.clues.declared
    parts = [part for part in (declared.ingredients, declared.steps, declared.questions) if part]
    shown = [terms(block.text) for block in choice.texts] if parts else []
    for part in parts:
        is_subject = declared.kind is (PageKind.FAQ if part is declared.questions else PageKind.RECIPE)
        runs, others = _find(shown, Counter(terms(" ".join(part))))
        if is_subject and part is not declared.questions:
            _drop_copies(choice, runs, others)
        elif sum(choice.held(run.start, run.end) - 0.5 * choice.size(run.start, run.end) for run in runs) <= 0:
            continue
        for run in runs:
            _keep(choice, run.start, run.end)


def keep_declared_posts(choice: BodyChoice) -> None:
    """Updates, answers and posts are kept, and comments dropped, where a block is a line of one word for word."""
    declared = choice.clues.declared
    posts, comments = _lines(declared.updates + declared.answers + declared.posts), _lines(declared.comments)
    if not posts and not comments:
        return
    # A comment may quote the article, which comes first; a summary may quote an update.
    last = {key(block.text): block for block in choice.texts}
    shown = {key(block.text) for block in choice.kept}
    choice.kept.update(last[line] for line in posts - shown if line in last)
    choice.kept = choice.kept - {last[line] for line in comments if line in last} or choice.kept


def _lines(parts: Sequence[str]) -> set[str]:
    return {key(line) for part in parts for line in part.split("\n") if len(line) > _SHORTEST_LINE}


def keep_undeclared_recipe(choice: BodyChoice) -> None:
    """After the headline, a list of quantities and then a numbered list of sentences, each under a heading."""
    if choice.clues.declared.ingredients or not choice.total:
        return
    quantities: Box | None = None
    end = 0
    for box in choice.layout.boxes:
        if box.tag not in ("ul", "ol") or not 2 < box.end - box.start < 60 or box.start <= choice.headline:
            continue
        texts = choice.texts[box.start : box.end]
        if choice.linked(box.start, box.end) > 0.5 or choice.home(box)[1] & FURNITURE:
            continue
        is_short = choice.size(box.start, box.end) < 50 * len(texts)
        if box.tag == "ul" and is_short and sum(bool(_NUMBER.search(b.text)) for b in texts) >= len(texts) / 2:
            quantities = quantities if quantities and box.start - quantities.end < 2 else box
            end = box.end
        elif box.tag == "ol" and quantities and 0 < box.start - end < 4 and quantities.start <= choice.last + 15:
            sentences = sum(block.text.endswith((".", "!", "。", "।")) for block in texts)
            if sentences > len(texts) / 2:
                _keep(choice, quantities.start, end)
                _keep(choice, box.start, box.end)


def _find(shown: Sequence[list[str]], wanted: Counter[str]) -> tuple[list[_Run], list[_Run]]:
    """The runs that show the wanted words, as an advert may cut a list in two; and the rivals of the best run."""
    runs: list[_Run] = []
    rivals: list[_Run] = []
    total = wanted.total()
    # A page may write a quantity otherwise than it declares it.
    shown = [[word for word in words if word in wanted or not word.isdecimal()] for words in shown]
    while len(runs) < _MOST_RUNS and wanted.total() > 0.1 * total:
        found = sorted(_runs(shown, wanted), key=lambda run: -run.gain)
        if not found or found[0].gain < (max(5, 0.4 * min(wanted.total(), 40)) if runs else 0.15 * total):
            break
        best, *others = found
        rivals += [run for run in others if run.gain > 0.8 * best.gain and not runs]
        runs.append(best)
        wanted = wanted - best.matched
        shown[best.start : best.end] = [[]] * (best.end - best.start)
    return runs, rivals


def _drop_copies(choice: BodyChoice, runs: Sequence[_Run], rivals: Sequence[_Run]) -> None:
    """Pages hold a second copy for print or for small screens."""
    lines = {block.text for run in runs for block in choice.texts[run.start : run.end]}
    for rival in rivals:
        blocks = choice.texts[rival.start : rival.end]
        if sum(block.text in lines for block in blocks) > 0.8 * len(blocks):
            choice.kept.difference_update(blocks)


def _runs(shown: Sequence[list[str]], wanted: Counter[str]) -> list[_Run]:
    """Kadane's search for the best stretch: a wanted word gains, as often as it is wanted, and any other loses."""
    runs: list[_Run] = []
    at = 0
    while at < len(shown):
        start, end, gain, best, used = at, at, 0.0, 0.0, Counter[str]()
        while at < len(shown) and at - end < 12:
            words = shown[at]
            at += 1
            hits = 0
            for word in words:
                if used.get(word, 0) < wanted.get(word, 0):
                    used[word] += 1
                    hits += 1
            # Prose about a recipe shares half of its words with the steps.
            gain += hits - 1.5 * (len(words) - hits) if hits > len(words) / 2 else -0.5 * min(len(words), 30)
            if gain > best:
                end, best = at, gain
            elif gain <= 0:
                break
        if best:
            runs.append(_Run(start, end, best, Counter(w for words in shown[start:end] for w in words) & wanted))
        at = max(end, start + 1)
    return runs


def _keep(choice: BodyChoice, start: int, end: int) -> None:
    """With the rest of the lists at its ends, and the headings above it."""
    texts = choice.texts
    for edge in (texts[start], texts[end - 1]):
        around = next((box for box in upward(edge.box, 5) if box.tag in _LISTS), None)
        if around and choice.size(around.start, around.end) < 3 * choice.size(start, end):
            start, end = min(start, around.start), max(end, around.end)
    own = choice.home(texts[start].box)[1] | choice.home(texts[end - 1].box)[1]
    choice.kept.update(block for block in texts[start:end] if not choice.home(block.box)[1] & _BESIDE & ~own)
    rank = "h7"
    for block in reversed(texts[max(choice.headline + 1, start - 6) : start]):
        is_label = block.position == start - 1 and (block.bold > 0.8 * len(block.text) or block.text.endswith(":"))
        if len(block.text) > 80 or (block.box.tag in HEADINGS and block.box.tag >= rank) or block.box.tag == "li":
            break
        if block.box.tag in HEADINGS:
            rank = block.box.tag
        if (block.box.tag in HEADINGS or is_label) and not block.linked:
            choice.kept.add(block)
