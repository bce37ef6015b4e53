"""What the read step of a job hands to the decide step."""

from dataclasses import dataclass
from enum import Enum, auto

from pagetext_common.errors import Failure
from pagetext_retriever.model.records import Record
from pagetext_retriever.model.snapshot import Snapshot


@dataclass(frozen=True, slots=True)
class NewCopy:
    """From the site, or from the record of the page that a redirect led to."""

    record: Record
    snapshot: Snapshot | None = None
    interruption: Failure | None = None
    """The failure of a later page, if another try might get past it."""
    target: "tuple[str, NewCopy] | None" = None
    """The page at which a redirect ended, with its key, if it may be stored under that too."""


@dataclass(frozen=True, slots=True)
class Reextracted:
    """From the snapshot. The record has no payload if that failed."""

    record: Record
    is_cut_short: bool = False
    """Whether it needs a later page that the snapshot lacks."""
    copy_id: str = ""
    """Of the copy whose snapshot it was."""


@dataclass(frozen=True, slots=True)
class Unchanged:
    """The site answered 304."""

    copy_id: str = ""
    """Of the copy whose validators were sent."""


class Loss(Enum):
    """How a failure shows that a link is dead."""

    GONE = auto()
    """An article that is `not_found`, or whose host has no such name or an expired certificate.

    Or an archived article's picture that its site does not give.
    """
    REFUSED = auto()
    """An article whose host refused the connection. It is dead only if that lasts."""


@dataclass(frozen=True, slots=True)
class Failed:
    failure: Failure
    record: Record
    """Has no payload. It names the hosts and addresses that were visited."""
    loss: Loss | None = None
    met_private_address: bool = False


Result = NewCopy | Reextracted | Unchanged | Failed
