"""The part of a title that can name a file."""

import unicodedata


def words_of(title: str, also: str = "") -> list[str]:
    """Runs of letters, digits and the characters of `also`. A letter keeps its combining marks, such as vowel signs."""
    kept = [" "]
    for character in title:
        is_kept = character.isalnum() or character in also or (_is_mark(character) and kept[-1] != " ")
        if character not in "\u200c\u200d":  # These joiners shape a word, and do not end it.
            kept.append(character if is_kept else " ")
    return "".join(kept).split()


def shortened(name: str, length: int) -> str:
    """Never cut between a letter and its marks."""
    while 0 < length < len(name) and _is_mark(name[length]):
        length -= 1
    return name[:length]


def _is_mark(character: str) -> bool:
    return unicodedata.category(character).startswith("M")
