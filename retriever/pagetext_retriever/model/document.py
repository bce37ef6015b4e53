"""A fetched or supplied document."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, Self
from urllib.parse import unquote, urlsplit

from pagetext_common.spool import Spool

Rendering = Literal["never", "if_thin", "always"]

SNIFF_BYTES = 1024


@dataclass(frozen=True, slots=True)
class Document:
    url: str
    content_type: str
    body: bytes
    refresh: str | None = None
    """The Refresh header."""
    kind: str | None = None
    """A name in the table of kinds. Given by a source that knows it, or else by `admit`."""
    rendered: bool = False
    """Whether it is the page as a browser drew it."""
    spool: Spool | None = None
    """Holds the whole of a document that may have to wait. `body` is then only its start."""
    cut_short: bool = False
    """Whether its transfer stopped with nothing to show that it is whole."""
    referrer_policy: str = ""
    """The Referrer-Policy header."""
    via: Sequence[str] = ()
    """The addresses at which a platform gave it, in place of the page at `url`."""
    file_name: str = ""
    """What a platform calls it."""

    @classmethod
    def spooled(cls, url: str, content_type: str, spool: Spool, refresh: str | None = None) -> Self:
        return cls(url, content_type, spool.read(SNIFF_BYTES), refresh, spool=spool)

    @property
    def size(self) -> int:
        return len(self.spool or self.body)

    @property
    def name(self) -> str:
        """What a platform calls it, or else the end of its address."""
        return self.file_name or name_in(self.url)

    def loaded(self) -> Self:
        return self if self.spool is None else replace(self, body=self.spool.read(), spool=None)


@dataclass(frozen=True, slots=True)
class Redirect:
    location: str
    is_temporary: bool = field(default=False, compare=False)


def name_in(url: str) -> str:
    return unquote(urlsplit(url).path.rpartition("/")[2])


def media_type(content_type: str) -> str:
    return content_type.partition(";")[0].strip().lower()
