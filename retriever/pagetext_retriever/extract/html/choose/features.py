"""What the model knows of each text block. Training and serving both call this."""

import re
from collections import Counter
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from pagetext_retriever.extract.html.blocks import Block, Box, Layout
from pagetext_retriever.extract.html.class_words import GROUPS

Floats = NDArray[np.float32]
Column = NDArray[np.floating] | NDArray[np.integer] | NDArray[np.bool_] | float

_TAGS = ("p", "blockquote", "pre", "h2", "h3", "h4", "h5", "h6", "h1", "td", "th", "dd", "dt", "li", "div")
_TAG_RANK = {tag: rank for rank, tag in enumerate(_TAGS)}
_ENDINGS = dict.fromkeys(".。!！", 1) | dict.fromkeys("\"”»)“’'」", 2) | {"?": 3, "？": 3, ":": 4, "：": 4, "…": 5}
_WORD = re.compile(r"\w+")
_APPEAL = re.compile(
    r"subscri|newsletter|sign up|sign in|log in|cookie|privacy|rights reserved|©|click here|follow us|affiliate|"
    r"commission|advertis|abonn|datenschutz|anmeld|e-?mail|facebook|twitter|instagram|javascript|comment|kommentar"
)
_POINTER = re.compile(
    r"\W*(?:read (?:more|also|next)|also read|related|see also|more (?:from|on)|share|tags?\b|posted|published|"
    r"updated|last updated|written by|by |photo|image|foto|bild|credit|source|quelle|lesen sie|mehr zum|auch interes|"
    r"lire aussi|à lire|you m(?:ay|ight)|recommended|table of contents|about the author|filed under|watch|next|prev)"
)
_FURNITURE = [GROUPS.index(g) for g in ("comments", "footer", "footer_tag", "nav_tag", "consent", "dialog", "related")]
_PAGE_KINDS = [GROUPS.index(g) for g in ("article_tag", "body_text", "product", "forum", "comments", "teaser", "code")]


def features(layout: Layout, title: str) -> Floats:
    """One row for each of `layout.texts`, which must not be empty."""
    page = _Page(layout, title)
    columns = [*page.own(), *page.neighbours(), *page.paths(), *page.ancestors(), *page.core(), *page.kind()]
    table = np.empty((len(columns) + len(GROUPS), page.count), np.float32)
    for row, column in zip(table, columns, strict=False):
        row[:] = column
    table[len(columns) :] = page.groups
    return table.T


def _count(block: Block, title: set[str]) -> tuple[float, ...]:
    text = block.text
    head = text[:300]
    lower = head.lower()
    words = set(_WORD.findall(lower)) if len(text) < 200 else set()
    return (
        # An ideograph says about as much as two or three letters.
        (len(text) + len(text.encode())) / 2 if not text.isascii() and text.count(" ") * 20 < len(text) else len(text),
        min(1, block.linked / len(text)),
        _TAG_RANK.get(block.box.tag, len(_TAGS)),
        _ENDINGS.get(text[-1], 0) if not text.endswith("...") else 5,
        block.box.path,
        len(words & title) / (len(words | title) or 1),
        text.count(" "),
        len(block.links),
        block.bold / len(text),
        block.quiet / len(text),
        text.count(",") + text.count("，") + text.count("、"),
        text.count(". ") + text.count("。"),
        sum(map(head.count, "0129")) / len(head),
        sum(word[0].isupper() for word in head.split(None, 12)) / min(13, head.count(" ") + 1),
        head.isupper() + 2 * head[0].islower() + 3 * (not head[0].isalpha()),
        text.count("|") + text.count("·") + text.count("•") + text.count("»"),
        len(block.media),
        len(_APPEAL.findall(lower)),
        _POINTER.match(lower) is not None,
        bool(block.links) and block.links[0].get("href", "").startswith("#"),
        block.box.depth,
    )


def _running(values: Floats) -> NDArray[np.float64]:
    return np.concatenate(([0], np.cumsum(values, dtype=np.float64)))


class _Page:
    def __init__(self, layout: Layout, title: str) -> None:
        self.texts, self.count = layout.texts, len(layout.texts)
        self.boxes = [box for box in layout.boxes if box.end > box.start]
        self.index = np.arange(self.count)
        title_words = set(_WORD.findall(title.lower()))
        self.counts = np.array([_count(block, title_words) for block in self.texts], np.float32).T
        self.size, self.linked, self.tag, self.ending, path, self.titled = self.counts[:6]
        self.path = path.astype(np.intp)
        self.sizes, self.links = _running(self.size), _running(self.size * self.linked)
        self.total = float(self.sizes[-1])
        self.groups = self._groups()
        self.sentence = (self.ending > 0) & (self.ending < 4)
        furniture = ((self.groups[_FURNITURE] > 0) & (self.groups[_FURNITURE] < 0.7)).any(axis=0)
        weight = np.clip((self.size - 20) / 80, 0.02, 1) * np.where(furniture, 0.1, 1) * (0.5 + 0.5 * self.sentence)
        self.prose = (self.size * (1.01 - self.linked) ** 2 * weight).astype(np.float32)
        self.prose /= self.prose.sum()
        self.proses = _running(self.prose)

    def _groups(self) -> Floats:
        """For each group of words, the share of the page that the nearest ancestor so named holds."""
        shares, sizes = np.zeros((len(GROUPS), self.count), np.float32), self.sizes.tolist()
        spans = [(box.groups, box.start, box.end) for box in self.boxes if box.groups]
        spans += [(block.groups, block.position, block.position + 1) for block in self.texts if block.groups]
        for groups, start, end in spans:
            share, left = (sizes[end] - sizes[start]) / self.total, groups
            while left:
                bit = left.bit_length() - 1
                shares[bit, start:end] = share
                left ^= 1 << bit
        return shares

    def own(self) -> Iterator[Column]:
        yield from (*self.counts[:4], *self.counts[5:])
        repeats = Counter(block.text for block in self.texts)
        first = {block.text: block.position for block in reversed(self.texts)}
        yield np.array([repeats[block.text] for block in self.texts])
        yield np.array([first[block.text] for block in self.texts]) < self.index
        yield from (self.index / self.count, self.sizes[:-1] / self.total, self.proses[:-1], self.prose)
        headline = int(np.argmax(self.titled + 0.4 * (self.tag == _TAG_RANK["h1"])))
        yield from (self.index - headline, self.proses[:-1] - self.proses[headline])

    def neighbours(self) -> Iterator[Column]:
        for step in (-2, -1, 1, 2):
            other = np.clip(self.index + step, 0, self.count - 1)
            yield from (self.size[other], self.linked[other])
            if abs(step) == 1:
                yield from (self.tag[other], self.ending[other], self.path[other] == self.path)
        for reach in (4, 15):
            before, after = np.maximum(self.index - reach, 0), np.minimum(self.index + 1 + reach, self.count)
            yield from (self.proses[:-1] - self.proses[before], self.proses[after] - self.proses[1:])
            yield (self.links[after] - self.links[before]) / (self.sizes[after] - self.sizes[before])
        # The heading that a block stands under speaks for it: "Related", "Comments".
        heading = np.maximum.accumulate(np.where((self.tag >= 3) & (self.tag <= 8), self.index, 0))
        yield from (self.index - heading, self.counts[17][heading] + 2 * self.counts[18][heading], self.linked[heading])

    def paths(self) -> Iterator[Column]:
        def total(values: Column) -> NDArray[np.float64]:
            return np.asarray(np.bincount(self.path, np.broadcast_to(values, self.count))[self.path], np.float64)

        count, size, prose = total(1), total(self.size), total(self.prose)
        yield from (count, size / self.total, size / count, total(self.size * self.linked) / size)
        yield from (prose, prose / prose.max(), total(self.sentence) / count)
        yield from (prose[np.maximum(self.index - 1, 0)], prose[np.minimum(self.index + 1, self.count - 1)])
        usual = np.flatnonzero(prose == prose.max())
        yield from (self.index - usual[0], self.index - usual[-1], self.counts[-1] - self.counts[-1][usual[0]])

    def ancestors(self) -> Iterator[Column]:
        """The four nearest that each hold more blocks than the last."""
        number: dict[Box | None, int] = {box: n for n, box in enumerate(self.boxes)}
        wider = [0] * len(self.boxes)
        for n, box in enumerate(self.boxes):
            if parent := box.parent:
                same = parent.end - parent.start == box.end - box.start
                wider[n] = wider[number[parent]] if same else number[parent]
        start, end, images, fields, depth = np.array(
            [(box.start, box.end, box.images, box.fields, box.depth) for box in self.boxes]
        ).T
        up, at = np.array(wider), np.array([number[block.box] for block in self.texts])
        at = np.where(end[at] - start[at] > 1, at, up[at])
        self.parent, self.start, self.end, self.up = at, start, end, up
        for _ in range(4):
            first, last = start[at], end[at]
            size, blocks = self.sizes[last] - self.sizes[first], last - first
            yield from (size / self.total, self.proses[last] - self.proses[first], blocks, size / blocks)
            yield from ((self.links[last] - self.links[first]) / size, (self.index - first) / blocks)
            yield from (images[at] / blocks, fields[at], self.counts[-1] - depth[at])
            at = up[at]

    def core(self) -> Iterator[Column]:
        """Where a block stands to the box that holds the most prose directly, and to the least that holds most."""
        direct = np.bincount(self.parent, self.prose, len(self.boxes))
        held = self.proses[self.end] - self.proses[self.start]
        yield from (direct[self.parent], direct[self.up[self.parent]], float(direct.max()))
        for box in (int(np.argmax(direct)), int(np.flatnonzero(held > 0.6)[-1])):
            first, last = self.start[box], self.end[box]
            yield np.where(self.index < first, self.index - first, np.maximum(self.index - last + 1, 0))
            steps, above = np.full(self.count, 6), [box]
            while len(above) < 6:
                above.append(self.up[above[-1]])
            for step, ancestor in reversed(list(enumerate(above))):
                steps[self.start[ancestor] : self.end[ancestor]] = step
            yield from (steps, float(held[box]))

    def kind(self) -> Iterator[Column]:
        yield from (self.total, self.count, self.links[-1] / self.total, float(self.sentence.mean()))
        yield from ((self.groups[group] > 0) @ self.size / self.total for group in _PAGE_KINDS)
