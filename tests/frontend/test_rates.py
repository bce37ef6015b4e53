from contextvars import copy_context

import pytest
from falcon.testing import create_asgi_req

from pagetext_frontend.access.authentication import Authenticator
from pagetext_frontend.access.clients import Client
from pagetext_frontend.model.refusals import Refusal
from pagetext_frontend.settings import FrontendSettings


@pytest.fixture
def asker(monkeypatch):
    """Gives a function that asks at a chosen second, and returns the refusal, if any. It can change the rate."""

    def with_rate(rate):
        access = Authenticator(FrontendSettings(), {"app": Client(secret="secret", rate=rate)})

        def ask(second, new_rate=None):
            if new_rate:
                access.set_clients({"app": Client(secret="secret", rate=new_rate)})
            monkeypatch.setattr("time.time", lambda: 4e9 + second)
            try:
                copy_context().run(access.admit, create_asgi_req(), "secret")
            except Refusal as refusal:
                return refusal
            return None

        return ask

    return with_rate


@pytest.mark.parametrize("rate", ["1/minute; 1/hour", "1/hour; 1/minute"])
def test_the_wait_that_is_told_satisfies_every_rate(asker, rate):
    ask = asker(rate)
    assert ask(0) is None
    refusal = ask(10.5)
    assert refusal.headers == {"Retry-After": "3590"}
    assert "1 per 1 hour" in refusal.message
    assert ask(10.5 + 3590) is None


def test_the_shorter_period_can_have_the_longer_wait(asker):
    ask = asker("2/hour; 1/minute")
    assert [ask(0), ask(3590)] == [None, None]
    assert ask(3595).headers == {"Retry-After": "55"}


def test_a_refused_request_uses_up_no_other_rate(asker):
    ask = asker("2/hour; 1/minute")
    assert [ask(second) is None for second in (0, 1, 2, 3, 61, 122)] == [True, False, False, False, True, False]


def test_a_rate_that_is_written_twice_counts_once(asker):
    ask = asker("2/minute; 2 per minute")
    assert [ask(second) is None for second in (0, 1, 2)] == [True, True, False]


@pytest.mark.parametrize(
    ("new_rate", "wait"), [("3/hour", 3570), ("2/hour", 3580), ("3/day", 86370), ("1/minute; 9/hour", 50)]
)
def test_a_reloaded_rate_counts_the_earlier_requests(asker, new_rate, wait):
    ask = asker("3/hour")
    assert [ask(0), ask(10), ask(20)] == [None] * 3
    assert ask(30, new_rate).headers == {"Retry-After": str(wait)}
    assert ask(30 + wait) is None


def test_a_raised_rate_lets_in_only_the_difference(asker):
    ask = asker("1/day")
    assert [ask(0) is None, ask(1) is None, ask(2, "2/day") is None, ask(3) is None] == [True, False, True, False]


@pytest.mark.parametrize(
    ("wait", "words"),
    [
        (1, "1 s"),
        (119, "119 s"),
        (121, "3 minutes"),
        (3590, "1 hour"),
        (3601, "1 hour and 1 minute"),
        (19000, "5 hours and 17 minutes"),
        (86398, "24 hours"),
    ],
)
def test_a_long_wait_is_told_in_hours_and_minutes(asker, wait, words):
    ask = asker("1/day")
    assert ask(0) is None
    refusal = ask(86400 - wait)
    assert refusal.message.endswith(f"Ask again in {words}.")
    assert refusal.headers == {"Retry-After": str(wait)}
