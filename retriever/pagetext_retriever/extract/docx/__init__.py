"""A Word file as an article."""

import re

from pagetext_retriever.extract.docx.body import WordBody
from pagetext_retriever.extract.docx.parts import WordPart
from pagetext_retriever.extract.draft import Draft, Reading
from pagetext_retriever.extract.html.metadata.language import language_tag
from pagetext_retriever.extract.office_properties import described
from pagetext_retriever.extract.zipped import with_pictures
from pagetext_retriever.extract.zips import Archive

_BOOKMARK = re.compile(r'<span id="([^"]*)"></span>')
_INWARD_LINK = re.compile(r'<a href="#([^"]*)">(.*?)</a>', re.DOTALL)
_ID = re.compile(r' id="([^"]*)"')


def read(reading: Reading) -> Draft:
    package = WordPart(archive := Archive(reading), "")
    body = WordBody(package.related("officeDocument", "word/document.xml"))
    html = _without_loose_ends(body.written())
    metadata = described(package, reading.document.url, "docx")
    metadata.title = body.title or metadata.title or body.opening_heading or None
    metadata.language = metadata.language or language_tag(body.styles.language)
    return Draft(metadata, with_pictures(html, archive))


def _without_loose_ends(html: str) -> str:
    """Drops the links to bookmarks that are gone, and the bookmarks that no link leads to."""
    ids, targets = set(_ID.findall(html)), {target for target, _ in _INWARD_LINK.findall(html)}
    html = _INWARD_LINK.sub(lambda link: link[0] if link[1] in ids else link[2], html)
    return _BOOKMARK.sub(lambda bookmark: bookmark[0] if bookmark[1] in targets else "", html)
