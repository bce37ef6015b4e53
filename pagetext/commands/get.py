"""`pagetext get`: articles on standard output, or in files."""

import hashlib
import html
import mimetypes
import re
import sys
from collections.abc import AsyncIterator, Sequence
from pathlib import Path

import orjson
from tqdm import tqdm

from pagetext.commands.api import Api, connect
from pagetext.commands.inputs import address_of
from pagetext.commands.terminal import as_line, as_text
from pagetext_common.errors import SetupError
from pagetext_common.files import read_bytes
from pagetext_common.front_matter import with_front_matter
from pagetext_common.markdown_text import heading
from pagetext_frontend.model.schemas import Failed, Found, Result

_EXTENSIONS = {"markdown": "md", "front matter": "md", "text": "txt", "html": "html", "json": "json"}
_URL_LIST = re.compile(rb"(?:\xef\xbb\xbf)?(?:\s*+https?://\S++)++\s*", re.IGNORECASE)


async def get(
    inputs: Sequence[str | Path],
    form: str,
    output_dir: Path | None,
    server: str | None,
    url: str | None,
    front_matter: bool,
) -> int:
    if front_matter and form != "markdown":
        raise SetupError("--front-matter is for Markdown. Leave out --format.")
    formats = ["html", "text", "markdown"] if form == "json" else [form]
    form = "front matter" if front_matter else form
    early: dict[int, tuple[Result, Path | None]] = {}
    written = failures = 0
    async with connect(server) as api:
        with tqdm(total=len(inputs), unit="page", leave=False, disable=None) as progress:
            async for index, result in _results(api, inputs, formats, url):
                early[index] = (
                    result,
                    _save(result, form, output_dir) if output_dir and result["status"] == "ok" else None,
                )
                progress.update()
                while written in early:
                    with tqdm.external_write_mode():
                        failures += not _deliver(*early.pop(written), form, output_dir)
                    written += 1
    return 1 if failures else 0


async def _results(
    api: Api, inputs: Sequence[str | Path], formats: list[str], url: str | None
) -> AsyncIterator[tuple[int, Result]]:
    places = [index for index, source in enumerate(inputs) if isinstance(source, str)]
    for index, source in enumerate(inputs):
        if isinstance(source, Path):
            yield index, await _from_file(api, source, formats, url)
    async for number, result in api.articles([str(inputs[index]) for index in places], formats):
        yield places[number], result


async def _from_file(api: Api, path: Path, formats: list[str], url: str | None) -> Result:
    try:
        document = read_bytes(path)
        if _URL_LIST.fullmatch(document):
            raise SetupError("This is a list of URLs. Give it with --input.")
        result = await api.extraction(address_of(path, url), mimetypes.guess_type(path)[0] or "", document, formats)
    except SetupError as error:
        result = Failed(
            url="", status="error", cache="miss", error={"code": "not_read", "message": str(error), "retryable": False}
        )
    result["url"] = as_line(str(path))
    return result


def _deliver(result: Result, saved: Path | None, form: str, output_dir: Path | None) -> bool:
    if result["status"] == "error":
        print(as_line(f"{result['url']}: {result['error']['code']}: {result['error']['message']}"), file=sys.stderr)
    if result["status"] != "ok":
        if form == "json" and not output_dir:
            _print(orjson.dumps(result).decode() + "\n")
        return False
    if result["article"]["paywalled"] or result["article"]["incomplete"]:
        reason = "it is behind a paywall" if result["article"]["paywalled"] else "later pages are missing"
        print(as_line(f"{result['url']}: only part of the article: {reason}."), file=sys.stderr)
    if saved:
        _print(as_line(str(saved)) + "\n")
    else:
        _print(_render(result, form) + ("" if form == "json" else "\n"))
    return True


def _print(text: str) -> None:
    sys.stdout.buffer.write(as_text(text).encode())
    sys.stdout.buffer.flush()


def _render(result: Found, form: str) -> str:
    article = result["article"]
    title = article["title"] or ""
    if form == "html":
        head = f'<!doctype html>\n<meta charset="utf-8">\n<title>{html.escape(title)}</title>\n'
        body = f"<h1>{html.escape(title)}</h1>\n{article['html']}"
        return f'{head}<article dir="{article["direction"]}">\n{body}\n</article>\n'
    if form == "markdown":
        return (f"# {heading(title)}\n\n" if title else "") + article["markdown"].rstrip("\n") + "\n"
    if form == "front matter":
        return with_front_matter(article)
    if form == "text":
        return (f"{title}\n\n" if title else "") + article["text"] + "\n"
    return orjson.dumps(result).decode() + "\n"


def _save(result: Found, form: str, folder: Path) -> Path:
    """The title's letters and digits name the file. A hash of its source keeps equal titles apart."""
    words = "-".join(re.findall(r"[^\W_]+", (result["article"]["title"] or "").lower()))[:50].strip("-") or "article"
    path = folder / f"{words}-{hashlib.blake2b(result['url'].encode(), digest_size=5).hexdigest()}.{_EXTENSIONS[form]}"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        path.write_text(as_text(_render(result, form)), "utf-8")
    except OSError as error:
        raise SetupError(f"{folder} cannot be written to: {error.strerror}.") from None
    return path
