from dataclasses import replace
from itertools import pairwise

import orjson
import pytest

from pagetext_common.errors import Code, Failure
from pagetext_retriever.model.delivery import Delivery
from pagetext_retriever.model.records import Claim, Record
from pagetext_retriever.policy.callbacks import made_due, next_try
from pagetext_retriever.policy.decision import Decision

WAITING = Delivery(webhook_id="id", page="https://a.example/", spelling="a.example", receiver="", secret="")
COPY, FAILURE = Record(payload=b"entry"), Failure(Code.TIMEOUT, "Slow.")


@pytest.mark.parametrize(
    ("decision", "refresh", "told"),
    [
        (Decision("ok", [COPY]), True, ["article.ready"]),
        (Decision("timeout", [COPY], failure=FAILURE), False, ["article.ready"]),
        (Decision("timeout", [COPY], failure=FAILURE), True, ["article.failed"]),
        (Decision("timeout", [Record()], failure=FAILURE), False, ["article.failed"]),
        (Decision("internal", failure=FAILURE), False, ["article.failed"]),
        (Decision("ok", [COPY], retry=Claim(WAITING.page)), False, []),
        (Decision("worse_copy", [COPY], COPY, failure=FAILURE), True, ["article.ready"]),
        (Decision(None, [COPY]), False, []),
    ],
)
def test_a_callback_says_what_an_ask_would_have_got(decision, refresh, told):
    events = [orjson.loads(due.body) for due in made_due([WAITING], decision, refresh, 86400)]
    assert [(event["type"], event["timestamp"]) for event in events] == [(t, "1970-01-02T00:00:00Z") for t in told]


def test_pauses_double_up_to_an_hour_and_the_last_try_is_after_a_day():
    times = [0]
    while due := next_try(replace(WAITING, failed_tries=len(times) - 1), times[-1], 30):
        times.append(due)
    assert [b - a for a, b in pairwise(times[:10])] == [30, 60, 120, 240, 480, 960, 1920, 3600, 3600]
    assert times[-1] == 86400
