"""What a visit fetched, compressed, so that the article can be extracted again without the site."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

from zlib_ng import zlib_ng

from pagetext_common.entry import DamagedEntry
from pagetext_retriever.model.document import Document, Redirect

Step = Document | Redirect | None
"""What one address gave. None is a failure that would not pass."""

# Level 6 saves a tenth more, and takes three times as long.
_LEVEL = 2


@dataclass(frozen=True, slots=True)
class Snapshot:
    first: str
    """The address of the article's first page."""
    steps: Mapping[str, Step]
    """By address. Each body is compressed alone, and has zlib's checksum."""

    @classmethod
    def of(cls, first: str, steps: Mapping[str, Step]) -> Self:
        def compressed(step: Step) -> Step:
            if not isinstance(step, Document):
                return step
            packer = zlib_ng.compressobj(_LEVEL)
            parts = [*map(packer.compress, step.spool.chunks() if step.spool else [step.body]), packer.flush()]
            return replace(step, body=b"".join(parts), spool=None)

        return cls(first, {url: compressed(step) for url, step in steps.items()})

    def open(self, url: str) -> Step:
        step = self.steps[url]
        try:
            return replace(step, body=zlib_ng.decompress(step.body)) if isinstance(step, Document) else step
        except zlib_ng.error:  # type: ignore[misc]
            raise DamagedEntry from None
