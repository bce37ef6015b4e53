"""Which kind a document is, and whether it may go to an extractor."""

import re
from dataclasses import replace

from pagetext_common.errors import PageError
from pagetext_common.settings import SharedSettings
from pagetext_retriever.model.document import SNIFF_BYTES, Document, media_type
from pagetext_retriever.model.kinds import HTML, KINDS, TEXT, Kind, unsupported
from pagetext_retriever.model.source_code import is_markdown_file, language_of_file

_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x19\x1c-\x1f]")


def sniff(content_type: str, body: bytes, name: str = "") -> Kind | None:
    """The kind of article that a document holds. The bytes decide, then the media type, and then the file's name."""
    head, media = body[:SNIFF_BYTES], media_type(content_type)
    for kind in KINDS.values():
        if kind.has_signature(head, media):
            return kind if kind.is_article else None
    controls = 0 if head.startswith((b"\xff\xfe", b"\xfe\xff")) else len(_CONTROL.findall(head))
    if controls > len(head) // 50 and "utf-16" not in content_type.lower():
        return None
    labelled = next((kind for kind in KINDS.values() if kind.is_labelled(head, media)), None)
    # Markdown and source code may open with a tag.
    is_guess = labelled is HTML and "html" not in media and head.strip()
    if labelled is TEXT or (is_guess and (is_markdown_file(name) or language_of_file(name, head.decode("latin-1")))):
        return next((kind for kind in KINDS.values() if name.lower().endswith(kind.endings)), TEXT)
    return labelled


def size_limit(kind: Kind | None, settings: SharedSettings) -> int:
    return int(getattr(settings, (kind or HTML).size_setting))


def too_large(kind: Kind | None, settings: SharedSettings) -> PageError:
    return (kind or HTML).too_large(size_limit(kind, settings))


def admit(document: Document, settings: SharedSettings) -> Document:
    """The document with its kind. Raises PageError if it has none, or is too large."""
    kind = KINDS[document.kind] if document.kind else sniff(document.content_type, document.body, document.name)
    if document.size > size_limit(kind, settings):
        raise too_large(kind, settings)
    if kind is None:
        raise unsupported(document.content_type, document.body[:SNIFF_BYTES])
    return replace(document, kind=kind.name)
