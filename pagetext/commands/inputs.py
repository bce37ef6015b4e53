"""What `get` and `book` are asked to read: links, local files, and lists of links."""

import os
import re
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote, urlsplit
from urllib.request import url2pathname

from pagetext.commands.lists.link import Link
from pagetext.commands.lists.reading import read_list
from pagetext_common.errors import SetupError
from pagetext_common.urls import ASSUMED_SITE
from pagetext_frontend.books.repeats import link_key

Source = Link | Path

_LOOKS_LIKE_A_FILE = re.compile(
    r"[./~].*|[^/]*\.(?:x?html?|pdf|txt|md|docx|pptx|xlsx|ods|[ct]sv|json|xml|epub|eml|mht(?:ml)?)|[^.:/]+/.*",
    re.IGNORECASE,
)


def gather(arguments: Sequence[str], lists: Sequence[str]) -> list[Source]:
    if not arguments and not lists and sys.stdin.isatty():
        raise SetupError("Name a URL or a file, or give a list of URLs with --input or on standard input.")
    sources: list[Source] = []
    for argument in arguments or ([] if lists else ["-"]):
        if argument == "-":
            sources += read_list("-")
        else:
            sources.append(Link(named) if isinstance(named := url_or_file(argument), str) else named)
    sources += (link for name in lists for link in read_list(name))
    if not sources:
        raise SetupError("The list holds no URL.")
    return sources


def distinct(sources: Sequence[Source]) -> list[Source]:
    """A link that is given twice, in any spelling, keeps its first place and all that either row says of it."""
    firsts: dict[object, Source] = {}
    for place, source in enumerate(sources):
        if isinstance(source, Path):
            key: object = Path(os.path.realpath(source))
        else:  # Entries with no web link may all have the same `url`.
            key = place if source.refusal else link_key(source.url)
        first = firsts.setdefault(key, source)
        if first is not source and isinstance(first, Link) and isinstance(source, Link):
            with_text = first if first.kept_html() or not source.kept_html() else source
            saved = min(filter(None, (first.saved, source.saved)), default=None)
            firsts[key] = replace(with_text, url=first.url, tags=first.tags + source.tags, saved=saved)
    return list(firsts.values())


def url_or_file(argument: str) -> str | Path:
    if argument.lower().startswith("file://"):
        return Path(url2pathname(urlsplit(argument).path))
    is_file = "://" not in argument and (os.path.exists(argument) or _LOOKS_LIKE_A_FILE.fullmatch(argument))  # noqa: PTH110 (Path raises on a long name)
    return Path(argument) if is_file and not argument.startswith("localhost/") else argument


def address_of(path: Path, url: str | None) -> str:
    """The URL that is assumed for a local file."""
    return url or ASSUMED_SITE + quote(bytes(path).rpartition(b"/")[2])


def check_url_option(inputs: Sequence[object], url: str | None) -> None:
    if url is not None and (len(inputs) != 1 or not isinstance(inputs[0], Path)):
        raise SetupError("--url gives the address of one saved file. Name that file, and nothing else.")
