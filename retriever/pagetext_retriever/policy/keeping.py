"""Whether a new copy is worse than the stored one. A site that is broken, parked or walled often still answers 200."""

from collections.abc import Sequence

from pagetext_common.article import Metadata
from pagetext_common.entry import Opened
from pagetext_common.errors import Code, Failure
from pagetext_common.urls import is_front_page


def objection(old: Opened, new: Opened, rejected_text: int | None) -> Failure | None:
    """Why `new` must not replace `old`. `rejected_text` is the checksum of the last visit's rejected text."""
    reason = _loss(old.metadata, new.metadata)
    is_whole = not (new.metadata.incomplete or new.metadata.paywalled)
    confirmed = is_whole and new.text_checksum == rejected_text and new.metadata.title == old.metadata.title
    if reason is None or confirmed:
        return None
    return Failure(Code.WORSE_COPY, f"The page now {reason}, so the stored copy stays. Ask with refresh to replace it.")


def best(copies: Sequence[Opened]) -> int:
    """The index of the one to serve, of copies that different retrievers hold."""
    chosen, *later = sorted(range(len(copies)), key=lambda index: copies[index].metadata.fetched_at or "")
    for index in later:
        old, new = copies[chosen], copies[index]
        if old.metadata.archived_at or not (new.metadata.archived_at or objection(old, new, None)):
            chosen = index
    return chosen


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
