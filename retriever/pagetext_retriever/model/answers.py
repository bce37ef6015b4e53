"""A platform's answers as one document, so that a snapshot holds them all and one reader gets them."""

from collections.abc import Sequence

import orjson

from pagetext_retriever.model.document import Document

_SEVERAL = "application/vnd.pagetext.answers+json"


def joined(url: str, answers: Sequence[Document]) -> Document:
    """One answer stays as it came. Several, which must be UTF-8, become a JSON list of strings."""
    if len(answers) == 1:
        return Document(url, answers[0].content_type, answers[0].body)
    return Document(url, _SEVERAL, orjson.dumps([each.body.decode(errors="replace") for each in answers]))


def answers_of(document: Document) -> list[bytes]:
    """The bodies, in the order of their requests."""
    if document.content_type != _SEVERAL:
        return [document.body]
    return [each.encode() for each in orjson.loads(document.body)]
