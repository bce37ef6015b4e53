"""Binds articles into an EPUB 3 file, one chapter at a time."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

from pagetext_frontend.books import chapters, package
from pagetext_frontend.books.packing import MOST_BYTES, PackedPictures, PictureSource
from pagetext_frontend.model.schemas import Article


@dataclass
class Binding:
    """There must be an article, and each needs `html`. `failures` are links, each with its reason.

    `picture(article, address)` gives a picture's bytes, or None. With no `picture`, the book has only their words.
    """

    title: str | None
    """Without one, a book of one article takes that article's."""
    articles: Iterable[Article]
    failures: Sequence[tuple[str, str]]
    picture: PictureSource | None
    most_bytes: int = MOST_BYTES
    failed: int = 0
    """Pictures that could not be had."""
    linked: int = 0
    """Pictures that are links, since the book was full."""

    def steps(self, output: IO[bytes]) -> Iterator[None]:
        """Writes the book to a seekable file, and pauses after each chapter. It holds one of them at a time."""
        with ZipFile(output, "w", ZIP_DEFLATED) as archive:
            archive.writestr("mimetype", "application/epub+zip", ZIP_STORED)
            pictures, contents = PackedPictures(archive, self.picture, self.most_bytes), list[package.Chapter]()

            def add(page: chapters.BookPage) -> None:
                contents.append(package.add_chapter(archive, len(contents) + 1, page))

            lone = None
            for article in self.articles:
                lone = None if contents else article
                add(chapters.of_article(article, pictures))
                yield
            self.title = chapters.one_line(self.title) or package.default_title(contents)
            cover = lone and pictures.pack_lead(lone)
            self.failed, self.linked = len(pictures.failed), len(pictures.linked)
            if pictures.failed or pictures.linked:
                add(chapters.of_missing_pictures(pictures, self.most_bytes))
            if self.failures:
                add(chapters.of_failures(self.failures))
            package.finish(archive, self.title, contents, pictures.files, cover or None)


def bind(
    output: IO[bytes],
    title: str | None,
    articles: Iterable[Article],
    failures: Sequence[tuple[str, str]],
    picture: PictureSource | None,
    most_bytes: int = MOST_BYTES,
) -> Binding:
    """Blocks until the book is written."""
    binding = Binding(title, articles, failures, picture, most_bytes)
    for _ in binding.steps(output):
        pass
    return binding
