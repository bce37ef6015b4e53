"""The order in which a slide's shapes are read. The file lists them from back to front."""

from typing import NamedTuple

_DEEPEST = 20


class Box(NamedTuple):
    starts: tuple[int, int]
    """Top, then left."""
    ends: tuple[int, int]
    html: str


def in_reading_order(boxes: list[Box], depth: int = 0) -> list[Box]:
    """Cuts at the widest gaps, into rows or into columns, and then cuts each piece."""
    if len(boxes) > 1 and depth < _DEEPEST:
        gaps = max((_gaps(boxes, axis) for axis in (0, 1)), key=lambda gaps: max(gap for gap, _ in gaps))
        if (widest := max(gap for gap, _ in gaps)) > 0:
            pieces: list[list[Box]] = [[]]
            for gap, box in gaps:
                if gap > widest * 0.8:
                    pieces.append([])
                pieces[-1].append(box)
            return [box for piece in pieces for box in in_reading_order(piece, depth + 1)]
    return sorted(boxes, key=lambda box: box.starts)


def _gaps(boxes: list[Box], axis: int) -> list[tuple[int, Box]]:
    """Each box along an axis, with the free space before it. Boxes that only touch have a little."""
    ordered = sorted(boxes, key=lambda box: box.starts[axis])
    gaps, reached = [], ordered[0].starts[axis] + 1
    for box in ordered:
        gaps.append((box.starts[axis] - reached + 1, box))
        reached = max(reached, box.ends[axis])
    return gaps
