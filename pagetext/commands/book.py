"""`pagetext book`: articles and their pictures as an EPUB file."""

import asyncio
import os
import signal
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tqdm import tqdm

from pagetext.commands.api import connect
from pagetext.commands.files import replacing
from pagetext.commands.inputs import Source, distinct
from pagetext.commands.pictures import download
from pagetext.commands.progress import Progress, progress_of
from pagetext.commands.results import results
from pagetext.commands.terminal import as_line, warn
from pagetext_common.errors import SetupError
from pagetext_common.urls import ASSUMED_SITE
from pagetext_frontend.books.binding import bind
from pagetext_frontend.books.repeats import SeenArticles
from pagetext_frontend.model.schemas import Article


@dataclass
class _Contents:
    """Articles and failures are by their place among the inputs, and pictures by their article's identity and URL."""

    articles: dict[int, Article] = field(default_factory=dict)
    failures: dict[int, tuple[str, str]] = field(default_factory=dict)
    pictures: dict[int, dict[str, Path]] = field(default_factory=dict)

    def picture(self, article: Article, url: str) -> bytes | None:
        file = self.pictures[id(article)].get(url)
        return file.read_bytes() if file else None

    def chapters(self, inputs: Sequence[Source]) -> Iterator[Article]:
        """Two files may have one name, so only links are compared."""
        seen = SeenArticles()
        return (it for at, it in sorted(self.articles.items()) if isinstance(inputs[at], Path) or seen.is_new(it))


def book(
    inputs: Sequence[Source], output: Path, title: str, server: str | None, url: str | None, pictures: bool
) -> int:
    _check_output(output, inputs)
    inputs = distinct(inputs)
    with tempfile.TemporaryDirectory() as folder:
        with progress_of(inputs, "read") as progress:
            contents = asyncio.run(_read(progress, server, url, Path(folder) if pictures else None))
        if not contents.articles:
            warn(f"pagetext: no link gave an article, so {output} was not written.")
            return 1
        chapters = list(contents.chapters(inputs))
        failures = [failure for _, failure in sorted(contents.failures.items())]
        for stop in (signal.SIGTERM, signal.SIGHUP):  # An exception lets the unfinished file be removed.
            if signal.getsignal(stop) != signal.SIG_IGN:
                signal.signal(stop, lambda number, _: sys.exit(128 + number))
        with replacing(output) as file, tqdm(chapters, "Binding", unit="page", leave=False, disable=None) as in_turn:
            bound = bind(file, title, in_turn, failures, contents.picture if pictures else None)
    if bound.failed:
        warn(f"{output}: the book lacks {bound.failed} of its pictures. Their captions and alt text stay.")
    if bound.linked:
        warn(f"{output}: the book is as large as e-readers take, so {bound.linked} of its pictures are links.")
    print(as_line(str(output)))
    return 1 if failures else 0


async def _read(progress: Progress, server: str | None, url: str | None, folder: Path | None) -> _Contents:
    """With no `folder`, no picture is fetched."""
    contents, sources = _Contents(), dict(enumerate(progress.sources))
    async with connect(server) as api:
        async for read in results(api, sources, ["html"], url, pictures="stored" if folder else "original"):
            source, result = sources[read.place], read.result
            for notice in progress.count(read):
                warn(notice)
            if result["status"] == "ok":
                article, saved = result["article"], dict[str, Path]()
                if isinstance(source, Path) and article["url"].startswith(ASSUMED_SITE):
                    article["url"] = source.name  # Its assumed address would be a dead link.
                if folder:
                    beside = None if url else source
                    may_be_lone = all(other["url"] == article["url"] for other in contents.articles.values())
                    article, saved = await download(api, result, beside, folder, lead=may_be_lone, for_book=True)
                contents.articles[read.place], contents.pictures[id(article)] = article, saved
            elif result["status"] == "error":
                contents.failures[read.place] = result["url"], result["error"]["message"]
    return contents


def _check_output(output: Path, inputs: Sequence[Source]) -> None:
    """Finds a mistake before the work is done."""
    try:
        if output.exists() and not output.is_file():
            raise SetupError(f"{output} is not a file. Give --output a file's name, such as week.epub.")
        if any(isinstance(source, Path) and os.path.realpath(source) == os.path.realpath(output) for source in inputs):
            raise SetupError(f"{output} is one of the files to read. Give --output another name, such as week.epub.")
        output.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=output.parent).close()
    except OSError as error:
        raise SetupError(f"{output} cannot be written: {error.strerror}.") from None
