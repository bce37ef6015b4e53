"""Where a block stands to the headline and the opening of the story. These need no English and no class names."""

import numpy as np

from pagetext_retriever.extract.html.choose.features.measures import TAG_RANK, Columns, Measures, running
from pagetext_retriever.extract.html.clues import tokens


def headline(m: Measures) -> Columns:
    at = m.headline
    yield "like title", m.titled
    yield "headline like title", float(m.titled[at])
    yield "since headline", m.index - at
    yield "prose since headline", m.proses[:-1] - m.proses[at]
    line = m.lineage(int(m.parent[at]))
    level = m.shared_level(line)
    after = running(np.where(m.index > at, m.prose_size, 0))
    held = np.append(0, after[m.end[line]])
    yield "steps to headline", level
    yield "steps from headline", m.level[m.parent] - m.level[line][level]
    yield "prose nearer headline", held[level]
    yield "share nearer headline", held[level] / (after[-1] + 1)
    yield "prose as near headline", held[level + 1] - held[level]


def first_run(m: Measures) -> Columns:
    box = int(np.argmax(np.bincount(m.parent, m.first_run)))
    line = m.lineage(box)
    level = m.shared_level(line)
    held = np.append(0, m.proses[m.end[line]] - m.proses[m.start[line]])
    members = np.flatnonzero(m.first_run)
    whole = int(level[members].max())
    yield "steps to first run", level
    yield "steps beyond first run", level - whole
    yield "steps from first run", m.level[m.parent] - m.level[line][level]
    yield "share nearer first run", held[level]
    yield "prose nearer first run", held[level] * float(m.prose_size.sum())
    yield "first run box prose", float(held[1])
    yield "first run spread", whole
    yield "first run after headline", int(members[0]) - m.headline
    share = m.by_path(m.first_run) / m.first_run.sum()
    yield "path in first run", share
    last = np.maximum.accumulate(np.where(share > 0.2, m.index, 0))
    yield "since path of first run", m.index - np.append(0, last[:-1])
    yield "until path of first run ends", last[-1] - m.index
    # Menus, dates and buttons stand between a story and what follows it, and seldom within it.
    clutter = running(((m.linked > 0.7) | (m.own["date"] > 0)) & (m.index > members[0]))
    yield "clutter since first run", clutter[:-1]
    yield "clutter in 6 before", clutter[:-1] - clutter[np.maximum(m.index - 6, 0)]


def shared_words(m: Measures) -> Columns:
    opening = set().union(*(m.tokens.get(int(at), ()) for at in np.flatnonzero(m.first_run)))
    overlaps = {
        "title": (m.in_title, m.of_title),
        "description": m.overlap(tokens(m.clues.description)),
        "first run": m.overlap(opening),
    }
    size, first, last = m.by_path(m.size), m.start[m.parent], m.end[m.parent]
    for name, (own, theirs) in overlaps.items():
        sums = running(own * m.size)
        yield f"words in {name}", own
        yield f"words of {name}", theirs
        yield f"path words in {name}", m.by_path(own * m.size) / size
        yield f"box words in {name}", (sums[last] - sums[first]) / (m.sizes[last] - m.sizes[first])
    described = overlaps["description"][1] * (m.index != m.headline)
    at = int(np.argmax(described))
    yield "description is shown", float(described[at])
    yield "since description", (m.index - at) * (described[at] > 0.6)
    yield "path of description", (m.path == m.path[at]) * described[at]


def other_stories(m: Measures) -> Columns:
    later = m.index > m.headline
    yield "later h1", np.cumsum(later & (m.tag == TAG_RANK["h1"]))
    yield "later headlines", np.cumsum(later & (m.path == m.path[m.headline]))
    article = np.zeros(m.count, np.intp)
    for number, box in enumerate(m.boxes):
        if box.tag == "article":
            article[box.start : box.end] = number
    own = article[int(np.argmax(m.first_run))]
    yield "other article", (article != own) * (1 + (article > 0)) * (1 if own else -1)
