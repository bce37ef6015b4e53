"""Whether a new copy becomes the current one. A site that is broken, parked, sold or walled often still answers 200.

These are guesses, so they only choose: the copy that loses stays as a revision.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from pagetext_common import entry
from pagetext_common.article import Metadata
from pagetext_common.entry import Opened
from pagetext_common.errors import Code, Failure
from pagetext_common.urls import digest, host_of, is_front_page, key_of
from pagetext_retriever.model.records import Claim, Record
from pagetext_retriever.policy import likeness

_UNLIKE_TEXTS = 3


class Verdict(NamedTuple):
    old: Record
    new: Record
    """Each with what the next visit must know, if it is the current copy then."""
    objection: Failure | None = None


def judge(old: Record, new: Record, claim: Claim, now: float) -> Verdict:
    """Of a visit's copy, against the current one."""
    before, after = entry.unpack(old.payload), entry.unpack(new.payload)
    new = replace(new, forced_at=now if claim.force else old.forced_at, changes_often=old.changes_often)
    loss = _loss(before.metadata, after.metadata)
    if claim.force or not (reason := loss or _takeover(old, new)):
        return Verdict(old, new)
    # A client must not be able to cut everybody's copy by refreshing it often enough.
    if not (after.metadata.incomplete or after.metadata.paywalled or (loss and claim.refresh)):
        if after.text_checksum == old.shorter_text and after.metadata.title == before.metadata.title:
            return Verdict(old, replace(new, forced_at=now))
        old = replace(old, shorter_text=after.text_checksum)
        if after.metadata.url == before.metadata.url:
            sketch = likeness.sketch(after)
            if all(likeness.are_unlike(set(sketch), set(other)) for other in old.unlike_texts):
                old = replace(old, unlike_texts=[*old.unlike_texts, sketch])
            # The stored text is one of the three, except against a short one: a broken site has several error pages.
            if len(old.unlike_texts) + (not loss) >= _UNLIKE_TEXTS:
                return Verdict(old, replace(new, forced_at=now, changes_often=True))
    message = f"The page now {reason}, so the stored copy stays. An operator's refresh replaces it."
    return Verdict(old, new, Failure(Code.WORSE_COPY, message))


def stands(older: Record, newer: Record) -> bool:
    """Whether the newer copy is the current one, of two that were made with no knowledge of each other."""
    if newer.archived_at and not older.archived_at:
        return False
    if newer.forced_at > older.turn:
        return True
    return not (_loss(_about(older), _about(newer)) or _takeover(older, newer))


def best(entries: Sequence[bytes]) -> int:
    """The index of the one to serve, of different retrievers' copies. The site's own go before an archive's."""
    about = [entry.unpack(each).metadata for each in entries]
    own = [index for index, each in enumerate(about) if not each.archived_at] or list(range(len(about)))
    # Within one second, the longer copy counts as the later one.
    chosen, *later = sorted(own, key=lambda index: (about[index].fetched_at or "", about[index].word_count))
    for index in later:
        if stands(Record(payload=entries[chosen]), Record(payload=entries[index])):
            chosen = index
    return chosen


def is_doubtful(record: Record) -> bool:
    """Whether another retriever's copy may well be better."""
    about = _about(record)
    return bool(record.archived_at or ((about.paywalled or about.incomplete) and not record.forced_at))


def _about(record: Record) -> Metadata:
    return entry.unpack(record.payload).metadata


def _loss(old: Metadata, new: Metadata) -> str | None:
    if new.incomplete and new.page_count < old.page_count + (not old.incomplete):
        return "is cut short or lacks later pages"
    if new.paywalled and not old.paywalled:
        return "shows a paywall"
    if new.word_count * 2 < old.word_count:
        return f"has {new.word_count:,} words, where it had {old.word_count:,}"
    if is_front_page(new.url) and not is_front_page(old.url) and new.title != old.title:
        return "leads to a site's front page"
    return None


def _takeover(old: Record, new: Record) -> str | None:
    before, after = entry.unpack(old.payload), entry.unpack(new.payload)
    is_same_site = likeness.name_the_same_site(before.metadata, after.metadata)
    if before.metadata.url == after.metadata.url:
        may_change = is_same_site or old.changes_often
    else:
        is_same_host = host_of(before.metadata.url) == host_of(after.metadata.url)
        may_change = _is_moving_link(old, new, before) and (is_same_site or is_same_host)
    if may_change or likeness.share_a_title(before.metadata, after.metadata):
        return None
    return "is another page" if likeness.are_unlike(likeness.phrases(before), likeness.phrases(after)) else None


def _is_moving_link(old: Record, new: Record, before: Opened) -> bool:
    """Whether it is a link such as /latest: a temporary redirect from the start, which now points elsewhere."""
    was_temporary = new.is_temporary if old.is_temporary is None else old.is_temporary
    return bool(was_temporary) and digest(key_of(before.metadata.url)) not in new.addresses
