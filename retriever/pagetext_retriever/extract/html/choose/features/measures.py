"""A page's text blocks and boxes as arrays, from which every feature is worked out."""

import re
from bisect import bisect
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from pagetext_retriever.extract.html.blocks import Block, Box, Layout
from pagetext_retriever.extract.html.class_words import GROUPS
from pagetext_retriever.extract.html.clues import Clues, tokens

Floats = NDArray[np.float32]
Numbers = NDArray[np.floating] | NDArray[np.integer] | NDArray[np.bool_]
Column = tuple[str, Numbers | float]
Columns = Iterator[Column]

_TAGS = ("p", "blockquote", "pre", "h2", "h3", "h4", "h5", "h6", "h1", "td", "th", "dd", "dt", "li", "div")
TAG_RANK = {tag: rank for rank, tag in enumerate(_TAGS)}
_ENDINGS = dict.fromkeys(".。!！।۔։", 1) | dict.fromkeys("\"”»)“’'」", 2) | dict.fromkeys("?？؟", 3) | {":": 4, "：": 4}
ELLIPSIS = 5
_APPEALS = (
    "subscri|newsletter|sign up|sign in|log in|cookie|privacy|rights reserved|©|click here|follow us|affiliate|"
    "commission|advertis|abonn|datenschutz|anmeld|email|e-mail|facebook|twitter|instagram|javascript|comment|kommentar|"
    "whatsapp|telegram|google news|@|"
    "版权|关注|扫码|转载|编辑|来源|声明|二维码|相关|上一篇|下一篇|点击|登录|评论|回复|订阅|作者"
).split("|")
_POINTER = re.compile(
    r"\W*(?:read (?:more|also|next)|also read|related|see also|more (?:from|on)|share|tags?\b|posted|published|"
    r"updated|last updated|written by|by |photo|image|foto|bild|credit|source|quelle|lesen sie|mehr zum|auch interes|"
    r"lire aussi|à lire|you m(?:ay|ight)|recommended|table of contents|about the author|filed under|watch|next|prev)"
)
_DATE = re.compile(r"\d(?::\d\d|[./-]\d\d?[./-]\d|(?<=20[0-3]\d)|(?<=19\d\d)| \w+ ago)")
_FURNITURE = [GROUPS.index(g) for g in ("comments", "footer", "footer_tag", "nav_tag", "consent", "dialog", "related")]
_APART = _FURNITURE + [GROUPS.index(g) for g in ("share", "advert", "newsletter", "author", "popular", "aside_tag")]
_FIRST_RUN = 500
_OUTLINE = ("size", "linked", "tag", "ending", "path", "depth", "links", "media", "leads_within_page", "leads_to_site")
_WORDING = (
    "spaces",
    "bold",
    "quiet",
    "commas",
    "stops",
    "digits",
    "capitals",
    "case",
    "bars",
    "appeals",
    "pointer",
    "date",
)
_MENU_ITEM = (0,) * len(_WORDING)


def _count(block: Block, site: str) -> tuple[float, ...]:
    text, box, links = block.text, block.box, block.links
    length = len(text)
    link = links[0].get("href", "") if links else ""
    outline = (
        # An ideograph says about as much as two or three letters.
        length if text.isascii() or text.count(" ") * 20 >= length else (length + len(text.encode())) / 2,
        min(1, block.linked / length),
        TAG_RANK.get(box.tag, len(_TAGS)),
        ELLIPSIS if text.endswith(("...", "…", "…]", "...]")) else _ENDINGS.get(text[-1], 0),
        box.path,
        box.depth,
        len(links),
        len(block.media),
        link[:1] == "#",
        link[:1] not in "#" and ("//" not in link or site in link),
    )
    if block.linked >= length < 25:  # Half of a page's blocks, and their wording says nothing.
        return outline + _MENU_ITEM
    head = text[:300]
    lower = head.lower()
    return (
        *outline,
        text.count(" "),
        block.bold / length,
        block.quiet / length,
        text.count(",") + text.count("，") + text.count("、"),
        text.count(". ") + text.count("。"),
        (head.count("0") + head.count("1") + head.count("2") + head.count("9")) / len(head),
        sum([word[0].isupper() for word in head.split(None, 12)]) / min(13, head.count(" ") + 1),
        head.isupper() + 2 * head[0].islower() + 3 * (not head[0].isalpha()),
        head.count("|") + head.count("·") + head.count("•") + head.count("»"),
        0,  # `_appeals` counts these for all blocks at once.
        _POINTER.match(lower) is not None,
        length < 90 and _DATE.search(text) is not None,
    )


def _appeals(texts: list[Block]) -> list[int]:
    """One search of the page for each phrase is far quicker than a pattern on each block."""
    heads = ["" if block.linked >= len(block.text) < 25 else block.text[:300].lower() for block in texts]
    page, ends, counts = "\n".join(heads), list(accumulate([len(head) + 1 for head in heads])), [0] * len(heads)
    for phrase in _APPEALS:
        at = -1
        while (at := page.find(phrase, at + 1)) >= 0:
            counts[bisect(ends, at)] += 1
    return counts


def running(values: Numbers) -> NDArray[np.float64]:
    totals = np.zeros(len(values) + 1)
    np.cumsum(values, out=totals[1:])
    return totals


class Measures:
    """The layout must have some text."""

    def __init__(self, layout: Layout, clues: Clues) -> None:
        self.texts, self.count, self.clues = layout.texts, len(layout.texts), clues
        self.index = np.arange(self.count)
        counts = np.array([_count(block, clues.site) for block in self.texts], np.float32).T
        self.own: dict[str, Floats] = dict(zip(_OUTLINE + _WORDING, counts, strict=True))
        self.own["appeals"][:] = _appeals(self.texts)
        self.size, self.linked, self.tag, self.ending = counts[:4]
        self.path = self.own.pop("path").astype(np.intp)
        self.sizes, self.links = running(self.size), running(self.size * self.linked)
        self.total = float(self.sizes[-1])
        self.is_heading = (self.tag >= TAG_RANK["h2"]) & (self.tag <= TAG_RANK["h1"])
        self.sentence = (self.ending > 0) & (self.ending < 4)
        repeats = Counter([block.text for block in self.texts])
        self.repeats = np.array([repeats[block.text] for block in self.texts])
        self._measure_boxes([box for box in layout.boxes if box.end > box.start])
        furniture = ((self.groups[_FURNITURE] > 0) & (self.groups[_FURNITURE] < 0.7)).any(axis=0)
        self.furniture = np.where(self.groups[_APART] > 0, self.groups[_APART], 9).min(axis=0)
        """The share of the page that the narrowest box holds which is named as furniture."""
        weight = np.clip((self.size - 20) / 80, 0.02, 1) * np.where(furniture, 0.1, 1) * (0.5 + 0.5 * self.sentence)
        self.prose_size = self.size * (1.01 - self.linked) ** 2 * weight
        self.prose = self.prose_size / self.prose_size.sum()
        self.proses = running(self.prose)
        worded = ((self.size > 25) & (self.linked < 0.8) | self.is_heading).tolist()
        self.tokens = {block.position: tokens(block.text[:240]) for block in self.texts if worded[block.position]}
        self._find_story()

    def overlap(self, words: set[str]) -> tuple[Floats, Floats]:
        """The share of each block's tokens that are among these, and the share of these that it has."""
        shared, own = np.zeros(self.count, np.float32), np.ones(self.count, np.float32)
        if words and self.tokens:
            shared[list(self.tokens)] = [len(words & each) for each in self.tokens.values()]
            own[list(self.tokens)] = [len(each) or 1 for each in self.tokens.values()]
        return shared / own, shared / np.float32(len(words) or 1)

    def by_path(self, values: Numbers) -> NDArray[np.float64]:
        """For each block, the sum over those that share its path."""
        return np.asarray(np.bincount(self.path, values)[self.path], np.float64)

    def lineage(self, box: int) -> list[int]:
        """A box and the wider ones around it, up to the page."""
        line = [box]
        while line[-1]:
            line.append(self._up[line[-1]])
        return line

    def shared_level(self, line: list[int]) -> NDArray[np.intp]:
        """For each block, the place in a lineage of the narrowest box that holds it."""
        before = np.searchsorted(-self.start[line], -self.index)
        return np.maximum(before, np.searchsorted(self.end[line], self.index, "right"))

    def _measure_boxes(self, boxes: list[Box]) -> None:
        """`up` leads from a box to the nearest that holds more blocks, and `parent` from a block to the first such."""
        number: dict[Box | None, int] = {box: n for n, box in enumerate(boxes)}
        up, level = [0] * len(boxes), [0] * len(boxes)
        for n, box in enumerate(boxes):
            if parent := box.parent:
                above = number[parent]
                same = parent.end - parent.start == box.end - box.start
                up[n], level[n] = (up[above], level[above]) if same else (above, level[above] + 1)
        self.boxes, self._up, self.up, self.level = boxes, up, np.array(up), np.array(level)
        columns = np.array(
            [(b.start, b.end, b.images, b.linked_images, b.fields, b.depth, b.path, b.kind) for b in boxes]
        )
        self.start, self.end, self.images, self.linked_images, self.fields = columns.T[:5]
        self.depth, self.box_path, self.box_kind = columns.T[5:]
        own = np.array([number[block.box] for block in self.texts])
        outer = np.array([block.box.parent.kind if block.box.parent else 0 for block in self.texts])
        self.kin = np.unique(self.box_kind[own] << 24 | outer, return_inverse=True)[1]
        """Blocks share this number when their boxes and those around them are of one kind, at whatever depth."""
        self.parent = np.where(self.end[own] - self.start[own] > 1, own, self.up[own])
        self.groups = self._groups()

    def _groups(self) -> Floats:
        """For each group of words, the share of the page that the nearest ancestor so named holds."""
        shares, sizes = np.zeros((len(GROUPS), self.count), np.float32), self.sizes.tolist()
        spans = [(box.groups, box.start, box.end) for box in self.boxes if box.groups]
        spans += [(block.groups, block.position, block.position + 1) for block in self.texts if block.groups]
        for groups, start, end in spans:
            share, left = (sizes[end] - sizes[start]) / self.total, groups
            while left:
                bit = left.bit_length() - 1
                shares[bit, start if end - start == 1 else slice(start, end)] = share
                left ^= 1 << bit
        return shares

    def _find_story(self) -> None:
        """The headline is the block most like the title. The first run is the prose that follows it."""
        self.in_title, self.of_title = self.overlap(tokens(self.clues.title))
        named = np.array([block.text == self.clues.title for block in self.texts])
        self.titled = np.maximum(self.in_title * self.of_title, named)
        rank = self.titled + 0.4 * (self.tag == TAG_RANK["h1"]) + 0.2 * self.is_heading - 0.15 * self.linked
        soon = self.proses[np.minimum(self.index + 20, self.count)] - self.proses[:-1]
        self.headline = int(np.argmax(rank + 0.3 * soon))
        prose = np.where((self.index > self.headline) & (self.size > 60) & ~self.is_heading, self.prose_size, 0)
        prose = prose if prose.any() else self.prose_size
        self.first_run = np.where(running(prose)[:-1] < _FIRST_RUN, prose, 0)
