"""`pagetext book`: articles and their pictures as an EPUB file."""

import os
import tempfile
from collections.abc import Sequence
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


async def book(inputs: Sequence[str | Path], output: Path, title: str, server: str | None, url: str | None) -> int:
    _check_output(output, inputs)
    articles: dict[int, Article] = {}
    failures: dict[int, tuple[str, str]] = {}
    files: dict[str, Path] = {}

    def picture(_article: Article, address: str) -> bytes | None:
        return files[address].read_bytes() if address in files else None

    with tempfile.TemporaryDirectory() as folder:
        async with connect(server) as api:
            with tqdm(total=len(inputs), desc="Reading", unit="page", leave=False, disable=None) as progress:
                async for index, result in results(api, inputs, ["html"], url, pictures=True):
                    report(result)
                    if result["status"] == "ok":
                        articles[index], saved = await download(api, result, Path(folder), for_book=True)
                        files |= saved
                    elif result["status"] == "error":
                        failures[index] = result["url"], result["error"]["message"]
                    progress.update()
        if not articles:
            warn(f"pagetext: no link gave an article, so {output} was not written.")
            return 1
        chapters = [articles[index] for index in sorted(articles)]
        with replacing(output) as file, tqdm(chapters, "Binding", unit="page", leave=False, disable=None) as in_turn:
            bound = bind(file, title, in_turn, [failures[index] for index in sorted(failures)], picture)
    if bound.linked:
        warn(f"{output}: the book is as large as e-readers take, so {bound.linked} of its pictures are links.")
    print(as_line(str(output)))
    return 1 if failures else 0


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
