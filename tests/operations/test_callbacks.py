"""Callbacks outlast what their claims outlast."""

from tests.support.callbacks import through_kill_and_outage


def test_every_link_is_told_once_through_a_kill_and_an_outage(launch, mode, origin):
    expected, receiver = through_kill_and_outage(launch(mode, retry_seconds=1), origin, 40)
    assert sorted((event["data"]["url"], event["type"]) for event in receiver.taken) == sorted(expected.items())
