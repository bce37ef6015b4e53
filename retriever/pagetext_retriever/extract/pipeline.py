"""From a document to what the reader for its kind makes of it."""

from importlib import import_module

from pagetext_retriever.extract.draft import Draft, Reading
from pagetext_retriever.model.document import Document, Redirect
from pagetext_retriever.model.kinds import KINDS
from pagetext_retriever.site_rules import Rule

_NO_RULE = Rule()


def read(reading: Reading) -> Draft | bytes | Redirect:
    """A draft for an article, and otherwise the content of an envelope. Each reader loads at its first use."""
    reader = import_module(f"{__package__}.{KINDS[reading.document.kind or 'html'].reader}")
    result: Draft | bytes | Redirect = reader.read(reading)
    return result


def draft(document: Document, rule: Rule = _NO_RULE, number: int | None = None) -> Draft:
    """Of a document whose kind is an article."""
    result = read(Reading(document, rule, number))
    assert isinstance(result, Draft)
    return result
