"""A callback's receiver, which checks each POST with Standard Webhooks' own verifier."""

import base64
import os
import threading
from contextlib import closing

from standardwebhooks import Webhook

from tests.support.origin import Origin, Page
from tests.support.pages import story
from tests.support.server import code, until


class Receiver:
    """It answers with `page`, which a test may replace."""

    def __init__(self, origin, path="/hook", page=None):
        self.page, self.tries, self.taken = page or Page(status=204), [], []
        self.secret = "whsec_" + base64.b64encode(os.urandom(32)).decode()
        self.callback = {"url": origin.add(path, self._respond), "secret": self.secret}

    def told(self, count, seconds=30):
        """The events by URL, once that many URLs have had one accepted."""
        until(lambda: len({event["data"]["url"] for event in self.taken[:]}) >= count, seconds)
        return {event["data"]["url"]: event for event in self.taken[:]}

    def _respond(self, seen):
        page, event = self.page, Webhook(self.secret).verify(seen.body, dict(seen.headers))
        self.tries.append(event := event | {"id": seen.headers["webhook-id"]})
        if page.status < 300 and not page.hold:
            self.taken.append(event)
        return page


def through_kill_and_outage(server, origin, links):
    """Hands off the links while nothing listens at the receiver, and kills the server with half of them read.

    Gives the type that each URL should be told, and the receiver, once the server has nothing left to send.
    """
    with closing(Origin()) as dead:
        receiver, hold, expected = Receiver(dead), threading.Event(), {}
    for number in range(links):
        page = Page(story(number), 200 if number % 5 else 404, hold=hold if number % 2 else None)
        url = origin.add(f"/{number}", page, f"h{number % 50}.localhost")
        expected[url] = "article.ready" if number % 5 else "article.failed"
    urls = list(expected)
    for start in range(0, links, 100):
        assert set(map(code, server.batch(urls[start : start + 100], wait=0, callback=receiver.callback))) == {
            "pending"
        }
    until(lambda: len({line["webhook_id"] for line in server.logged("callback")}) >= links // 2, 120)
    server.kill()
    hold.set()
    server.start()
    with closing(Origin(port=dead.port)) as revived:
        revived.prefix, revived.routes = dead.prefix, dead.routes
        until(lambda: receiver.taken and not server.metric("pagetext_callbacks_waiting"), 120, step=0.5)
    return expected, receiver
