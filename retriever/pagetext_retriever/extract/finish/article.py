"""From a draft of any kind of document to the article: sanitise it into one tree, and write the rest from that."""

import re

from pagetext_common.article import Article
from pagetext_common.errors import OPEN_IT, Code, PageError
from pagetext_retriever.extract.document.markdown import to_markdown
from pagetext_retriever.extract.document.sanitise import sanitise
from pagetext_retriever.extract.document.text import to_text
from pagetext_retriever.extract.document.tree import PLAYERS, Node, to_html
from pagetext_retriever.extract.draft import Draft
from pagetext_retriever.extract.finish.language import is_right_to_left, language_of

_EXCERPT_CHARACTERS = 200
_SAMPLE_CHARACTERS = 600
_STATEMENT = re.compile(r"[A-Za-z](?:\(| ?= ?\S|>)")


def finish(draft: Draft) -> Article:
    metadata, root = draft.metadata, sanitise(draft.html)
    text, metadata.word_count = to_text(root)
    if not text and not any(root.nodes("img", *PLAYERS)):
        raise PageError(Code.NO_CONTENT, f"The document has no text. {OPEN_IT}")
    longest = sorted(text[:20_000].split("\n"), key=len, reverse=True)[:4]
    sample = " ".join(longest)[:_SAMPLE_CHARACTERS]
    metadata.language = language_of(sample, metadata.language)
    if is_right_to_left(sample):
        metadata.direction = "rtl"
    if metadata.direction == "rtl":
        _turn_code(root)
    metadata.excerpt = metadata.excerpt or _excerpt(text)
    return Article(metadata, to_html(root), text, to_markdown(root))


def _turn_code(root: Node) -> None:
    """Code runs from left to right, which most sites say only in a style sheet. A poem in a `pre` is left alone."""
    for code in root.nodes("pre", "code", "kbd", "samp"):
        if not code.only("dir") and not _is_prose(code):
            code.attributes += ' dir="ltr"'


def _is_prose(code: Node) -> bool:
    """Comments and strings may be in the article's language, so a named language or a statement overrules them."""
    text = code.text()[:_SAMPLE_CHARACTERS]
    named = any(each.only("class") for each in (code, *code.nodes("code")))
    return is_right_to_left(text) and not named and not _STATEMENT.search(text)


def _excerpt(text: str) -> str | None:
    paragraphs = text[:5000].split("\n")
    start = next((n for n, paragraph in enumerate(paragraphs) if len(paragraph) > 80), 0)
    opening = " ".join(" ".join(paragraphs[start:]).split())
    if len(opening) > _EXCERPT_CHARACTERS:
        return re.sub(r" \S{0,30}$", "", opening[:_EXCERPT_CHARACTERS]) + "…"
    return opening or None
