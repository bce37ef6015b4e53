"""Small mends, each for one kind of markup, that run before any block is chosen."""

from lxml.html import HtmlElement

from pagetext_retriever.extract.html.repair import code, controls, embeds, images, maths, visibility
from pagetext_retriever.extract.html.repair.page import Page

REPAIRS = (
    visibility.place_streamed_parts,
    visibility.open_shadow_roots,
    maths.keep_mathml,
    maths.show_tex,
    images.name_custom_images,
    images.resolve_lazy_images,
    embeds.name_custom_players,
    embeds.keep_players,
    images.unwrap_noscript,
    visibility.drop_hidden,
    code.name_listings,
    code.drop_line_numbers,
    controls.drop_buttons,
    code.flatten_listings,
    controls.drop_heading_anchors,
    controls.drop_icon_words,
    images.name_captions,
    images.name_figure_text,
)


def repair(root: HtmlElement) -> None:
    controls.drop_menus(root)  # First, since indexing them would cost more than the rest.
    page = Page(root)
    for mend in REPAIRS:
        mend(page)
        page.sweep()
