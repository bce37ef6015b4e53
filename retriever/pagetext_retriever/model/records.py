"""What a retriever keeps about a page. Data dirs hold these fields: add one with a default, but change none."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from pagetext_common.errors import Failure
from pagetext_retriever.model.kinds import KINDS
from pagetext_retriever.model.validators import Validators


@dataclass(frozen=True, slots=True)
class Claim:
    """The promise to read a link that was answered `pending`, or that is to be tried again."""

    url: str
    refresh: bool = False
    retries: int = 0
    not_before: float = 0
    client: str = ""
    """Whose share of the queue it uses."""
    pages: tuple[str, ...] = ()
    """For a picture, the keys of the page that it is fetched for."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Record:
    """One page's stored copy, the failure of its latest visit, or both."""

    payload: bytes = b""
    """The copy: an article's entry, or another kind's envelope."""
    kind: str = "html"
    version: str = ""
    """Of the extraction code that made the payload or the failure."""
    hosts: Sequence[str] = ()
    addresses: Sequence[str] = ()
    """Digests of the URLs that were visited for it. A purge of any of these, or of a host, removes the record."""
    is_private: bool = False
    """Whether every page of it came from a non-public address. Only then may its pictures come from one."""
    archived_at: str | None = None
    """When a web archive captured the copy, if it came from one."""
    validators: Validators = field(default_factory=Validators)
    checked_at: float = 0
    """When the site last sent or confirmed the copy."""
    accepted_at: float = 0
    """When a job made this copy the record's. A purge from before that does not cover it."""
    forced_at: float = 0
    """The last time that a refresh, or two visits that agreed, overruled the rule against worse copies."""
    last_error: Failure | None = None
    failed_at: float = 0
    failing_since: float = 0
    """The first failure since the site last sent or confirmed the copy."""
    retry_at: float = 0
    """When the retriever tries again by itself or, if it has given up, when an ask may start over."""
    shorter_text: int | None = None
    """The checksum of the text that the latest visit found, if that was rejected as a worse copy."""
    tag_ids: Sequence[str] = field(default_factory=list)
    tagged_by: str = ""
    """The version of the code and words that chose those ids."""
    written_by: str = ""
    """A digest of the vocabulary that named them in the entry, and of the entry's fields."""
    has_snapshot: bool = False
    """Set by the store. In a write, whether the stored snapshot stays."""
    revision: int = field(default=0, compare=False)
    """Set by the store, and different after each write. 0 stands for no row."""

    @property
    def is_lasting(self) -> bool:
        """Whether it belongs in the object store. Failures and feeds do not."""
        return bool(self.payload) and not KINDS[self.kind].is_polled
