"""A bookmarks file: the Netscape format, and Pocket's and Instapaper's HTML."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser

from pagetext.commands.lists.fields import folded, link_of
from pagetext.commands.lists.link import Link
from pagetext_common.errors import SetupError

_MARKUP = re.compile(r"\s*<(?:[!?]|[a-z][a-z\d]*[\s>])", re.IGNORECASE)
_SIGNATURE = re.compile(
    r"NETSCAPE-Bookmark-file|<title>\s*(?:Pocket\sExport|Instapaper:\sExport)|<dt>\s*<a\s+href|\stime_added=",
    re.IGNORECASE,
)
_TAG = re.compile(
    r'<(?P<name>dd|dl|dt|li|a)(?=[\s>])(?>[^"<>]++|"(?>[^"<]++|<(?!(?:dt|li)>\s*<a\s))*+")*+(?P<end>>)?', re.IGNORECASE
)
_AFTER_TITLE = re.compile(r"</a\s*>|<(?:dd|/?dl|dt|li|a)[\s>]|\Z", re.IGNORECASE)


def recognises(text: str) -> bool:
    return bool(_MARKUP.match(text))


def read(text: str, name: str) -> Iterator[Link]:
    """Each bookmark is parsed alone, since a title such as `<textarea>`, unescaped, would swallow the rest."""
    if not _SIGNATURE.search(text):
        raise SetupError(f"{name} is HTML or XML, but not a bookmarks file. Export the bookmarks as HTML.")
    line, counted, in_note = 1, 0, False
    for tag in _TAG.finditer(text):
        if tag["name"].lower() != "a":
            in_note = tag["name"].lower() == "dd"
        elif not in_note:
            line, counted = line + text.count("\n", counted, tag.start()), tag.start()
            title_end = next(_AFTER_TITLE.finditer(text, tag.end())).start()
            anchor = LexborHTMLParser(tag[0] + text[tag.end() : title_end].replace("<", "&lt;")).css_first("a")
            if not tag["end"] or anchor is None:
                raise SetupError(f"{name}: line {line} has a link whose tag or quote is not closed. Export it again.")
            fields = {folded(key): value for key, value in anchor.attributes.items()}
            yield link_of({**fields, "title": anchor.text()}, f"{name}: line {line}")
