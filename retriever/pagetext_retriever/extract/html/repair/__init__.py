"""Small mends, each for one kind of markup, that run before any block is chosen."""

from lxml import etree
from lxml.html import HtmlElement

from pagetext_retriever.extract import trace
from pagetext_retriever.extract.html.index import Index
from pagetext_retriever.extract.html.repair import (
    actions,
    code,
    controls,
    embeds,
    floats,
    folds,
    headings,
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
    visibility.open_templates,
    maths.keep_mathml,
    maths.show_sources,
    maths.delimit_tex,
    maths.unwrap_equation_tables,
    inline.unmask_addresses,
    inline.name_mentions,
    images.resolve_images,
    embeds.name_custom_players,
    embeds.keep_players,
    links.keep_posts,
    links.link_cards,
    images.unwrap_noscript,
    screens.drop_narrow_twins,
    actions.drop_action_links,
    floats.name_floats,
    visibility.drop_author_popups,
    panels.open_tabs,
    panels.open_slides,
    folds.open_folds,
    notes.bracket_sidenotes,
    lists.name_lists,
    visibility.drop_hidden,
    lists.mark_tasks,
    code.name_listings,
    code.gather_lines,
    code.drop_slotted_labels,
    code.drop_line_numbers,
    controls.drop_buttons,
    code.flatten_listings,
    code.caption_listings,
    controls.drop_heading_anchors,
    headings.demote_section_headings,
    notes.raise_footnote_marks,
    inline.name_styled_emphasis,
    inline.part_labels,
    lists.nest_lists,
    images.fill_empty_figures,
    images.name_captions,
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
