import pytest

from pagetext_common.errors import Code, Failure
from pagetext_retriever.model.records import Claim, Record
from pagetext_retriever.model.results import Failed, Loss
from pagetext_retriever.policy.dead_links import DeadLink, StandIn, Stored, stand_in_for
from pagetext_retriever.policy.decision import Attempt, decide
from pagetext_retriever.settings import RetrieverSettings

URL, FAILURE = "https://a.example/lock", Failure(Code.UNREACHABLE, "")
NOTHING, UNSEEN, FAILED = Stored(), Stored(is_unseen=True), Stored(Record(last_error=FAILURE))
COPY, ARCHIVED = Stored(Record(payload=b"a")), Stored(Record(payload=b"a", archived_at="2019-03-04T05:06:07Z"))


def link(loss=Loss.GONE, own=NOTHING, target=NOTHING, private=False, private_archive=False, url=URL, **claim):
    return DeadLink(Failed(FAILURE, Record(), loss, private), Claim(url, **claim), (url,), own, target, private_archive)


CASES = {
    "gone": (link(), StandIn.ARCHIVE),
    "gone before too": (link(own=FAILED), StandIn.ARCHIVE),
    "another failure, after its retries": (link(None, retries=3), StandIn.NONE),
    "refused once": (link(Loss.REFUSED), StandIn.NONE),
    "refused, with a retry left": (link(Loss.REFUSED, FAILED, retries=2), StandIn.NONE),
    "refused to the last": (link(Loss.REFUSED, FAILED, retries=3), StandIn.ARCHIVE),
    "refused to the last, with a copy": (link(Loss.REFUSED, COPY, retries=3), StandIn.NONE),
    "refused, and its capture refreshed": (link(Loss.REFUSED, ARCHIVED, refresh=True), StandIn.ARCHIVE),
    "a copy, refreshed": (link(own=COPY, refresh=True), StandIn.NONE),
    "a capture": (link(own=ARCHIVED), StandIn.NONE),
    "a capture, refreshed": (link(own=ARCHIVED, refresh=True), StandIn.ARCHIVE),
    "its own copy and its target's": (link(own=COPY, target=COPY), StandIn.NONE),
    "its target's copy": (link(target=COPY), StandIn.TARGETS_COPY),
    "its target's copy, at a private address": (link(target=COPY, private=True), StandIn.TARGETS_COPY),
    "its target's capture": (link(target=ARCHIVED), StandIn.TARGETS_COPY),
    "its target's capture, refreshed": (link(target=ARCHIVED, refresh=True), StandIn.ARCHIVE),
    "a store that cannot be read": (link(own=UNSEEN, target=COPY), StandIn.NONE),
    "the same for its target": (link(target=UNSEEN), StandIn.NONE),
    "an app's route": (link(url=f"{URL}#/story"), StandIn.NONE),
    "private": (link(private=True), StandIn.NONE),
    "private, and refused to the last": (link(Loss.REFUSED, private=True, retries=3), StandIn.NONE),
    "private, as the archive is": (link(private=True, private_archive=True), StandIn.ARCHIVE),
    "a picture": (link(page_archived_at="2019"), StandIn.ARCHIVE),
    "a private picture": (link(private=True, private_archive=True, page_archived_at="2019"), StandIn.NONE),
}


@pytest.mark.parametrize(("dead", "expected"), CASES.values(), ids=CASES)
def test_what_stands_in_for_a_link(dead, expected):
    assert stand_in_for(dead) is expected


@pytest.mark.parametrize(
    ("loss", "archive", "old", "is_retried"),
    [
        (Loss.REFUSED, "https://archive.example", [], True),
        (Loss.REFUSED, "https://archive.example", [COPY.record], False),
        (Loss.REFUSED, "", [], False),
        (None, "https://archive.example", [], False),
    ],
)
def test_a_link_that_was_waited_for_is_retried_only_on_its_way_to_the_archive(loss, archive, old, is_retried):
    attempt = Attempt(Claim(URL), False, 1000, RetrieverSettings(web_archive=archive))
    assert bool(decide(old, Failed(FAILURE, Record(), loss), attempt).retry) is is_retried
