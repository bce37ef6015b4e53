from dataclasses import replace

import pytest

from pagetext_common import entry, envelope
from pagetext_common.article import Article, Metadata
from pagetext_common.errors import Code, Failure
from pagetext_retriever.model.records import Claim, Record
from pagetext_retriever.model.results import Failed, NewCopy, Reextracted, Unchanged
from pagetext_retriever.model.validators import Validators
from pagetext_retriever.policy.decision import Attempt, decide
from pagetext_retriever.policy.freshness import has_usable_copy
from pagetext_retriever.policy.revisions import merged
from pagetext_retriever.settings import RetrieverSettings

URL, NOW, DAY = "https://a.example/lock", 1_000_000, 86_400
SETTINGS = RetrieverSettings(retry_seconds=30, failure_seconds=600, fresh_seconds=DAY)
GONE, DOWN = Failure(Code.NOT_FOUND, ""), Failure(Code.TIMEOUT, "", retry_after=30)
BUSY = Failure(Code.HTTP_ERROR, "", 429, retry_after=900)


def copy(words, fetched_at=None, checked_at=NOW - 5, **fields):
    """A first copy, which knows of no other."""
    text, visit = str(words), f"{words} {checked_at}"
    article = Article(Metadata(url=URL, title="Lock", word_count=words, fetched_at=fetched_at), text, text, "")
    payload, about = entry.pack(URL, article, []), {"visit": visit, "origins": [visit], "turn": checked_at}
    return Record(payload=payload, revision=article.metadata.revision, checked_at=checked_at, **about | fields)


def words(record):
    return entry.unpack(record.payload).metadata.word_count if record and record.payload else None


def failed(failure):
    return Failed(failure, Record())


def decided(old, result, *, promised=False, store_failed=False, **claim):
    if old and isinstance(result, Reextracted | Unchanged):
        result = replace(result, copy_id=old.copy_id)
    return decide([old] if old else [], result, Attempt(Claim(URL, **claim), promised, NOW, SETTINGS, store_failed))


GOOD, SHORT = copy(1000), copy(100)
REJECTED_ONCE = replace(GOOD, shorter_text=entry.unpack(SHORT.payload).text_checksum)
CUT = NewCopy(copy(900), interruption=DOWN)
PROMISED, REFRESH, FAULT = {"promised": True}, {"refresh": True}, {"store_failed": True}
FORCE = {"refresh": True, "force": True}

# The old record, the result and the attempt; then the outcome, the words of the copy kept, and the retry's wait.
CASES = {
    "a first copy": (None, NewCopy(GOOD), {}, "ok", 1000, None),
    "a copy after a failure": (Record(last_error=GONE), NewCopy(SHORT), {}, "ok", 100, None),
    "a changed page": (GOOD, NewCopy(copy(600)), {}, "ok", 600, None),
    "a worse copy": (GOOD, NewCopy(SHORT), {}, "worse_copy", 1000, None),
    "a worse copy, promised": (GOOD, NewCopy(SHORT), PROMISED, "worse_copy", 1000, None),
    "a worse copy, twice": (REJECTED_ONCE, NewCopy(SHORT), {}, "ok", 100, None),
    "a worse copy, on a refresh": (GOOD, NewCopy(SHORT), REFRESH, "worse_copy", 1000, None),
    "a worse copy, twice, on a refresh": (REJECTED_ONCE, NewCopy(SHORT), REFRESH, "worse_copy", 1000, None),
    "a worse copy, on an operator's refresh": (GOOD, NewCopy(SHORT), FORCE, "ok", 100, None),
    "a worse copy that was cut": (GOOD, NewCopy(SHORT, interruption=DOWN), PROMISED, "worse_copy", 1000, 30),
    "a missing page": (None, failed(GONE), PROMISED, "not_found", None, None),
    "a removed page": (GOOD, failed(GONE), REFRESH, "not_found", 1000, None),
    "an outage, with no promise": (None, failed(DOWN), {}, "timeout", None, None),
    "an outage": (None, failed(DOWN), PROMISED, "timeout", None, 30),
    "an outage, at the second retry": (GOOD, failed(DOWN), PROMISED | {"retries": 2}, "timeout", 1000, 120),
    "an outage, at the last retry": (None, failed(DOWN), PROMISED | {"retries": 3}, "timeout", None, None),
    "a Retry-After": (None, failed(BUSY), PROMISED, "http_error", None, 900),
    "a later page that fails": (None, CUT, {}, "ok", 900, 30),
    "a later page, after giving up": (replace(GOOD, retry_at=5), CUT, {}, "ok", 900, None),
    "a 304": (GOOD, Unchanged(), {}, "unchanged", 1000, None),
    "a 304 for an evicted copy": (None, Unchanged(), {}, None, None, None),
    "a snapshot": (GOOD, Reextracted(SHORT), {}, "extracted_again", 100, None),
    "a snapshot that fails": (GOOD, Reextracted(Record()), {}, "extracted_again", 1000, None),
    "a snapshot of a stale page": (copy(5, checked_at=NOW - DAY), Reextracted(SHORT), {}, None, 100, None),
    "a snapshot that lacks a page": (GOOD, Reextracted(SHORT, is_cut_short=True), {}, None, 100, None),
    "a snapshot, promised": (GOOD, Reextracted(SHORT), PROMISED, None, 100, None),
    "a snapshot of a purged page": (None, Reextracted(GOOD), {}, None, None, None),
    "a copy after a read fault": (None, NewCopy(SHORT), FAULT, "ok", 100, None),
    "a missing page after a read fault": (None, failed(GONE), FAULT | PROMISED, "unavailable", None, 30),
    "a 304 after a read fault": (None, Unchanged(), FAULT, "unavailable", None, None),
}


@pytest.mark.parametrize(("old", "result", "attempt", "outcome", "kept", "wait"), CASES.values(), ids=CASES)
def test_the_decision(old, result, attempt, outcome, kept, wait):
    decision = decided(old, result, **attempt)
    assert (decision.outcome, words(decision.record)) == (outcome, kept)
    assert (decision.retry and decision.retry.not_before - NOW) == wait


def test_a_failure_after_a_read_fault_writes_nothing():
    assert decided(None, failed(GONE), store_failed=True).record is None


def test_a_304_renews_the_copy_and_clears_its_failure():
    old = replace(GOOD, last_error=DOWN, failed_at=3, failing_since=2, retry_at=9, shorter_text=1)
    assert decided(old, Unchanged()).record == replace(GOOD, checked_at=NOW)


def test_a_retry_keeps_its_client_and_is_a_refresh_only_if_the_refresh_failed():
    retries = [decided(GOOD, result, promised=True, refresh=True, client="a").retry for result in (failed(DOWN), CUT)]
    assert retries == [Claim(URL, refresh, 1, NOW + 30, "a") for refresh in (True, False)]


def test_a_snapshot_changes_the_version_and_not_the_time_of_the_fetch():
    old = copy(1000, "then", version="1", validators=Validators("request", "etag"))
    again, broken = (
        decided(old, Reextracted(new)).record for new in (copy(5, "now", version="2"), Record(version="2"))
    )
    assert (entry.unpack(again.payload).metadata.fetched_at, again.validators) == ("then", old.validators)
    assert (again.version, broken.version, broken.validators) == ("2", "2", Validators())


def test_a_feed_stands_in_for_a_day_from_its_first_failure():
    feed = Record(payload=envelope.pack(URL, b"{}", []), kind="feed", checked_at=NOW - 9 * DAY)
    first = decided(feed, failed(DOWN)).record
    later = decided(replace(first, failing_since=NOW - DAY - 1), failed(DOWN)).record
    assert (has_usable_copy(first), has_usable_copy(later), first.last_error.retry_after) == (True, False, 300)
    assert has_usable_copy(replace(later, kind="html"))


@pytest.mark.parametrize("result", [Unchanged("another"), Reextracted(SHORT, copy_id="another")])
def test_a_304_or_a_snapshot_of_another_copy_changes_nothing(result):
    decision = decide([GOOD], result, Attempt(Claim(URL), False, NOW, SETTINGS))
    assert (decision.outcome, decision.page) == (None, ())


@pytest.mark.parametrize(("new", "kept"), [(1000, [1000]), (500, [500]), (499, [499, 1000])])
def test_a_snapshot_takes_the_place_of_its_older_copy_unless_it_loses_half_of_the_words(new, kept):
    page = decided(replace(GOOD, has_snapshot=True), Reextracted(copy(new))).page
    assert (list(map(words, page)), [each.has_snapshot for each in page]) == (kept, [True, False][: len(kept)])


def visited(sizes):
    page = []
    for number, size in enumerate(sizes):
        # The clock runs backwards, and must not matter.
        page = decide(page, NewCopy(copy(size)), Attempt(Claim(URL), False, NOW - number, SETTINGS)).page
    return page


@pytest.mark.parametrize(
    ("visits", "kept"),
    [
        ([900, 900], [900]),
        ([900, 901, 900], [900, 901]),
        ([900, 10], [900, 10]),
        (range(900, 912), [*range(911, 904, -1), 900]),
        ([900, 901, 10, *range(902, 908)], [*range(907, 899, -1)]),
        ([900, 901, 900, *range(902, 912)], [*range(911, 904, -1), 900]),
    ],
)
def test_eight_revisions_stay_with_the_first_and_one_that_was_set_aside_goes_first(visits, kept):
    page = visited(visits)
    assert list(map(words, page)) == kept
    assert merged(page[::-1]) == page


@pytest.mark.parametrize(
    ("later", "current"),
    [
        (copy(900, checked_at=NOW), 900),
        (copy(100, checked_at=NOW), 1000),
        (copy(100, checked_at=NOW, forced_at=NOW), 100),
        (copy(100, checked_at=NOW, forced_at=NOW - DAY), 1000),
        (copy(2000, checked_at=NOW, archived_at="2019-03-04T05:06:07Z"), 1000),
    ],
)
def test_of_two_servers_first_copies_both_stay_and_the_later_is_current_unless_it_is_worse(later, current):
    page = merged([GOOD, later])
    assert (words(page[0]), len(page), merged([later, GOOD])) == (current, 2, page)


def test_the_first_copy_of_a_picture_stays_in_the_store_and_in_the_object_store():
    first = Record(kind="picture", payload=envelope.pack(URL, b"photo", []), revision="1", turn=NOW - DAY)
    later = replace(first, payload=envelope.pack(URL, b"no hotlinks", []), revision="2", turn=NOW)
    assert decided(first, NewCopy(later)).page == merged([later, first]) == [first]


def test_a_web_archives_copy_never_replaces_the_sites_own():
    archived = copy(2000, checked_at=NOW, archived_at="2019-03-04T05:06:07Z", last_error=GONE)
    kept = decided(GOOD, NewCopy(archived)).record
    assert (words(kept), kept.archived_at, kept.last_error) == (1000, None, GONE)
