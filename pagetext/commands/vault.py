"""The folder of `get --output-dir`: which sources have a note there, and where a new one goes.

A note is named by its title's words and a mark of its source. Users keep these files, so a link's mark never changes.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path

from pagetext.commands.files import remove_abandoned
from pagetext.commands.inputs import Source
from pagetext.commands.lists.link import Link
from pagetext_common.file_names import shortened, words_of
from pagetext_frontend.books.repeats import link_key
from pagetext_frontend.model.schemas import Found
from pagetext_retriever.extract.front_matter import LONGEST, front_matter_of

PICTURES = "pictures"
# A copy or a sync conflict adds to the name's end, as in `a-0123456789 (1).md`.
_MARKED = re.compile(r"-([0-9a-f]{10})(?![^\W_])")


class Vault:
    def __init__(self, folder: Path, extension: str) -> None:
        self._folder, self._extension = folder, extension
        files = sorted(self._files(), key=lambda file: (len(file.parts), len(file.name), file))
        self._notes: dict[str, Path] = {}
        for marks_of in (_marks_in_name, _marks_in_front_matter):
            for file in files:
                self._notes |= {mark: file for mark in marks_of(file) if mark not in self._notes}

    def note_for(self, source: Source) -> Path | None:
        """The note that it has already, under whatever title and in whatever subfolder."""
        return self._find(source, _mark_of(source))

    def _find(self, source: Source, own_mark: str) -> Path | None:
        marks = [own_mark]
        marks += [_mark(link_key(source.url))] if isinstance(source, Link) and not source.refusal else []
        return next((self._notes[mark] for mark in marks if mark in self._notes), None)

    def place_for(self, source: Source, result: Found) -> tuple[Path, Path]:
        """The note's path, which may exist, and the folder for its pictures."""
        words = shortened("-".join(words_of((result["article"]["title"] or "").lower())), 50).strip("-") or "article"
        own_mark = _mark_of(source)
        mark = own_mark or _mark(result["article"]["revision"])
        note = self._find(source, own_mark) or self._folder / f"{words}-{mark}.{self._extension}"
        # Before 0.4 a file's mark was of its path, which another file may have had. The title tells them apart.
        by_path = _mark(result["url"])
        if isinstance(source, Path) and (old := self._notes.get(by_path)) and old.name.startswith(f"{words}-{by_path}"):
            note = old
        self._notes[mark] = note
        return note, self._folder / PICTURES / mark

    def _files(self) -> Iterator[Path]:
        """Hidden folders hold an editor's trash and history."""
        for folder, subfolders, names in os.walk(self._folder):
            remove_abandoned(folder, names)
            subfolders[:] = [name for name in subfolders if not name.startswith(".")]
            wanted = (name for name in names if name.endswith(f".{self._extension}") and not name.startswith("."))
            yield from filter(Path.is_file, (Path(folder, name) for name in wanted))


def _mark(source: str | bytes) -> str:
    return blake2b(source.encode(errors="replace") if isinstance(source, str) else source, digest_size=5).hexdigest()


def _mark_of(source: Source) -> str:
    """A file's is of its content, since two may have one name. Empty for a pipe, which can be read only once."""
    if isinstance(source, Link):
        return _mark(source.url + source.kept_html() if source.refusal else source.url)
    with suppress(OSError):
        if source.is_file():
            return _mark(source.read_bytes())
    return ""


def _marks_in_name(file: Path) -> list[str]:
    return _MARKED.findall(file.stem)[-1:]


def _marks_in_front_matter(file: Path) -> list[str]:
    """They find a note that was renamed. A person's own note about a link has no `auto_tags`, and is not taken."""
    with suppress(OSError), file.open(encoding="utf-8-sig", errors="replace") as opened:
        if (
            "auto_tags" in (start := opened.read(LONGEST + 100))
            and "auto_tags" in (front := front_matter_of(start)).fields
        ):
            return [_mark(link_key(url)) for url in front.texts("link", "url")]
    return []
