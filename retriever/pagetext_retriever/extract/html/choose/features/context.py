"""A block itself, its neighbours, the blocks that are marked up like it, and the boxes around it."""

import numpy as np

from pagetext_retriever.extract.html.choose.features.measures import Columns, Measures
from pagetext_retriever.extract.html.class_words import GROUPS

_PAGE_KINDS = ("article_tag", "body_text", "product", "forum", "comments", "teaser", "code")


def own(m: Measures) -> Columns:
    yield from m.own.items()
    first = {block.text: block.position for block in reversed(m.texts)}
    yield "repeats", m.repeats
    yield "is a repeat", np.array([first[block.text] for block in m.texts]) < m.index
    yield "place", m.index / m.count
    yield "text before", m.sizes[:-1] / m.total
    yield "prose before", m.proses[:-1]
    yield "prose", m.prose


def neighbours(m: Measures) -> Columns:
    for step in (-2, -1, 1, 2):
        other = (m.index + step).clip(0, m.count - 1)
        yield f"size at {step}", m.size[other]
        yield f"linked at {step}", m.linked[other]
        if abs(step) == 1:
            yield f"tag at {step}", m.tag[other]
            yield f"ending at {step}", m.ending[other]
            yield f"date at {step}", m.own["date"][other]
            yield f"same path at {step}", m.path[other] == m.path
    for reach in (4, 15):
        before, after = np.maximum(m.index - reach, 0), np.minimum(m.index + 1 + reach, m.count)
        yield f"prose in {reach} before", m.proses[:-1] - m.proses[before]
        yield f"prose in {reach} after", m.proses[after] - m.proses[1:]
        yield f"linked within {reach}", (m.links[after] - m.links[before]) / (m.sizes[after] - m.sizes[before])
    # The heading that a block stands under speaks for it: "Related", "Comments".
    heading = np.maximum.accumulate(np.where(m.is_heading, m.index, 0))
    yield "since heading", m.index - heading
    yield "heading appeals", m.own["appeals"][heading] + 2 * m.own["pointer"][heading]
    yield "heading linked", m.linked[heading]
    yield "heading rank", m.tag[heading]
    yield "headings like it", np.bincount(m.kin, m.is_heading * np.roll(m.size > 100, -1))[m.kin[heading]]


def paths(m: Measures) -> Columns:
    count, size, prose = m.by_path(np.ones(m.count)), m.by_path(m.size), m.by_path(m.prose)
    yield "path count", count
    yield "path text", size / m.total
    yield "path mean size", size / count
    yield "path linked", m.by_path(m.size * m.linked) / size
    yield "path prose", prose
    yield "path prose against most", prose / prose.max()
    yield "path sentences", m.by_path(m.sentence) / count
    yield "path prose at -1", prose[np.maximum(m.index - 1, 0)]
    yield "path prose at 1", prose[np.minimum(m.index + 1, m.count - 1)]
    # An article's paragraphs follow one another in one box. Comments and teasers each have their own.
    yield "path runs on", m.by_path(np.append(m.path[1:] == m.path[:-1], False)) / count
    yield "path after dates", m.by_path(np.roll(m.own["date"], 1) + np.roll(m.own["date"], 2)) / count
    kin_size, kin_prose = np.bincount(m.kin, m.size)[m.kin], np.bincount(m.kin, m.prose)[m.kin]
    yield "kin prose", kin_prose
    yield "kin prose against most", kin_prose / kin_prose.max()
    yield "kin mean size", kin_size / np.bincount(m.kin)[m.kin]
    yield "kin in first run", np.bincount(m.kin, m.first_run)[m.kin] / m.first_run.sum()
    usual = np.flatnonzero(prose == prose.max())
    yield "since main path began", m.index - usual[0]
    yield "since main path ended", m.index - usual[-1]
    yield "depth against main path", m.own["depth"] - m.own["depth"][usual[0]]


def ancestors(m: Measures) -> Columns:
    """The four nearest that each hold more blocks than the last."""
    at = m.parent
    for n in range(4):
        first, last = m.start[at], m.end[at]
        size, blocks = m.sizes[last] - m.sizes[first], last - first
        yield f"box {n} text", size / m.total
        yield f"box {n} prose", m.proses[last] - m.proses[first]
        yield f"box {n} blocks", blocks
        yield f"box {n} mean size", size / blocks
        yield f"box {n} linked", (m.links[last] - m.links[first]) / size
        yield f"box {n} place", (m.index - first) / blocks
        yield f"box {n} images", m.images[at] / blocks
        yield f"box {n} fields", m.fields[at]
        yield f"box {n} depth", m.own["depth"] - m.depth[at]
        at = m.up[at]


def densest_boxes(m: Measures) -> Columns:
    """Where a block stands to the box with the most prose of its own, and to the narrowest that holds most prose."""
    direct, held = np.bincount(m.parent, m.prose, len(m.boxes)), m.proses[m.end] - m.proses[m.start]
    yield "box 0 direct prose", direct[m.parent]
    yield "box 1 direct prose", direct[m.up[m.parent]]
    yield "most direct prose", float(direct.max())
    for name, box in (("densest", int(np.argmax(direct))), ("main", int(np.flatnonzero(held > 0.6)[-1]))):
        first, last = m.start[box], m.end[box]
        yield f"beyond {name} box", np.where(m.index < first, m.index - first, np.maximum(m.index - last + 1, 0))
        yield f"steps to {name} box", m.shared_level(m.lineage(box))
        yield f"{name} box prose", float(held[box])


def page(m: Measures) -> Columns:
    yield "page text", m.total
    yield "page blocks", m.count
    yield "page linked", m.links[-1] / m.total
    yield "page sentences", float(m.sentence.mean())
    yield "page is article", m.clues.is_article
    for group in _PAGE_KINDS:
        yield f"page class {group}", (m.groups[GROUPS.index(group)] > 0) @ m.size / m.total


def class_words(m: Measures) -> Columns:
    yield from zip([f"class {group}" for group in GROUPS], m.groups, strict=True)
