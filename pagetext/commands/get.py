"""`pagetext get`: articles on standard output, or as notes in a folder."""

import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import orjson
from tqdm import tqdm

from pagetext.commands.api import Api, connect
from pagetext.commands.files import replacing
from pagetext.commands.inputs import Source, distinct
from pagetext.commands.lists.link import Link
from pagetext.commands.local_pictures import inline_pictures, with_inline_addresses
from pagetext.commands.notes import EXTENSIONS, note_of
from pagetext.commands.pictures import download, write
from pagetext.commands.progress import Progress, progress_of
from pagetext.commands.results import Read, results
from pagetext.commands.revisions import revision_result
from pagetext.commands.terminal import as_line, as_text, warn
from pagetext.commands.vault import Vault
from pagetext_common.errors import SetupError
from pagetext_common.markup import with_addresses
from pagetext_frontend.model.schemas import Found

# What goes to standard error, and what to standard output.
_Told = tuple[list[str], str]


@dataclass(frozen=True)
class Options:
    format: str
    output_dir: Path | None
    overwrite: bool
    server: str | None
    url: str | None
    front_matter: bool
    pictures: str
    revision: str | None

    def check(self, sources: Sequence[Source]) -> None:
        if self.front_matter and self.format != "markdown":
            raise SetupError("--front-matter is for Markdown. Leave out --format.")
        if self.overwrite and not self.output_dir:
            raise SetupError("--overwrite replaces the notes in a folder. Name it with --output-dir.")
        if self.pictures == "stored" and not self.output_dir:
            raise SetupError("--pictures saves pictures beside their articles. Name a folder with --output-dir.")
        if self.pictures == "stored" and self.format == "text":
            raise SetupError("Plain text has no pictures. Leave out --pictures, or choose another --format.")
        if self.revision is not None and (len(sources) != 1 or isinstance(sources[0], Path)):
            raise SetupError("--revision names a copy of one page. Give that page's URL, and no other URL or file.")

    @property
    def formats(self) -> list[str]:
        """To ask for. Pictures are listed from the HTML."""
        if self.format == "json":
            return ["html", "text", "markdown"]
        return ["markdown", "html"] if (self.format, self.pictures) == ("markdown", "stored") else [self.format]


async def get(sources: Sequence[Source], options: Options) -> int:
    options.check(sources)
    # An export's tags and dates have no other place in Markdown.
    has_own_fields = any(isinstance(source, Link) and (source.tags or source.saved) for source in sources)
    form = (
        "front matter" if options.front_matter or (has_own_fields and options.format == "markdown") else options.format
    )
    vault = Vault(options.output_dir, EXTENSIONS[form]) if options.output_dir else None
    sources = distinct(sources) if vault else sources
    with progress_of(sources, "written" if vault else "read") as progress:
        output, wanted = _InOrder(), dict[int, Source]()
        for place, source in enumerate(sources):
            if vault and not options.overwrite and (note := vault.note_for(source)):
                output.put(place, _left(note, progress))
            else:
                wanted[place] = source
        if wanted:
            async with connect(options.server) as api:
                if options.revision is not None and isinstance(link := sources[0], Link):
                    chosen = link.url, options.revision, options.formats
                    ready = revision_result(api, *chosen, pictures=options.pictures, has_server=bool(options.server))
                else:
                    ready = results(api, wanted, options.formats, options.url, pictures=options.pictures)
                async for read in ready:
                    output.put(read.place, await _deliver(api, read, form, vault, options, progress))
    return 1 if progress.failures else 0


async def _deliver(api: Api, read: Read, form: str, vault: Vault | None, options: Options, progress: Progress) -> _Told:
    source, result = progress.sources[read.place], read.result
    if result["status"] != "ok":
        return progress.count(read), orjson.dumps(result).decode() + "\n" if form == "json" and not vault else ""
    if not vault:
        return progress.count(read), note_of(result, source, form, bool(read.why_from_export)) + "\n" * (form != "json")
    note, pictures = vault.place_for(source, result)
    if note.exists() and not options.overwrite:
        return _left(note, progress)
    if options.pictures == "stored":  # They come first, so a note that exists is finished.
        await _save_pictures(api, result, None if options.url else source, pictures, note, lead=form == "json")
    with replacing(note) as file:
        file.write(as_text(note_of(result, source, form, bool(read.why_from_export))).encode())
    return progress.count(read), as_line(str(note)) + "\n"


def _left(note: Path, progress: Progress) -> _Told:
    progress.skip()
    return [], as_line(str(note)) + "\n"


async def _save_pictures(
    api: Api, result: Found, source: Source | None, folder: Path, note: Path, *, lead: bool
) -> None:
    """Points the article at the files. Their paths are plain ASCII, so the links need no escaping in any viewer."""
    article, files = await download(api, result, source, folder, lead=lead)
    files |= {address: write(picture, folder) for address, picture in inline_pictures(article).items()}
    links = {url: os.path.relpath(file, note.parent) for url, file in files.items()}
    result["article"] = with_inline_addresses(with_addresses(article, links), links)


class _InOrder:
    """Prints what is told of each source once all before it have been told of."""

    def __init__(self) -> None:
        self._early: dict[int, _Told] = {}
        self._next = 0

    def put(self, place: int, told: _Told) -> None:
        self._early[place] = told
        while self._next in self._early:
            notices, text = self._early.pop(self._next)
            self._next += 1
            for notice in notices:
                warn(notice)
            with tqdm.external_write_mode():
                sys.stdout.buffer.write(as_text(text).encode())
                sys.stdout.buffer.flush()
