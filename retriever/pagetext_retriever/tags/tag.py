"""One tag of the vocabulary, as the voting needs it. Extractors import this file, which keeps pydantic out of them."""

import re
import unicodedata
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Tag:
    """What decides whether an article gets it. Nothing here changes when it is renamed, merged, hidden or removed."""

    id: str
    """With its namespace, as in `topics.film`."""
    shelf: str
    """A shelf's is its own id."""
    words: tuple[str, ...]
    aliases: tuple[str, ...]


def plain(text: str) -> str:
    """The spelling by which ids, names and aliases are compared."""
    folded = unicodedata.normalize("NFKC", text).replace("\ufeff", "").casefold()
    return " ".join(re.split(r"[\s_-]+", folded)).strip()
