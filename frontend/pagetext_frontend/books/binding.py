"""Binds articles into an EPUB 3 file, one chapter at a time."""

from collections.abc import Iterable, Sequence
from typing import IO, NamedTuple
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

from pagetext_frontend.books import chapters, package
from pagetext_frontend.books.packing import MOST_BYTES, PackedPictures, PictureSource
from pagetext_frontend.model.schemas import Article


class Bound(NamedTuple):
    title: str
    packed: int
    """Pictures in the book."""
    failed: int
    """Pictures that could not be had."""
    linked: int
    """Pictures that are links, since the book was full."""


def bind(
    output: IO[bytes],
    title: str | None,
    articles: Iterable[Article],
    failures: Sequence[tuple[str, str]],
    picture: PictureSource,
    most_bytes: int = MOST_BYTES,
) -> Bound:
    """Blocks until the book is written. It holds one article and one picture at a time.

    `output` must be seekable. There must be an article, and each needs `html`. `failures` are links, each with its
    reason, and are read after the last article. `picture(article, address)` gives a picture's bytes, or None. Without a
    title, a book of one article takes that article's.
    """
    with ZipFile(output, "w", ZIP_DEFLATED) as archive:
        archive.writestr("mimetype", "application/epub+zip", ZIP_STORED)
        pictures, contents = PackedPictures(archive, picture, most_bytes), list[package.Chapter]()

        def add(page: chapters.BookPage) -> None:
            contents.append(package.add_chapter(archive, len(contents) + 1, page))

        for article in articles:
            add(chapters.of_article(article, pictures))
        title = chapters.one_line(title) or package.default_title(contents)
        if pictures.linked:
            add(chapters.of_linked_pictures(len(pictures.linked), most_bytes))
        if failures:
            add(chapters.of_failures(failures))
        package.finish(archive, title, contents, pictures.files)
    return Bound(title, len(pictures.files), len(pictures.failed), len(pictures.linked))
