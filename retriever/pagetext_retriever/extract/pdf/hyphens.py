"""Joins lines, and lets the document's own spelling decide which hyphens stay."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

from pagetext_retriever.extract.pdf.lines import Run, text_of

_SOFT = "\xad"
_HYPHENS = "-\u2010" + _SOFT
_COMPOUND = re.compile(r"\w+(?:[-\u2010]\w+)*")
_WORD = re.compile(r"\w+")
_UNSPACED = re.compile("[\u0e00-\u0eff\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]")
# As in "pre- and post-war".
_CONJUNCTIONS = {"and", "or", "und", "oder", "bzw", "och", "og", "eller"}


class Spelling:
    def __init__(self, lines: Iterable[str]):
        self._words: Counter[str] = Counter()
        self._pairs: Counter[tuple[str, str]] = Counter()
        for line in lines:
            for compound in _COMPOUND.findall(line.lower()):
                parts = _WORD.findall(compound)
                self._words.update(parts)
                if len(parts) > 1:
                    self._pairs.update(pairwise(parts))

    def join(self, lines: list[list[Run]]) -> list[Run]:
        runs = [*lines[0]]
        for upper, lower in pairwise(lines):
            before, after = text_of(upper).rpartition(" ")[2], text_of(lower).partition(" ")[0]
            text, href, script = runs[-1]
            link = href if href == lower[0].href else None
            if len(before) > 1 and before[-1] in _HYPHENS:
                runs[-1] = Run(text[:-1] + self._hyphen(before, after), href, script)
            elif not _breaks_without_space(before, after, link):
                runs.append(Run(" ", link))
            runs += lower
        return [Run(text.replace(_SOFT, ""), href, script) for text, href, script in runs]

    def _hyphen(self, before: str, after: str) -> str:
        """What stands for the hyphen that ends a line, once the next is joined to it."""
        head, tail = re.split(r"\W", before[:-1])[-1], re.split(r"\W", after)[0]
        if before.endswith(_SOFT):
            return ""
        hyphenated, closed = self._pairs[head.lower(), tail.lower()], self._words[(head + tail).lower()]
        if not (head and tail) or hyphenated > closed or "://" in before:
            return "-"
        if closed:
            return ""
        if tail in _CONJUNCTIONS and after.rstrip(".") == tail:
            return "- "
        syllables = len(head) > 1 and head.isalpha() and tail.isalpha() and head[-1].isupper() == tail[0].isupper()
        # Typesetters break a longer compound at its own hyphens.
        return "" if syllables and "-" not in before[:-1] + after.rstrip("-") else "-"


def _breaks_without_space(before: str, after: str, link: str | None) -> bool:
    if link and before[-1] in "/._=&?" and before + after.rstrip(".,;)") in link:
        return True
    dash = len(before) > 1 and before[-1] in "–—"
    return dash or bool(_UNSPACED.match(before[-1]) and _UNSPACED.match(after))
