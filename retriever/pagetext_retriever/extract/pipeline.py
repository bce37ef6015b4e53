"""From a document to what the reader for its kind makes of it."""

from importlib import import_module
from pathlib import PurePosixPath

from pagetext_retriever.extract import zips
from pagetext_retriever.extract.draft import Draft, Reading
from pagetext_retriever.model.document import Document, Redirect
from pagetext_retriever.model.kinds import KINDS, ZIP
from pagetext_retriever.model.reader_settings import ReaderSettings
from pagetext_retriever.site_rules import Rule

_NO_RULE, _DEFAULTS = Rule(), ReaderSettings()


def read(reading: Reading) -> Draft | bytes | Redirect:
    """A draft for an article, and otherwise the content of an envelope. Each reader loads at its first use."""
    kind = KINDS[reading.document.kind or "html"]
    if kind is ZIP:
        kind = zips.identify(reading)
    result: Draft | bytes | Redirect = import_module(f"{__package__}.{kind.reader}").read(reading)
    if isinstance(result, Draft):
        result.kind = kind.name
        result.metadata.title = result.metadata.title or PurePosixPath(reading.document.file_name).stem or None
    return result


def draft(
    document: Document, rule: Rule = _NO_RULE, number: int | None = None, settings: ReaderSettings = _DEFAULTS
) -> Draft:
    """Of a document whose kind is an article."""
    result = read(Reading(document, rule, number, settings=settings))
    assert isinstance(result, Draft)
    return result
