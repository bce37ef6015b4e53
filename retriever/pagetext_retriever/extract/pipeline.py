"""From a document's bytes to the draft of its article, by the reader for its kind."""

import re

from w3lib.encoding import html_to_unicode

from pagetext_retriever.extract.draft import Draft
from pagetext_retriever.extract.html.page import read_page
from pagetext_retriever.extract.plain import read_plain
from pagetext_retriever.extract.post import read_post
from pagetext_retriever.model.document import Document, media_type
from pagetext_retriever.site_rules import Rule

_NO_RULE = Rule()
_MARKDOWN_FILE = re.compile(r"[^?#]*//[^?#]*/[^?#]*\.(?:md|markdown)(?:[?#]|$)", re.IGNORECASE)


def draft(document: Document, rule: Rule = _NO_RULE, number: int | None = None) -> Draft:
    """`number` is the page's place in an article whose earlier pages have been read."""
    if document.kind == "pdf":
        from pagetext_retriever.extract.pdf import read_pdf  # 10 MB that most pages do not need.

        return read_pdf(document.body, document.url)
    if document.kind == "post":
        return read_post(document.body, document.url)
    source = html_to_unicode(document.content_type, document.body, url=document.url)[1]
    if document.kind == "text" and source.strip():
        if "markdown" in media_type(document.content_type) or _MARKDOWN_FILE.match(document.url):
            from pagetext_retriever.extract.markdown_source import read_markdown

            return read_markdown(source, document.url)
        return read_plain(source, document.url)
    return read_page(source, document, rule, number)
