"""What each stage did to one page. Nothing is recorded unless `pagetext explain` asks."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from lxml.html import HtmlElement

    from pagetext_retriever.extract.html.choose.choice import BodyChoice


class Place(NamedTuple):
    parent: HtmlElement | None
    tag: str
    id: str
    classes: str


@dataclass(slots=True)
class Trace:
    notes: list[tuple[str, str]] = field(default_factory=list)
    """Each a stage, and what it did."""
    choice: BodyChoice | None = None
    places: dict[HtmlElement, Place] = field(default_factory=dict)
    """Of each element as a site rule sees it, before repairs."""


current: ContextVar[Trace | None] = ContextVar("trace", default=None)


def note(stage: str, text: str) -> None:
    if trace := current.get():
        trace.notes.append((stage, text))


def note_places(root: HtmlElement) -> None:
    if trace := current.get():
        trace.places = {e: Place(e.getparent(), str(e.tag), e.get("id", ""), e.get("class", "")) for e in root.iter()}


@contextmanager
def tracing() -> Iterator[Trace]:
    token = current.set(trace := Trace())
    try:
        yield trace
    finally:
        current.reset(token)
