"""The blocks kept so far, and where any other block stands to them."""

from collections.abc import Callable, Iterable
from itertools import accumulate

from lxml.html import HtmlElement

from pagetext_retriever.extract import trace
from pagetext_retriever.extract.html.blocks import Block, Box, Layout
from pagetext_retriever.extract.html.clues import Clues

_SURE, _FEW_CHARACTERS = 0.75, 1500
_LONG = 8000
"""Characters. The model is less sure of any one block of a longer text."""


class BodyChoice:
    def __init__(
        self, layout: Layout, scores: list[float], kept: Iterable[Block], clues: Clues, headline: int = 0
    ) -> None:
        self.layout, self.texts, self.scores, self.clues = layout, layout.texts, scores, clues
        self.kept, self.headline = set(kept), headline
        self.standfirst: Block | None = None
        self.lead_picture: list[Block] = []
        self.named: set[HtmlElement] = set()
        """What a site rule names as the body, and the elements around that."""
        self.rows: list[list[Box]] = []
        """Groups of like boxes, of which the model kept something."""
        self.conversation: list[Box] = []
        """The first such row that is of comments or posts."""
        self.posts: list[Box] = []
        """On a thread's page, the boxes that hold what its speakers wrote."""
        self.rulings: dict[Block, str] = {}
        """The rule that last kept or dropped a block."""
        self._sizes = [0, *accumulate([len(block.text) for block in self.texts])]
        self._linked = [0, *accumulate([block.linked for block in self.texts])]
        self.survey()

    def apply(self, rule: Callable[["BodyChoice"], None], is_guarded: bool = True) -> None:
        before = set(self.kept)
        rule(self)
        if is_guarded and (lost := self._sure(before - self.kept)) > _FEW_CHARACTERS and lost > self._sure(before) / 2:
            trace.note("choose", f"{rule.__name__} was overruled: it would drop most of what the model is sure of")
            self.kept = before
        changed = before ^ self.kept
        self.rulings |= dict.fromkeys(changed, rule.__name__)
        if changed:
            trace.note("choose", f"{rule.__name__} kept {len(changed - before)} and dropped {len(changed & before)}")
        if any(block.text for block in changed):
            self.survey()

    def _sure(self, blocks: set[Block]) -> int:
        return sum([len(block.text) for block in blocks if block.text and self.scores[block.position] > _SURE])

    def survey(self) -> None:
        """Measures stay as they were until the next survey, so that a rule does not feed on its own work."""
        self._flags = [block in self.kept for block in self.texts]
        self._held = [0, *accumulate([len(b.text) * flag for b, flag in zip(self.texts, self._flags, strict=True)])]
        self.total = self._held[-1]
        self.is_long = self.total > _LONG
        self.first = self._flags.index(True) if self.total else len(self.texts)
        self.last = len(self.texts) - 1 - self._flags[::-1].index(True) if self.total else -1
        root = self.layout.boxes[0]
        self._homes: dict[Box, tuple[Box, int]] = {root: (root, 0)}

    def has(self, position: int) -> bool:
        return 0 <= position < len(self._flags) and self._flags[position]

    def size(self, start: int, end: int) -> int:
        return self._sizes[end] - self._sizes[start]

    def held(self, start: int, end: int) -> int:
        """The characters kept in this run of text blocks."""
        return self._held[min(end, len(self.texts))] - self._held[max(start, 0)]

    def linked(self, start: int, end: int) -> float:
        return (self._linked[end] - self._linked[start]) / (self.size(start, end) or 1)

    def home(self, box: Box) -> tuple[Box, int]:
        """The nearest box at or above this one that holds kept text, and the groups of the boxes on the way."""
        way = []
        while box not in self._homes and box.parent and not self.held(box.start, box.end):
            way.append(box)
            box = box.parent
        home, groups = self._homes.setdefault(box, (box, 0))
        for inner in reversed(way):
            groups |= inner.groups
            self._homes[inner] = (home, groups)
        return home, groups

    def amid(self, box: Box, start: int, end: int) -> bool:
        """Whether the box's home has kept text shortly before and after this run of text blocks."""
        home = self.home(box)[0]
        return bool(self.held(max(home.start, start - 6), start) and self.held(end, min(home.end, end + 6)))

    def text_boxes(self) -> tuple[Box, Box]:
        """The box around the first kept paragraph, and that paragraph's own."""
        opening = [block for block in self.texts[self.first : self.first + 8] if self.has(block.position)]
        box = max(opening, key=lambda block: min(len(block.text), 100)).box
        return (box.parent if box.parent and box.end - box.start == 1 else box), box

    def blocks(self) -> list[Block]:
        """In the page's order, but that the standfirst and the lead picture come first."""
        opening = [block for block in (self.standfirst, *self.lead_picture) if block and block in self.kept]
        return opening + [block for block in self.layout.blocks if block in self.kept and block not in opening]
