"""What a retriever keeps about a page. Data dirs hold these fields: add one with a default, but change none."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from pagetext_common.errors import Failure
from pagetext_common.urls import digest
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
    force: bool = False
    """Whether the refresh is an operator's."""
    referrer_policy: str = ""
    page_archived_at: str = ""
    """These two are for a picture, and come from its page."""
    is_for_pictures: bool = False
    """It is the page's second claim, which promises to hand off its pictures."""

    @property
    def name(self) -> str:
        """Its row's key is a digest of this."""
        return f"pictures of {self.url}" if self.is_for_pictures else self.url


@dataclass(frozen=True, slots=True)
class Showing:
    """A page that a picture was handed off for."""

    addresses: Sequence[str]
    """Digests of its URLs. A purge of any is a purge of the page."""
    purges: Sequence[str]
    """The tokens of those purges that were known at the hand-off."""
    is_gone: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Record:
    """One copy of a page. The current one also says how the latest visit went, and a failure may stand alone."""

    payload: bytes = b""
    """The copy: an article's entry, or another kind's envelope."""
    kind: str = "html"
    version: str = ""
    """Of the extraction code that made the payload or the failure."""
    hosts: Sequence[str] = field(default_factory=list)
    addresses: Sequence[str] = field(default_factory=list)
    """Digests of the URLs that were visited for it. A purge of any of these, or of a host, removes the record."""
    shown_by: Sequence[Showing] = field(default_factory=list)
    """For a picture that more is known of than its first page. A purge of these addresses must cover all to take it."""
    referrer_policy: str = ""
    page_archived_at: str = ""
    """A picture's failure keeps these from its claim, for when its signed address tries again."""
    is_private: bool = False
    """Whether every page of it came from a non-public address. Only then may its pictures come from one."""
    archived_at: str | None = None
    """When a web archive captured the copy, if it came from one."""
    validators: Validators = field(default_factory=Validators)
    checked_at: float = 0
    """When the site last sent or confirmed the copy."""
    revision: str = ""
    """A digest of an article's title and body, or of a picture. A feed has none."""
    visit: str = ""
    """Names the visit that it came from. A copy that is extracted again keeps it."""
    origins: Sequence[str] = field(default_factory=list)
    """The `visit` of each first copy that was known when this one was judged. Two servers can each make a first."""
    turn: float = 0
    """Orders a page's copies: the time of the decision, but always after every copy that was known by then."""
    is_set_aside: bool = False
    is_temporary: bool | None = None
    """Whether a temporary redirect led to it. Releases before 0.4 did not note that."""
    purges: Sequence[str] = field(default_factory=list)
    """The tokens of the purges of its hosts and addresses that were known when its visit began."""
    accepted_at: float = 0
    """Only for a copy from before 0.4, whose purges were dated: one from before this time does not cover it."""
    forced_at: float = 0
    """The last time that the rule against worse copies was overruled."""
    last_error: Failure | None = None
    failed_at: float = 0
    failing_since: float = 0
    """The first failure since the site last sent or confirmed the copy."""
    retry_at: float = 0
    """When the retriever tries again by itself or, if it has given up, when an ask may start over."""
    shorter_text: int | None = None
    """The checksum of the text that the latest visit found, if that was rejected as a worse copy."""
    unlike_texts: Sequence[Sequence[int]] = field(default_factory=list)
    """Sketches of the whole texts, each unlike the others, that were set aside while this copy was current."""
    changes_often: bool = False
    """Whether its own address has given three unlike texts."""
    tag_ids: Sequence[str] = field(default_factory=list)
    tagged_by: str = ""
    """The version of the code and words that chose those ids."""
    written_by: str = ""
    """A digest of the vocabulary that named them in the entry, and of the entry's fields."""
    has_snapshot: bool = False
    """Set by the store. In a write, whether the snapshot of `row` stays with it."""
    row: str = ""
    """Set by the store: the key of the row that it was read from."""

    @property
    def copy_id(self) -> str:
        """Names its row and its object. Only the same text, read the same way, can take its place there."""
        return digest(" ".join([self.revision, *self.addresses, *self.purges]))[:12] if self.revision else ""

    @property
    def all_addresses(self) -> set[str]:
        """What a purge can find it by."""
        return {*self.addresses, *(address for each in self.shown_by for address in each.addresses)}

    @property
    def is_first(self) -> bool:
        return self.visit in self.origins

    @property
    def is_lasting(self) -> bool:
        """Whether it belongs in the object store. Failures and feeds do not."""
        return bool(self.payload) and not KINDS[self.kind].is_polled


Page = Sequence[Record]
"""All that is stored under one key, the current copy first."""
