"""The reader for web pages, whose article may go on over several."""

from dataclasses import replace

from pagetext_retriever.extract.draft import Draft, Reading
from pagetext_retriever.extract.html import joining
from pagetext_retriever.extract.html.page import read_page


def read(reading: Reading) -> Draft:
    return read_page(reading.decoded(), reading.document, reading.rule, reading.page_number, reading.visited)


def continued(so_far: Draft, page: Draft | None) -> Draft:
    """With the page that it wanted, or None if that could not be had."""
    if so_far.single_page:
        so_far = replace(so_far, single_page=None)
        return joining.prefer_whole(so_far, page) if page else so_far
    if page and so_far.next_page:
        return joining.join(so_far, page)
    return replace(so_far, metadata=replace(so_far.metadata, incomplete=True), next_page=None)
