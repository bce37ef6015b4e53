"""The language and the direction of a sample of text."""

import unicodedata
from collections import Counter
from functools import cache

from py3langid.langid import MODEL_FILE, LanguageIdentifier

_WIDER = {"nn": "no", "nb": "no"}
# The detector hears these in lists of names.
_NEVER_OVERRULE = {"la", "jv"}
_NEIGHBOURS = ({"bs", "hr", "sr"}, {"id", "ms"}, {"da", "no"}, {"es", "gl", "an"})


def is_right_to_left(sample: str) -> bool:
    if max(sample, default="") < "\u0590":
        return False
    directions = Counter(map(unicodedata.bidirectional, sample))
    return directions["R"] + directions["AL"] > directions["L"]


@cache
def language_model() -> LanguageIdentifier:
    return LanguageIdentifier.from_pickled_model(MODEL_FILE, norm_probs=True)


def language_of(sample: str, declared: str | None) -> str | None:
    """Templates often declare a language that the article is not in, so enough text overrules them."""
    said = (declared or "").partition("-")[0]
    words = "".join(filter(str.isalpha, sample)).encode()
    if len(words) < (160 if declared else 30) or len(words) < len(sample.encode()) / 2:
        return declared
    if declared and said not in language_model().nb_classes:
        return declared
    found, certainty = _classify(sample.replace("\xad", ""))
    found, said = (_WIDER.get(code, code) for code in (found, said))
    agreed = found == said or any({found, said} <= group for group in _NEIGHBOURS)
    if declared and (agreed or found in _NEVER_OVERRULE):
        return declared
    return found if certainty >= (0.9 if declared else 0.3) else declared


def _classify(sample: str) -> tuple[str, float]:
    """As the library's `classify`, but it multiplies only the few rows of the model that the sample has."""
    model = language_model()
    counts = model.instance2fv(sample)
    rows = counts.nonzero()[0]
    certainties = model.norm_probs(counts[rows] @ model.nb_ptc[rows] + model.nb_pc)
    return model.nb_classes[certainties.argmax()], certainties.max()
