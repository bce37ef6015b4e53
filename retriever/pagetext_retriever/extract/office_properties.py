"""What the properties of a Word file, a workbook or a presentation say about it."""

from pagetext_common.article import ArticleKind, Metadata
from pagetext_retriever.extract.docx.parts import WordPart
from pagetext_retriever.extract.html.metadata.dates import parse_date
from pagetext_retriever.extract.html.metadata.language import language_tag
from pagetext_retriever.extract.properties import authors_in, is_junk_title


def described(package: WordPart, url: str, kind: ArticleKind) -> Metadata:
    said = package.related("core-properties", "docprops/core.xml").fields()
    return Metadata(
        url=url,
        kind=kind,
        title=None if is_junk_title(title := said.get("title", "")) else title,
        authors=authors_in(said.get("creator", "")),
        published=parse_date(said.get("created", "")),
        language=language_tag(said.get("language", "")),
    )
