"""Small mends, each for one kind of markup, that run before any block is chosen."""

from lxml import etree
from lxml.html import HtmlElement

from pagetext_retriever.extract import trace
from pagetext_retriever.extract.html.index import Index
from pagetext_retriever.extract.html.repair import (
    code,
    controls,
    embeds,
    folds,
    images,
    inline,
    links,
    lists,
    maths,
    notes,
    panels,
    screens,
    visibility,
)
from pagetext_retriever.extract.html.repair.page import Page

REPAIRS = (
    visibility.place_streamed_parts,
    visibility.open_shadow_roots,
    maths.keep_mathml,
    maths.show_tex,
    maths.unwrap_equation_tables,
    inline.unmask_addresses,
    inline.name_mentions,
    images.name_custom_images,
    images.spell_emoji,
    images.resolve_lazy_images,
    embeds.name_custom_players,
    embeds.link_listings,
    embeds.keep_players,
    links.keep_posts,
    links.link_cards,
    images.unwrap_noscript,
    screens.drop_narrow_twins,
    panels.open_tabs,
    panels.open_slides,
    folds.open_folds,
    notes.bracket_sidenotes,
    lists.name_lists,
    visibility.drop_hidden,
    lists.mark_tasks,
    code.name_listings,
    code.drop_line_numbers,
    code.drop_counting_numbers,
    controls.drop_buttons,
    code.flatten_listings,
    code.caption_listings,
    controls.drop_heading_anchors,
    controls.drop_icon_words,
    notes.raise_footnote_marks,
    inline.name_styled_emphasis,
    inline.part_labels,
    lists.nest_lists,
    images.fill_empty_figures,
    images.name_captions,
    images.name_figure_text,
)


def repair(root: HtmlElement, index: Index | None = None) -> None:
    controls.drop_menus(root)
    page, traced = Page(index or Index(root)), trace.current.get() is not None
    for mend in REPAIRS:
        before = etree.tostring(root) if traced else b""
        mend(page)
        page.sweep()
        if traced and etree.tostring(root) != before:
            trace.note("repair", f"{mend.__name__} changed the page")
