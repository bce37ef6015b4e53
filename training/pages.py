"""Labelled pages, and the sites that they come from."""

import json
import lzma
import re
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from w3lib.html import replace_entities

_OWN_ADDRESS = re.compile(r"<(?:link|meta)\b[^>]*(?:canonical|og:url)[^>]*>", re.IGNORECASE)
_SUFFIXES = {"co", "com", "org", "net", "ac", "gov", "edu", "or", "ne", "gv"}


@dataclass(frozen=True)
class Page:
    source: str
    id: str
    url: str
    html: str
    labels: dict[str, Any]

    @property
    def site(self) -> str:
        """One name for a publisher in every file, also where a saved page has lost its URL."""
        host = urlsplit(self.url).hostname or ""
        if host in ("example.org", "fakehost", ""):
            own = re.search(r"//([\w.-]+)", replace_entities(" ".join(_OWN_ADDRESS.findall(self.html))))
            host = own[1].lower() if own else re.sub(r"-\d+$|(?<=\.\w\w)(\w*)[-.].*", r"\1", self.id.split("::")[-1])
        names = host.split(".")[:-1] or [host]
        return names[-2] if len(names) > 1 and names[-1] in _SUFFIXES else names[-1]

    def fold(self, folds: int) -> int:
        return zlib.crc32(self.site.encode()) % folds


def read(path: Path) -> list[Page]:
    with (lzma.open if path.suffix == ".xz" else open)(path, "rt", encoding="utf-8-sig") as lines:
        rows = [json.loads(line) for line in lines if line.strip()]
    return [Page(path.name.split(".")[0], row["id"], row["url"], row["html"], row["labels"]) for row in rows]
