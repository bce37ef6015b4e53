"""What is sent to a site, and what comes back."""

from dataclasses import dataclass, field
from urllib.parse import quote

from pagetext_common.async_spool import AsyncSpool
from pagetext_retriever.model.kinds import Kind

_ASCII = bytes(range(32, 127))


@dataclass(slots=True)
class Allowance:
    bytes_left: int
    kind: Kind | None = None
    """Whose limit it is."""


@dataclass(frozen=True, slots=True)
class Request:
    """A request for a feed or picture, or by a page's script. Its response may be of any type, up to the allowance."""

    method: str
    body: bytes
    allowance: Allowance


@dataclass(slots=True)
class Response:
    url: str
    status: int = 0
    headers: dict[str, str] = field(default_factory=dict)
    """Names in lower case, values as Latin-1."""
    lines: list[tuple[str, str]] = field(default_factory=list)
    """The same, with those that repeat."""
    is_public: bool = True
    """Whether it came from a public address."""
    lacked_contact: bool = False
    """Whether its request gave the site no way to reach the operator."""
    body: AsyncSpool = field(default_factory=AsyncSpool)
    seconds: float = 0
    cut_short: bool = False
    """Whether its body stops with nothing to show that it is whole."""

    @property
    def content_type(self) -> str:
        return self.headers.get("content-type", "")

    def listed(self, name: str) -> str:
        """A header that is a list, which may take several lines."""
        return ",".join(value for each, value in self.lines if each == name)

    def address_header(self, name: str) -> str | None:
        """A header that holds a URL, with its raw bytes percent-encoded."""
        return quote(self.headers[name], _ASCII, "latin-1") if name in self.headers else None

    @property
    def location(self) -> str | None:
        """Where it redirects to, if it does."""
        return self.address_header("location") if self.status in (301, 302, 303, 307, 308) else None

    @property
    def succeeded(self) -> bool:
        return 200 <= self.status < 300
