"""From a page's tree to the markup of its article: repair, cut into blocks, choose, emit."""

from collections.abc import Sequence
from dataclasses import dataclass

from lxml.html import HtmlElement

from pagetext_retriever.extract import trace
from pagetext_retriever.extract.html.blocks import cut
from pagetext_retriever.extract.html.choose import choose, confidence
from pagetext_retriever.extract.html.choose.site_body import Hint
from pagetext_retriever.extract.html.clues import Clues
from pagetext_retriever.extract.html.emit import emit
from pagetext_retriever.extract.html.index import Index
from pagetext_retriever.extract.html.judge.outskirts import is_only_outskirts
from pagetext_retriever.extract.html.repair import repair


@dataclass(frozen=True, slots=True)
class Body:
    html: str
    """Not sanitised yet."""
    text: str
    """A line for each block."""
    has_media: bool
    standfirst: str | None = None
    is_outskirts: bool = False
    """Whether it is only what stands around an article: a heading, menus, sidebars and a footer."""
    confidence: float | None = None
    """The expected word F1, if the blocks were chosen by their scores."""


def read_body(
    root: HtmlElement,
    *,
    base: str,
    clues: Clues,
    within: Sequence[HtmlElement] = (),
    prune: bool = False,
    hint: Hint | None = None,
    id_prefix: str = "",
    index: Index | None = None,
) -> Body:
    """Changes the tree. `within` names the article's elements, where a site rule knows them, and `hint` likely ones."""
    repair(root, index)
    choice = choose(layout := cut(root), clues, within, prune, hint)
    kept = choice.blocks()
    trace.note("choose", f"{len(kept)} of {len(layout.blocks)} blocks were kept")
    # A later page's summary is a paragraph like any other.
    standfirst = choice.standfirst if choice.standfirst in choice.kept and not id_prefix else None
    html = emit(layout, kept, standfirst, base, id_prefix)
    text = "\n".join([block.text for block in kept if block.text])
    outskirts = not within and is_only_outskirts(layout, kept)
    has_media = any(block.media for block in kept)
    return Body(html, text, has_media, standfirst.text if standfirst else None, outskirts, confidence(choice))
