"""The passages of an article that hold some words."""

from collections.abc import Sequence
from typing import NamedTuple

from pagetext_frontend.api.markdown_lines import Line

_PASSAGE_CHARACTERS = 800


class Passage(NamedTuple):
    start: int
    end: int
    heading: str


def find_passages(markdown: str, lines: Sequence[Line], wanted: str) -> list[Passage]:
    """The best first. Each starts at a line with one of the words, and goes on, so a name brings its definition."""
    words = [word.strip("\"'`“”‘’,.;:?!()") or word for word in wanted.casefold().split()]
    phrase, texts = " ".join(words), [" ".join(line.text.casefold().split()) for line in lines]
    ranked, heading = [], ""
    for index, (line, text) in enumerate(zip(lines, texts, strict=True)):
        heading = line.text if line.level else heading
        if not (held := sum(word in text for word in words)):
            continue
        last = index
        while last + 1 < len(lines) and lines[last + 1].start < line.start + _PASSAGE_CHARACTERS:
            if lines[last + 1].level and not lines[last].level:
                break
            last += 1
        whole = " ".join(texts[index : last + 1])
        if all(word in whole for word in words):
            is_title = phrase in text[:100] and bool(line.level or (line.opens_with_code and len(text) < 200))
            rank = (not is_title, phrase not in text, -held)
            ranked.append((rank, index, last, _passage(markdown, line, lines[last], words, heading)))
    passages, given = [], set[int]()
    for _, first, last, passage in sorted(ranked):
        if first not in given:
            overlap = next((lines[at].start for at in range(first, last + 1) if at in given), passage.end)
            passages.append(passage._replace(end=min(passage.end, overlap)))
            given.update(range(first, last + 1))
    return passages


def _passage(markdown: str, first: Line, last: Line, words: Sequence[str], heading: str) -> Passage:
    """Of a very long line, only the part around the first word is given."""
    start = first.start
    if first.end - start > 2 * _PASSAGE_CHARACTERS:
        written = markdown[start : first.end].lower()
        places = (written.find(part) for part in (" ".join(words), *words))
        start += max(next((place for place in places if place >= 0), 0) - _PASSAGE_CHARACTERS // 2, 0)
    return Passage(start, min(last.end, start + 2 * _PASSAGE_CHARACTERS), heading)
