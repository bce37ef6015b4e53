"""What `pagetext get` is asked to read: URLs, local files, and lists of URLs."""

import os
import re
import sys
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import quote, urlsplit
from urllib.request import url2pathname

from pagetext_common.errors import SetupError
from pagetext_common.files import decode, read_bytes

ASSUMED_SITE = "http://localhost/"
_LOOKS_LIKE_A_FILE = re.compile(
    r"[./~].*|[^/]*\.(?:x?html?|pdf|txt|md|docx|pptx|xlsx|ods|[ct]sv|json|xml|epub|eml|mht(?:ml)?)|[^.:/]+/.*",
    re.IGNORECASE,
)
# The page's links.js has the same rules for a link that stands alone on its line.
_INVISIBLE = re.compile("[\ufeff\u200b\u200e\u200f\u202a-\u202e]")
_FULL_WIDTH = re.compile("ｈｔｔｐｓ?：／／[！-～]+|https?：(?:／／|//)", re.IGNORECASE)
_LIST_MARKER = re.compile(r"^(?:[-*+•]|\d+[.)])\s+(?:\[[ x]\]\s+)?", re.IGNORECASE)
_WRAPPED = re.compile(r'^(?:<([^<>]+)>|"([^"]+)"|\[[^\[\]]*\]\((\S+)\))$')
_HAS_LINK = re.compile(r"://|\w\.\w+/")
_AMPERSAND = re.compile(r"&(?:amp|#0*38|#x0*26);", re.IGNORECASE)
_SECOND_LINK = re.compile(r"[\s,;|\uff0c\uff1b、]\W?(?:https?://|www\.|[\w-]+\.[a-z.]{2,}/)|\t", re.IGNORECASE)
_NOTE_AFTER_LINK = re.compile(
    r"\S*(?:[,;:/]|\.(?:x?html?|php|pdf|txt))\s|\S+\s+[-\u2013—|#]\s|\S*\?\S*\s+[(\[]|(?:\w+://)?[^/\s]+\s",
    re.IGNORECASE,
)
_SPACED_FILE = re.compile(r"\S*[^/\s]/\S*[^/\s] [^/]*\.(?:x?html?|pdf|txt)", re.IGNORECASE)


def gather(arguments: Sequence[str], lists: Sequence[str]) -> list[str | Path]:
    if not arguments and not lists and sys.stdin.isatty():
        raise SetupError("Name a URL or a file, or give a list of URLs with --input or on standard input.")
    inputs: list[str | Path] = []
    for argument in arguments or ([] if lists else ["-"]):
        inputs += _listed("-") if argument == "-" else [url_or_file(argument)]
    inputs += (url for name in lists for url in _listed(name))
    if not inputs:
        raise SetupError("The list holds no URL.")
    return inputs


def url_or_file(argument: str) -> str | Path:
    if argument.lower().startswith("file://"):
        return Path(url2pathname(urlsplit(argument).path))
    is_file = "://" not in argument and (os.path.exists(argument) or _LOOKS_LIKE_A_FILE.fullmatch(argument))  # noqa: PTH110 (Path raises on a long name)
    return Path(argument) if is_file and not argument.startswith("localhost/") else argument


def address_of(path: Path, url: str | None) -> str:
    """The URL that is assumed for a local file."""
    return url or ASSUMED_SITE + quote(bytes(path).rpartition(b"/")[2])


def check_url_option(inputs: Sequence[str | Path], url: str | None) -> None:
    if url is not None and (len(inputs) != 1 or not isinstance(inputs[0], Path)):
        raise SetupError("--url gives the address of one saved file. Name that file, and nothing else.")


def _listed(name: str) -> Iterator[str]:
    content, place = (sys.stdin.buffer.read(), "standard input") if name == "-" else (read_bytes(Path(name)), name)
    for number, line in enumerate(decode(content, place).splitlines(), 1):
        tidy = _FULL_WIDTH.sub(lambda wide: unicodedata.normalize("NFKC", wide[0]), _INVISIBLE.sub("", line)).strip()
        if tidy and not tidy.startswith("#"):
            url = _AMPERSAND.sub("&", _WRAPPED.sub(r"\1\2\3", _LIST_MARKER.sub("", tidy)))
            has_note = _NOTE_AFTER_LINK.match(url) and not _SPACED_FILE.fullmatch(url)
            # A line with no link at all goes on, and fails as invalid_url in its place among the results.
            if _HAS_LINK.search(url) and (has_note or _SECOND_LINK.search(url)):
                hint = "Put one URL on each line, with a space written as %20 and a comma as %2C."
                raise SetupError(f"{place}: line {number} holds more than a URL. {hint}")
            yield url
