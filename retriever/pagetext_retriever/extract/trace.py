"""What each stage did to one page. Nothing is recorded unless `pagetext explain` asks."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pagetext_retriever.extract.html.choose.choice import BodyChoice


@dataclass(slots=True)
class Trace:
    notes: list[tuple[str, str]] = field(default_factory=list)
    """Each a stage, and what it did."""
    choice: BodyChoice | None = None


current: ContextVar[Trace | None] = ContextVar("trace", default=None)


def note(stage: str, text: str) -> None:
    if trace := current.get():
        trace.notes.append((stage, text))


@contextmanager
def tracing() -> Iterator[Trace]:
    token = current.set(trace := Trace())
    try:
        yield trace
    finally:
        current.reset(token)
