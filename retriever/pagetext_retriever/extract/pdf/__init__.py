"""A PDF as an article."""

from pagetext_retriever.extract.draft import Draft, Reading
from pagetext_retriever.extract.pdf.about import describe
from pagetext_retriever.extract.pdf.blocks import gather
from pagetext_retriever.extract.pdf.columns import columns
from pagetext_retriever.extract.pdf.file import read_file
from pagetext_retriever.extract.pdf.hyphens import Spelling
from pagetext_retriever.extract.pdf.lines import body_size
from pagetext_retriever.extract.pdf.listings import unmark_typescript
from pagetext_retriever.extract.pdf.margins import clear_margins, drop_line_numbers
from pagetext_retriever.extract.pdf.markup import to_html
from pagetext_retriever.extract.pdf.tables import find_tables_and_listings


def read(reading: Reading) -> Draft:
    return read_pdf(reading.document.body, reading.document.url)


def read_pdf(body: bytes, url: str) -> Draft:
    file = read_file(body, url)
    unmark_typescript(file.pages)
    size = body_size(file.pages)
    clear_margins(file.pages, size, file.has_images)
    for page in file.pages:
        drop_line_numbers(page)
    spelling = Spelling(line.text for page in file.pages for line in page.lines)
    find_tables_and_listings(file.pages, spelling)
    blocks = gather([column for page in file.pages for column in columns(page.lines)], size, spelling)
    if not blocks:
        raise file.why_empty()
    metadata, blocks = describe(url, file.info, blocks, size)
    metadata.page_count = file.page_count
    return Draft(metadata, to_html(blocks, size))
