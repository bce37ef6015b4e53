"""A Markdown file as an article. Its HTML goes the way of a page's, so that links are absolute and sanitised."""

from markdown_it import MarkdownIt

from pagetext_common.article import Metadata
from pagetext_common.urls import resolve
from pagetext_retriever.extract.draft import Draft
from pagetext_retriever.extract.front_matter import front_matter_of
from pagetext_retriever.extract.html.body import read_body
from pagetext_retriever.extract.html.clues import Clues
from pagetext_retriever.extract.html.metadata import parse_date, split_authors
from pagetext_retriever.extract.html.metadata.text import text_of, tidy
from pagetext_retriever.extract.html.parse import parse

# Deeper nesting than its limit is dropped, and the default is low.
_PARSER = MarkdownIt("commonmark", {"maxNesting": 100}).enable(["table", "strikethrough"])


def read_markdown(text: str, url: str, file_url: str | None = None) -> Draft:
    front = front_matter_of(text)
    root = parse(f"<body><div>{_PARSER.render(text[front.end :])}")
    if file_url:
        # Relative to a page about the file, a picture's address would lead to a page about the picture.
        for picture in root.iterfind(".//img[@src]"):
            picture.set("src", resolve(file_url, picture.get("src")) or picture.get("src", ""))
    heading = next(root.iter("h1"), None)
    metadata = Metadata(
        url=url,
        kind="text",
        title=tidy(front.text("title"), 500) or (None if heading is None else text_of(heading) or None),
        authors=[name for byline in front.texts("author")[:50] for name in split_authors(byline)]
        or _names(front.texts("authors")),
        published=parse_date(front.text("date")),
        tags=_names(front.texts("tags")),
    )
    return Draft(metadata, read_body(root, base=url, clues=Clues(metadata.title or ""), within=[root]).html)


def _names(texts: list[str]) -> list[str]:
    return list(dict.fromkeys(name for text in texts if (name := tidy(text, 200))))
