"""The reader for text files, plain or Markdown."""

import re

from pagetext_common.errors import OPEN_IT, Code, PageError
from pagetext_retriever.extract.draft import Draft, Reading
from pagetext_retriever.extract.markdown_source import read_markdown
from pagetext_retriever.extract.plain import read_plain
from pagetext_retriever.model.document import media_type

_MARKDOWN_FILE = re.compile(r"[^?#]*//[^?#]*/[^?#]*\.(?:md|markdown)(?:[?#]|$)", re.IGNORECASE)


def read(reading: Reading) -> Draft:
    document, source = reading.document, reading.decoded()
    if not source.strip():
        raise PageError(Code.NO_CONTENT, f"The document has no text. {OPEN_IT}")
    is_markdown = "markdown" in media_type(document.content_type) or _MARKDOWN_FILE.match(document.url)
    return (read_markdown if is_markdown else read_plain)(source, document.url)
