"""The wording of pages that stand in an article's place. It needs no tree, so that fetching can use it too."""

import re
import tomllib
from collections import defaultdict
from functools import cache, lru_cache
from importlib.resources import files

_WORD = re.compile(r"[^\W_]+")
_QUOTATION = re.compile(r'"[^"\n]{1,200}"|[“„][^“”\n]{1,200}[”“]|«[^»\n]{1,200}»|‘[^’\n]{1,200}’')
# From here on, scripts do not set their words apart.
_UNSPACED = "\u2e80"
_ANUBIS = re.compile(r"""<script\b[^<>]{0,200}(?:id=["']?anubis_(?:challenge|version)|/\.within\.website/x/)""")
_PUZZLE = re.compile(r"""<script\b[^<>]{0,200}\bid=["']?[\w-]{0,40}challenge[^<>]{0,200}>\s*(\{[^<]{0,4000})""")
_DIFFICULTY = re.compile(r'"difficulty"\s*:\s*\d')
# At first use, since compiling every phrase would slow each start.
_compiled = cache(re.compile)


def asks_proof_of_work(source: str) -> bool:
    """Whether it is the wall of Anubis, or of a program like it. An article that quotes one has no such element."""
    if ("anubis_" in source or ".within.website" in source) and _ANUBIS.search(source):
        return True
    puzzles = _PUZZLE.findall(source) if '"difficulty"' in source and "noindex" in source else []
    return any('"algorithm"' in puzzle and _DIFFICULTY.search(puzzle) for puzzle in puzzles)


@lru_cache(maxsize=8)  # Each notice asks about the same few texts.
def _spaced(text: str) -> str:
    return f" {' '.join(_WORD.findall(text.lower()))} "


def _listed(text: str) -> list[str]:
    return [entry.strip() for entry in text.split(",") if entry.strip()]


class Phrases:
    """Indexed by their first word, so that a text is matched against only the few that it could hold."""

    def __init__(self, listed: str) -> None:
        self._by_word: dict[str, list[str]] = defaultdict(list)
        self._unspaced: list[str] = []
        for phrase in _listed(listed):
            if max(phrase) >= _UNSPACED:
                self._unspaced.append(phrase)
                continue
            words = phrase.split()
            parts = (r"(?:\S+ ){0,4}" if word == "*" else f"(?:{word.replace('/', '|')}) " for word in words)
            pattern = " " + "".join(parts)
            for first in words[0].split("/"):
                self._by_word[first].append(pattern)

    def found(self, text: str) -> set[str]:
        spaced = _spaced(text)
        patterns = {pattern for word in self._by_word.keys() & spaced.split() for pattern in self._by_word[word]}
        matches = {match[0].strip() for pattern in patterns if (match := _compiled(pattern).search(spaced))}
        return matches | {phrase for phrase in self._unspaced if phrase in spaced}


class Notice:
    def __init__(self, headings: str = "", phrases: str = "", topic: str = "", paths: str = "", marks: str = ""):
        self._headings, self._phrases = Phrases(headings), Phrases(phrases)
        self._topic = [stem if max(stem) >= _UNSPACED else f" {stem}" for stem in _listed(topic)]
        self._paths, self._marks = set(_listed(paths)), _listed(marks)

    def names(self, heading: str) -> bool:
        """Whether the heading is little but this notice's name, and not a headline that mentions it."""
        if not (found := self._headings.found(heading)):
            return False
        spaced = rest = _spaced(heading)
        for name in sorted(found, key=len, reverse=True):
            rest = rest.replace(name, "")
        others = [word for word in rest.split() if word not in _FILLERS]
        return len(others) <= 1 and len("".join(others)) <= min(12, len(spaced) // 3)

    def said_in(self, text: str) -> int:
        """How many of its phrases the text says in its own voice, outside quotation marks."""
        return len(self._phrases.found(_QUOTATION.sub(" ", text)))

    def touches(self, text: str) -> bool:
        spaced = _spaced(text)
        return any(stem in spaced for stem in self._topic) or bool(self._phrases.found(text))

    def dwells_on(self, text: str) -> bool:
        spaced = _spaced(text)
        return sum(stem in spaced for stem in self._topic) >= 3

    def is_at(self, url: str) -> bool:
        host_and_path = url.partition("?")[0].lower().split("/")[2:]
        return not self._paths.isdisjoint(segment.partition(".")[0] for segment in host_and_path)

    def marks(self, source: str) -> bool:
        return any(mark in source for mark in self._marks)


_NOTICES = tomllib.loads(files(__package__).joinpath("notices.toml").read_text("utf-8"))
_FILLERS = frozenset(_listed(_NOTICES["fillers"]))
CHALLENGE, CONSENT, SIGN_IN, MISSING, OUTAGE, SCRIPT, FORWARDING, GATE, PITCH = (
    Notice(**_NOTICES[name])
    for name in ("challenge", "consent", "sign_in", "missing", "outage", "script", "forwarding", "gate", "pitch")
)
PARKED, BROKER, DELETED, ABSTRACT = (Notice(**_NOTICES[name]) for name in ("parked", "broker", "deleted", "abstract"))
PATH_WORDS = {name: frozenset(_listed(words)) for name, words in _NOTICES["path_words"].items()}
BOT_WALL = (
    "The site answered with a bot check. Open the page in a browser; an app can send that copy to /1.0/extractions."
)
