"""A PDF as an article."""

from pagetext_retriever.extract.draft import Draft, Reading
from pagetext_retriever.extract.pdf.about import describe
from pagetext_retriever.extract.pdf.blocks import gather
from pagetext_retriever.extract.pdf.columns import columns
from pagetext_retriever.extract.pdf.file import read_file
from pagetext_retriever.extract.pdf.lines import body_size
from pagetext_retriever.extract.pdf.margins import clear_margins, drop_line_numbers
from pagetext_retriever.extract.pdf.markup import to_html
from pagetext_retriever.extract.pdf.tables import find_tables


def read(reading: Reading) -> Draft:
    return read_pdf(reading.document.body, reading.document.url)


def read_pdf(body: bytes, url: str) -> Draft:
    file = read_file(body, url)
    size = body_size(file.pages)
    clear_margins(file.pages, size, file.has_images)
    for page in file.pages:
        drop_line_numbers(page)
        find_tables(page)
    blocks = gather([column for page in file.pages for column in columns(page.lines)], size)
    if not blocks:
        raise file.why_empty()
    metadata, blocks = describe(url, file.info, blocks, size)
    metadata.page_count = file.page_count
    return Draft(metadata, to_html(blocks, size))
