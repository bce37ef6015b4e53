"""From a page's tree to the markup of its article: repair, cut into blocks, choose, emit."""

from collections.abc import Sequence
from dataclasses import dataclass

from lxml.html import HtmlElement

from pagetext_retriever.extract.html.blocks import cut
from pagetext_retriever.extract.html.choose import choose
from pagetext_retriever.extract.html.emit import emit
from pagetext_retriever.extract.html.repair import repair


@dataclass(frozen=True, slots=True)
class Body:
    html: str
    """Not sanitised yet."""
    text: str
    """A line for each block."""
    has_media: bool


def read_body(
    root: HtmlElement, *, base: str, title: str, within: Sequence[HtmlElement] = (), id_prefix: str = ""
) -> Body:
    """Changes the tree. `within` names the article's elements, where a site rule knows them."""
    repair(root)
    layout = cut(root)
    kept = choose(layout, title, within)
    text = "\n".join([block.text for block in kept if block.text])
    return Body(emit(layout, kept, base, id_prefix), text, any(block.media for block in kept))
