"""The reader for text files, plain, Markdown, JSON, XML or source code."""

import json
import re

from pagetext_common.article import Metadata
from pagetext_common.errors import OPEN_IT, Code, PageError
from pagetext_retriever.extract.draft import Draft, Reading
from pagetext_retriever.extract.markdown_source import read_markdown
from pagetext_retriever.extract.plain import code_html, read_plain
from pagetext_retriever.model.document import media_type
from pagetext_retriever.model.kinds import unsupported
from pagetext_retriever.model.source_code import is_markdown_file, language_of_file, language_of_type

_XML_FEED = re.compile(r"\s*+(?>(?:<!--.*?-->|<[?!][^>]*+>)\s*+)*+<(?:rss[\s>]|(?:\w+:)?feed\s|rdf:RDF\s)", re.DOTALL)
_LINK = re.compile(r"(?<![\w\]])\[[^\[\]\n]{1,200}\]\((?:https?://|[./#]|[\w-]{1,100}[./])[^\s()]{0,500}[) ]")
# One # right above other text is as likely a comment on a line of code.
_HEADING = re.compile(r"(?:\A\n?|\n\n)(?:#{2,6} \S|# \S.*\n[\n>*-])")
_COMMENTS = re.compile(r"^#(?: .*)?\n#(?: |$)", re.MULTILINE)
_MARKUP = (
    _HEADING,
    re.compile(r"^```[\w+-]*$", re.MULTILINE),
    re.compile(r"(?<![\w*])\*\*\w[^*\n]{0,200}(?<! )\*\*(?![\w*])"),
    re.compile(r"(?<![\w`])`[^`'\n]{1,100}`(?![\w`])"),
    re.compile(r"^\|(?: ?:?-{3,}:? ?\|){2,}$", re.MULTILINE),
)


def read(reading: Reading) -> Draft:
    document, source = reading.document, reading.decoded()
    if not source.strip():
        raise PageError(Code.NO_CONTENT, f"The document has no text. {OPEN_IT}")
    if _is_feed(source):
        raise unsupported(document.content_type, b"", is_feed=True)
    media = media_type(document.content_type)
    return read_text(source, document.url, document.name, media, next(iter(document.via), None))


def read_text(source: str, url: str, name: str, media: str, file_url: str | None = None) -> Draft:
    """`name` is the file's, and `file_url` is its own address where `url` is a page about it."""
    # An API may answer in JSON or XML at the address of any file.
    data = language if (language := language_of_type(media)) in ("json", "xml") else None
    if not data and ("markdown" in media or is_markdown_file(name)):
        return read_markdown(source, url, file_url)
    if language := data or language_of_file(name, source) or language or _data_language(source):
        return Draft(Metadata(url=url, kind="text", title=name or None), code_html(source, language))
    return read_markdown(source, url, file_url) if _looks_like_markdown(source) else read_plain(source, url)


def _is_feed(source: str) -> bool:
    """Its first bytes do not show it after a long comment, in UTF-16, or where JSON's `version` comes late."""
    found = _json(source) if "jsonfeed.org" in source else None
    return "jsonfeed.org" in str(found.get("version")) if isinstance(found, dict) else bool(_XML_FEED.match(source))


def _data_language(source: str) -> str | None:
    return "xml" if source.lstrip().startswith("<?xml ") else "json" if _json(source) else None


def _json(source: str) -> object:
    try:
        return json.loads(source) if source.lstrip().startswith(("{", "[")) else None
    except (ValueError, RecursionError):
        return None


def _looks_like_markdown(source: str) -> bool:
    """Two kinds of markup, or two links. Bullets and quotation marks do not count, as plain text has them too."""
    sample = source[:50_000].replace("\r\n", "\n")
    # In a script or a settings file, lines that begin with # are comments, and come in runs.
    if sample.startswith("#!") or (_COMMENTS.search(sample) and "```" not in sample):
        return False
    links = len(_LINK.findall(sample))
    return min(links, 2) + sum(bool(markup.search(sample)) for markup in _MARKUP) >= 2
