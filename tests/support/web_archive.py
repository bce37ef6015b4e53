"""A stand-in for a web archive on loopback, which answers as the Wayback Machine's playback and CDX API do."""

import re
import time
from dataclasses import replace
from datetime import UTC, datetime
from email.utils import format_datetime
from urllib.parse import parse_qsl, urljoin

from tests.support.origin import Origin, Page, redirect
from tests.support.pages import story


def _date(timestamp):
    return datetime.strptime(timestamp, "%Y%m%d%H%M%S").replace(tzinfo=UTC)


class StandIn:
    def __init__(self, **where):
        self.origin = Origin(**where)
        self.origin.fallback, self.close, self.url = self._answer, self.origin.close, self.origin.url("")
        self.captures = {}
        self.answers = {}
        """By a page's URL: what the archive itself says in place of a capture, once each."""
        self.excluded = set()
        self.damaged = set()
        """The URL and timestamp of each capture that is listed, but whose playback is a 500."""
        self.search_delay = 0
        self.calls = []
        """The time, the API and the page's URL."""

    def add(self, url, page, timestamp="20190304050607"):
        self.captures.setdefault(url, {})[timestamp] = page if isinstance(page, Page) else Page(page)
        return url

    def calls_for(self, url):
        return [api for _, api, page in self.calls if page == url]

    def _answer(self, seen):
        playback = re.fullmatch(r"/web/(\d{14})(?:id|im)_/(.+)", seen.path)
        query = {} if playback else dict(parse_qsl(seen.path.removeprefix("/cdx/search/cdx?")))
        url = playback[2] if playback else query["url"]
        self.calls.append((time.monotonic(), "playback" if playback else "cdx", url))
        if self.answers.get(url):
            return self.answers[url].pop(0)
        if url in self.excluded:
            return Page(story("of an excluded site"), 200 if playback else 403)
        return self._play(playback[1], seen.path[19:22], url) if playback else self._list(url, query)

    def _play(self, timestamp, form, url):
        if url not in self.captures:
            return Page(status=404)
        nearest = min(self.captures[url], key=lambda each: abs(_date(each) - _date(timestamp)))
        if nearest != timestamp:
            return redirect(f"{self.url}/web/{nearest}{form}/{url}", **{"Set-Cookie": "server=7"})
        if (url, nearest) in self.damaged:
            return Page(status=500)
        page = self.captures[url][nearest]
        headers = page.headers | {"Memento-Datetime": format_datetime(_date(nearest), usegmt=True)}
        if "Location" in headers:
            headers["Location"] = f"{self.origin.prefix}/web/{nearest}{form}/{urljoin(url, headers['Location'])}"
        return replace(page, headers=headers)

    def _list(self, url, query):
        lines = [
            f"key {timestamp} {url} text/html {page.status} DIGEST 100\n"
            for timestamp, page in sorted(self.captures.get(url, {}).items())
            if timestamp <= query["to"] and query["filter"] == f"statuscode:{page.status}"
        ]
        return Page(
            "".join(lines[int(query["limit"]) :]), headers={"Content-Type": "text/plain"}, delay=self.search_delay
        )
