"""What stands in for a link that its site does not give: a stored copy, the web archive's, or nothing."""

from dataclasses import dataclass
from enum import Enum, auto

from pagetext_common.urls import route_of
from pagetext_retriever.model.records import Claim, Record
from pagetext_retriever.model.results import Failed, Loss
from pagetext_retriever.policy.decision import MOST_RETRIES


class StandIn(Enum):
    NONE = auto()
    TARGETS_COPY = auto()
    ARCHIVE = auto()


@dataclass(frozen=True, slots=True)
class Stored:
    """What the stores hold of one page."""

    record: Record | None = None
    is_unseen: bool = False
    """A store could not be read, so there may be a copy that is not known."""


@dataclass(frozen=True, slots=True)
class DeadLink:
    failed: Failed
    claim: Claim
    visited: tuple[str, ...]
    own: Stored
    target: Stored
    """The page at which its redirects ended. Empty if there were none, or that is only a site's front page or list."""
    archive_is_private: bool


def stand_in_for(link: DeadLink) -> StandIn:
    failed, claim = link.failed, link.claim
    # A site that restarts refuses connections too. One with a copy has been through this before, or needs no other.
    has_copy = link.own.record and link.own.record.payload
    if not failed.loss or (failed.loss is Loss.REFUSED and claim.retries < MOST_RETRIES and not has_copy):
        return StandIn.NONE
    for stored, its_copy in ((link.own, StandIn.NONE), (link.target, StandIn.TARGETS_COPY)):
        if stored.record and stored.record.payload:
            if not (stored.record.archived_at and claim.refresh):
                return its_copy
        elif stored.is_unseen:
            return StandIn.NONE
    # An archive drops a route, and would give the app's front page.
    if any(map(route_of, link.visited)):
        return StandIn.NONE
    if failed.met_private_address and (claim.page_archived_at or not link.archive_is_private):
        return StandIn.NONE
    return StandIn.ARCHIVE
