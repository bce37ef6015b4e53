"""A callback's receiver, which checks each POST with Standard Webhooks' own verifier."""

import base64
import os

from standardwebhooks import Webhook

from tests.support.origin import Page
from tests.support.server import until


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
