"""`pagetext book`: articles and their pictures as an EPUB file."""

import asyncio
import os
import signal
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tqdm import tqdm

from pagetext.commands.api import connect
from pagetext.commands.files import replacing
from pagetext.commands.pictures import download
from pagetext.commands.results import report, results, warn
from pagetext.commands.terminal import as_line
from pagetext_common.errors import SetupError
from pagetext_frontend.books.binding import bind
from pagetext_frontend.model.schemas import Article


@dataclass
class _Contents:
    """Articles and failures are by their place among the inputs, and pictures by their URL."""

    articles: dict[int, Article] = field(default_factory=dict)
    failures: dict[int, tuple[str, str]] = field(default_factory=dict)
    pictures: dict[str, Path] = field(default_factory=dict)

    def picture(self, _article: Article, url: str) -> bytes | None:
        return self.pictures[url].read_bytes() if url in self.pictures else None


def book(inputs: Sequence[str | Path], output: Path, title: str, server: str | None, url: str | None) -> int:
    _check_output(output, inputs)
    with tempfile.TemporaryDirectory() as folder:
        contents = asyncio.run(_read(inputs, server, url, Path(folder)))
        if not contents.articles:
            warn(f"pagetext: no link gave an article, so {output} was not written.")
            return 1
        chapters = [article for _, article in sorted(contents.articles.items())]
        failures = [failure for _, failure in sorted(contents.failures.items())]
        for stop in (signal.SIGTERM, signal.SIGHUP):  # An exception lets the unfinished file be removed.
            if signal.getsignal(stop) != signal.SIG_IGN:
                signal.signal(stop, lambda number, _: sys.exit(128 + number))
        with replacing(output) as file, tqdm(chapters, "Binding", unit="page", leave=False, disable=None) as in_turn:
            bound = bind(file, title, in_turn, failures, contents.picture)
    if bound.failed:
        warn(f"{output}: the book lacks {bound.failed} of its pictures. Their captions and alt text stay.")
    if bound.linked:
        warn(f"{output}: the book is as large as e-readers take, so {bound.linked} of its pictures are links.")
    print(as_line(str(output)))
    return 1 if failures else 0


async def _read(inputs: Sequence[str | Path], server: str | None, url: str | None, folder: Path) -> _Contents:
    contents = _Contents()
    async with connect(server) as api:
        with tqdm(total=len(inputs), desc="Reading", unit="page", leave=False, disable=None) as progress:
            async for index, result in results(api, inputs, ["html"], url, pictures=True):
                report(result)
                if result["status"] == "ok":
                    if isinstance(source := inputs[index], Path) and not url:
                        result["article"]["url"] = source.name  # Its assumed address would be a dead link.
                    contents.articles[index], saved = await download(api, result, folder, for_book=True)
                    contents.pictures |= saved
                elif result["status"] == "error":
                    contents.failures[index] = result["url"], result["error"]["message"]
                progress.update()
    return contents


def _check_output(output: Path, inputs: Sequence[str | Path]) -> None:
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
