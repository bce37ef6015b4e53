"""A Markdown file as an article. Its HTML goes the way of a page's, so that links are absolute and sanitised."""

import re

from markdown_it import MarkdownIt

from pagetext_common.article import Metadata
from pagetext_common.urls import resolve
from pagetext_retriever.extract.draft import Draft
from pagetext_retriever.extract.html.body import read_body
from pagetext_retriever.extract.html.clues import Clues
from pagetext_retriever.extract.html.metadata import parse_date, split_authors
from pagetext_retriever.extract.html.metadata.text import text_of
from pagetext_retriever.extract.html.parse import parse

_FRONT_MATTER = re.compile(r"\s*(---|\+\+\+) *\n(\w+ *[:=].{0,5000}?)\n\1 *\n", re.DOTALL)
_FIELD = re.compile(r"""^(\w+) *[:=] *["']?(.*?)["']? *$""", re.MULTILINE)
# Deeper nesting than its limit is dropped, and the default is low.
_PARSER = MarkdownIt("commonmark", {"maxNesting": 100}).enable(["table", "strikethrough"])


def read_markdown(text: str, url: str, file_url: str | None = None) -> Draft:
    front = _FRONT_MATTER.match(text := text.replace("\r\n", "\n"))
    fields = dict(_FIELD.findall(front[2])) if front else {}
    root = parse(f"<body><div>{_PARSER.render(text[front.end() if front else 0 :])}")
    if file_url:
        # Relative to a page about the file, a picture's address would lead to a page about the picture.
        for picture in root.iterfind(".//img[@src]"):
            picture.set("src", resolve(file_url, picture.get("src")) or picture.get("src", ""))
    heading = next(root.iter("h1"), None)
    metadata = Metadata(
        url=url,
        kind="text",
        title=fields.get("title") or (None if heading is None else text_of(heading) or None),
        authors=split_authors(fields.get("author", "")),
        published=parse_date(fields.get("date", "")),
    )
    return Draft(metadata, read_body(root, base=url, clues=Clues(metadata.title or ""), within=[root]).html)
