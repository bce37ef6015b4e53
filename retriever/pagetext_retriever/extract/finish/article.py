"""From a draft of any kind of document to the article: sanitise, then derive the rest from that HTML."""

import re
import unicodedata
from collections import Counter
from functools import cache

from py3langid.langid import MODEL_FILE, LanguageIdentifier

from pagetext_common.article import Article
from pagetext_common.errors import OPEN_IT, Code, PageError
from pagetext_retriever.extract.draft import Draft
from pagetext_retriever.extract.finish.inlined import without_large_pictures
from pagetext_retriever.extract.finish.markdown import to_markdown
from pagetext_retriever.extract.finish.sanitise import sanitise
from pagetext_retriever.extract.finish.text import to_text
from pagetext_retriever.extract.word_count import count_words

_EXCERPT_CHARACTERS = 200
_SAMPLE_CHARACTERS = 600
_MEDIA = re.compile(r"<(?:img|iframe|video|audio) ")
_WIDER = {"nn": "no", "nb": "no"}
# The detector hears these in lists of names.
_NEVER_OVERRULE = {"la", "jv"}
_NEIGHBOURS = ({"bs", "hr", "sr"}, {"id", "ms"}, {"da", "no"}, {"es", "gl", "an"})


def finish(draft: Draft) -> Article:
    metadata, html = draft.metadata, without_large_pictures(sanitise(draft.html))
    text = to_text(html)
    if not text and not _MEDIA.search(html):
        raise PageError(Code.NO_CONTENT, f"The document has no text. {OPEN_IT}")
    longest = sorted(text[:20_000].split("\n"), key=len, reverse=True)[:4]
    sample = " ".join(longest)[:_SAMPLE_CHARACTERS]
    metadata.language = _language(sample, metadata.language)
    directions = Counter(map(unicodedata.bidirectional, sample))
    if directions["R"] + directions["AL"] > directions["L"]:
        metadata.direction = "rtl"
    metadata.excerpt = metadata.excerpt or _excerpt(text)
    metadata.word_count = count_words(text)
    return Article(metadata, html, text, to_markdown(html))


@cache
def language_model() -> LanguageIdentifier:
    return LanguageIdentifier.from_pickled_model(MODEL_FILE, norm_probs=True)


def _language(sample: str, declared: str | None) -> str | None:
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


def _excerpt(text: str) -> str | None:
    paragraphs = text[:5000].split("\n")
    start = next((n for n, paragraph in enumerate(paragraphs) if len(paragraph) > 80), 0)
    opening = " ".join(" ".join(paragraphs[start:]).split())
    if len(opening) > _EXCERPT_CHARACTERS:
        return re.sub(r" \S{0,30}$", "", opening[:_EXCERPT_CHARACTERS]) + "…"
    return opening or None
