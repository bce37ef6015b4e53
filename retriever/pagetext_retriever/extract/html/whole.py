"""Markup that is all article, such as a book's: nothing is repaired, and nothing is chosen."""

import re

from lxml.html import HtmlElement

from pagetext_retriever.extract.html.blocks import cut
from pagetext_retriever.extract.html.emit import emit
from pagetext_retriever.extract.own_pictures import INSIDE

_DEAD_LINK = re.compile(rf'<a href="{re.escape(INSIDE)}[^"]*"')


def read_whole(root: HtmlElement) -> str:
    """A relative link leads into the file, so it stays only if it names an id in this tree."""
    layout = cut(root)
    return _DEAD_LINK.sub("<a", emit(layout, layout.blocks, None, INSIDE, ""))
