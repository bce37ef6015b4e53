"""Teasers and comments come in rows of like boxes, whatever their classes are called."""

import numpy as np

from pagetext_retriever.extract.html.choose.features.measures import ELLIPSIS, Columns, Measures, running


def cards(m: Measures) -> Columns:
    title_link = (m.linked > 0.8) & (m.own["leads_to_site"] > 0)
    signs = {
        "linked heading": title_link & m.is_heading,
        "linked line": title_link & (m.size > 25),
        "date": m.own["date"] > 0,
        "ellipsis": m.ending == ELLIPSIS,
        "repeated label": (m.repeats > 1) & (m.size < 30),
    }
    sums = {name: running(sign) for name, sign in signs.items()}
    shown = {name: totals[m.end] > totals[m.start] for name, totals in sums.items()}
    shown["linked picture"] = m.linked_images > 0
    alike = np.bincount(m.box_path)[m.box_path]
    is_card = (alike > 1) & (m.end - m.start > 1) & (m.end - m.start < 16)
    shares = {name: np.bincount(m.box_path, has)[m.box_path] / alike for name, has in shown.items()}
    around = np.stack([m.parent, m.up[m.parent], m.up[m.up[m.parent]]])
    for n, boxes in enumerate(around):
        yield f"box {n} alike", alike[boxes]
    for name, share in shares.items():
        yield f"cards with {name}", (share * is_card)[around].max(axis=0)
        yield f"box 0 has {name}", shown[name][m.parent]
