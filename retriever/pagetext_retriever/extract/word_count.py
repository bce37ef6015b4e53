"""How many words a text has, in any script."""

import re

UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
"""The scripts that set no spaces between words, for a character class."""
# Without spaces, a word is one character of Chinese or Japanese, and about five of Thai, Lao, Burmese or Khmer.
_UNSPACED_WORD = re.compile("[\u3040-\u30ff\u3400-\u9fff]|[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]{1,5}")
# The first bytes of those in UTF-8. Looking for them is far quicker than the pattern.
_UNSPACED_LEADS = b"\xe0\xe1\xe3\xe4\xe5\xe6\xe7\xe8\xe9"


def count_words(text: str) -> int:
    may_be_unspaced = not text.isascii() and any(map(text.encode(errors="replace").__contains__, _UNSPACED_LEADS))
    return len((_UNSPACED_WORD.sub(" x ", text) if may_be_unspaced else text).split())
