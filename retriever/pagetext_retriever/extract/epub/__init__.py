"""An EPUB as one article: its chapters in the spine's order."""

from lxml.html import HtmlElement

from pagetext_retriever.extract.draft import Draft, Reading
from pagetext_retriever.extract.epub.chapters import read_chapter
from pagetext_retriever.extract.epub.emphasis import Emphasis
from pagetext_retriever.extract.epub.links import join_links, linked_members
from pagetext_retriever.extract.epub.package import Package
from pagetext_retriever.extract.html.parse import parse
from pagetext_retriever.extract.html.whole import read_whole
from pagetext_retriever.extract.zipped import with_pictures
from pagetext_retriever.extract.zips import Archive, damaged, encrypted


def read(reading: Reading) -> Draft:
    package = Package(archive := Archive(reading))
    if not any(name in archive.members for name in package.spine):
        raise damaged()
    chapters: dict[str, HtmlElement] = {}
    names, emphasis = list(package.spine), Emphasis(archive)
    for name in names:
        if name in package.encrypted:
            raise encrypted()
        if name not in chapters:
            chapters[name] = read_chapter(archive, name, package.media_types.get(name, ""), emphasis)
            # Some books leave their notes out of the spine.
            names += (linked for linked in linked_members(chapters[name], name) if package.is_page(linked))
    join_links(chapters)
    book = parse("")
    book.extend(chapters.values())
    metadata = package.describe(reading.document.url)
    metadata.incomplete = any(name not in archive.members for name in chapters)
    return Draft(metadata, with_pictures(read_whole(book), archive))
