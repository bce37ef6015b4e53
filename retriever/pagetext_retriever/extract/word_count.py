"""How many words a text has, in any script."""

import re

# Without spaces, a word is one character of Chinese or Japanese, and about five of Thai, Lao, Burmese or Khmer.
_UNSPACED_WORD = re.compile("[\u3040-\u30ff\u3400-\u9fff]|[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]{1,5}")


def count_words(text: str) -> int:
    return len(text.split() if text.isascii() else _UNSPACED_WORD.sub(" x ", text).split())
