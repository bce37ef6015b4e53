"""`pagetext get`: articles on standard output, or in files."""

import hashlib
import html
import sys
from collections.abc import Sequence
from pathlib import Path

import orjson
from tqdm import tqdm

from pagetext.commands.api import Api, connect
from pagetext.commands.files import replacing
from pagetext.commands.local_pictures import inline_pictures, with_inline_addresses
from pagetext.commands.pictures import download, write
from pagetext.commands.results import report, results
from pagetext.commands.revisions import revision_result
from pagetext.commands.terminal import as_line, as_text
from pagetext_common.errors import SetupError
from pagetext_common.file_names import shortened, words_of
from pagetext_common.front_matter import with_front_matter
from pagetext_common.markdown_text import heading
from pagetext_common.markup import with_addresses
from pagetext_frontend.model.schemas import Found, Result

_EXTENSIONS = {"markdown": "md", "front matter": "md", "text": "txt", "html": "html", "json": "json"}


async def get(
    inputs: Sequence[str | Path],
    form: str,
    output_dir: Path | None,
    server: str | None,
    url: str | None,
    front_matter: bool,
    pictures: str,
    revision: str | None,
) -> int:
    saves_pictures = pictures == "stored"
    if front_matter and form != "markdown":
        raise SetupError("--front-matter is for Markdown. Leave out --format.")
    if saves_pictures and not output_dir:
        raise SetupError("--pictures saves pictures beside their articles. Name a folder with --output-dir.")
    if saves_pictures and form == "text":
        raise SetupError("Plain text has no pictures. Leave out --pictures, or choose another --format.")
    if revision is not None and (len(inputs) != 1 or isinstance(inputs[0], Path)):
        raise SetupError("--revision names a copy of one page. Give that page's URL, and no other URL or file.")
    formats = ["html", "text", "markdown"] if form == "json" else [form]
    formats += ["html"] if saves_pictures and form == "markdown" else []  # Pictures are listed from the HTML.
    form = "front matter" if front_matter else form
    early: dict[int, tuple[Result, Path | None]] = {}
    written = failures = 0
    async with connect(server) as api:
        if revision is None:
            ready = results(api, inputs, formats, url, pictures=pictures)
        else:
            ready = revision_result(api, str(inputs[0]), revision, formats, pictures=pictures, has_server=bool(server))
        with tqdm(total=len(inputs), unit="page", leave=False, disable=None) as progress:
            async for index, result in ready:
                if saves_pictures and output_dir and result["status"] == "ok":
                    await _save_pictures(api, result, None if url else inputs[index], form, output_dir)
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


def _deliver(result: Result, saved: Path | None, form: str, output_dir: Path | None) -> bool:
    report(result)
    if result["status"] != "ok":
        if form == "json" and not output_dir:
            _print(orjson.dumps(result).decode() + "\n")
        return False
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
    words = shortened("-".join(words_of((result["article"]["title"] or "").lower())), 50).strip("-") or "article"
    path = folder / f"{words}-{_mark(result)}.{_EXTENSIONS[form]}"
    with replacing(path) as file:
        file.write(as_text(_render(result, form)).encode())
    return path


async def _save_pictures(api: Api, result: Found, source: str | Path | None, form: str, folder: Path) -> None:
    """Points the article at the files. Their paths are plain ASCII, so the links need no escaping in any viewer."""
    own_folder = folder / "pictures" / _mark(result)
    article, files = await download(api, result, source, own_folder, lead=form == "json")
    files |= {address: write(picture, own_folder) for address, picture in inline_pictures(article).items()}
    links = {url: file.relative_to(folder).as_posix() for url, file in files.items()}
    result["article"] = with_inline_addresses(with_addresses(article, links), links)


def _mark(result: Found) -> str:
    return hashlib.blake2b(result["url"].encode(), digest_size=5).hexdigest()
