"""Which of a page's copies is the current one, and which stay. Any retriever makes the same of the same copies."""

import secrets
from collections.abc import Iterable
from dataclasses import replace

from pagetext_common import entry
from pagetext_retriever.model.kinds import KINDS, PICTURE
from pagetext_retriever.model.records import Page, Record
from pagetext_retriever.policy.keeping import stands

MOST_REVISIONS = 8
# A copy that is extracted again comes after its visit's older one, but before any later visit's.
SAME_VISIT_STEP, _VISIT_STEP = 1e-5, 1e-2


def placed(new: Record, copies: Page, now: float) -> Record:
    """A visit's copy, as the latest of these. It may have been borrowed from another page, whose history it drops."""
    same = next((copy for copy in copies if copy.copy_id == new.copy_id), None)
    visit = same.visit if same else secrets.token_hex(4)
    return replace(
        new,
        visit=visit,
        origins=sorted({origin for copy in copies for origin in copy.origins}) or [visit],
        turn=max([now, *(copy.turn + _VISIT_STEP for copy in copies)]),
        is_set_aside=False,
        forced_at=0,
        shorter_text=None,
        unlike_texts=[],
        changes_often=False,
        has_snapshot=False,
        row="",
    )


def without_failure(copy: Record) -> Record:
    """What later visits found is forgotten. A web archive's copy keeps the failure that it stands in for."""
    if copy.archived_at or not (copy.last_error or copy.retry_at):
        return copy
    cleared = replace(copy, last_error=None, failed_at=0, failing_since=0, retry_at=0)
    return replace(cleared, shorter_text=None, unlike_texts=[], written_by="")


def current_first(records: Iterable[Record]) -> Page:
    """The others follow, newest first."""
    ordered = sorted(records, key=lambda record: (record.turn, record.row))
    if len(ordered) < 2:
        return ordered
    copies = [record for record in ordered if record.payload] or ordered
    current, *later = [copy for copy in copies if not copy.is_set_aside] or copies
    for copy in later:
        if set(current.origins) <= set(copy.origins) or (KINDS[copy.kind].is_article and stands(current, copy)):
            current = copy
    return [current, *(record for record in reversed(ordered) if record is not current)]


def merged(records: Page) -> Page:
    """The page that they make together. Of two equal copies, the one that is given first stays."""
    copies = [record for record in records if record.payload]
    if (
        copies and copies[0].kind == PICTURE.name
    ):  # The first stays, since a later one may be a notice against hotlinks.
        return [min(copies, key=lambda copy: copy.turn)]
    if not copies or not KINDS[copies[0].kind].is_article:
        return (copies or records)[:1]
    by_id: dict[str, Record] = {}
    for copy in sorted(copies, key=lambda copy: -copy.turn):
        by_id.setdefault(copy.copy_id, copy)
    latest = by_id.values()
    current, *others = current_first(copy for copy in latest if not any(_supersedes(each, copy) for each in latest))
    kept = [current]
    for copy in sorted(others, key=_worth, reverse=True):
        is_listed = any(each.revision == copy.revision for each in kept)
        has_room = len({each.revision for each in kept}) < MOST_REVISIONS
        if (copy.is_first and len(kept) <= MOST_REVISIONS) if is_listed else has_room:
            kept.append(copy)
    return [current, *sorted(kept[1:], key=lambda copy: -copy.turn)]


def _supersedes(new: Record, old: Record) -> bool:
    """Whether `new` is the same visit extracted again, with at least half of the words."""
    if new.visit != old.visit or new.turn <= old.turn:
        return False
    return entry.unpack(new.payload).metadata.word_count * 2 >= entry.unpack(old.payload).metadata.word_count


def _worth(copy: Record) -> tuple[int, float]:
    return (2, -copy.turn) if copy.is_first else (int(not copy.is_set_aside), copy.turn)
