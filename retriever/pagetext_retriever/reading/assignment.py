"""What a job asks of its read step."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field

from pagetext_retriever.model.results import NewCopy
from pagetext_retriever.model.validators import Validators
from pagetext_retriever.scheduling.gates import Ticket


@dataclass(frozen=True, slots=True)
class Assignment:
    key: str
    ticket: Ticket
    visited: list[str] = field(default_factory=list)
    """Grows by each address as it is reached, so that a purge can tell which jobs it covers."""
    kinds: list[str] = field(default_factory=list)
    """Of the documents that went to an extractor. A failure is outdated when the first one's reader changes."""
    pages: Sequence[str] = ()
    """The page that a picture is fetched for. Its record names them, so that their purge takes it."""
    referrer_policy: str = ""
    """For a picture: what its page says of sending `Referer`."""
    archived_at: str = ""
    """For a picture of an article that is from a web archive: when that was captured."""
    validators: Validators = field(default_factory=Validators)
    previous: bytes = b""
    """The stored envelope, for a reader that carries something over from it."""
    find_stored: Callable[[str], Awaitable[NewCopy | None]] | None = None
    """Is given each address that a redirect leads to. A copy from it ends the visit."""
