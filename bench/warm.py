"""A batch of 100 cached articles: its rate, its cost with memcached empty, and its tail beside cold work."""

import gzip
import http.client
import json
import statistics
import subprocess
import time
from collections import defaultdict
from contextlib import closing

from bench.harness import Report, running
from bench.static_nginx import serving
from tests.support.load import flusher

ROUNDS, SECONDS = 3, 4
SCRIPT = """
local body = io.open("{body}"):read("*a")
if wrk.path == "/1.0/articles" then wrk.method, wrk.body = "POST", body end
wrk.headers["Accept-Encoding"] = "gzip"
done = function(run, latency)
    local e = run.errors
    print(run.requests / run.duration * 1e6, latency:percentile(99) / 1e3, run.bytes / run.requests,
          e.connect + e.read + e.write + e.status + e.timeout)
end
"""


class Warm:
    def __init__(self, server, site):
        self.server, self.site = server, site
        found = []
        for start in range(0, len(site.urls()), 100):
            found += [r["url"] for r in server.batches(site.urls()[start : start + 100]) if r["status"] == "ok"]
            if len(found) >= 100:
                break
        self.body = json.dumps({"urls": found[:100]}).encode()
        self.count = len(found[:100])
        self.answer = self.timed("frontend", 9)[1]
        (site.folder / "answer").write_bytes(self.answer)
        (site.folder / "body").write_bytes(self.body)
        (site.folder / "script").write_text(SCRIPT.format(body=site.folder / "body"))

    def wrk(self, connections, url=None):
        """Answers a second, and the 99th percentile in ms."""
        url = url or f"{self.server.url}/1.0/articles"
        command = ["wrk", "-t1", f"-c{connections}", f"-d{SECONDS}s", "-s", self.site.folder / "script", url]
        output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        rate, tail, size, errors = map(float, output.splitlines()[-1].split())
        assert not errors and 1 <= size / len(self.answer) < 1.02, output
        return rate, tail

    def timed(self, cache, times, before=lambda: None):
        """The median ms of batches sent back to back that come wholly from `cache`, and one answer."""
        taken, answers = defaultdict(list), {}
        with closing(http.client.HTTPConnection("127.0.0.1", self.server.port)) as connection:
            for _ in range(times):
                before()
                start = time.perf_counter()
                connection.request("POST", "/1.0/articles", self.body, {"Accept-Encoding": "gzip"})
                answer = connection.getresponse().read()
                taken[len(answer)].append((time.perf_counter() - start) * 1000)
                answers[len(answer)] = answer
        # The caches' names differ in length, so an answer's length tells its mix of them.
        usual = max(taken, key=lambda length: len(taken[length]))
        assert {result["cache"] for result in json.loads(gzip.decompress(answers[usual]))["results"]} == {cache}
        return statistics.median(taken[usual]), answers[usual]


def rate(report, warm):
    file = f"http://127.0.0.1:{warm.site.port}/answer"
    pairs = [(warm.wrk(8)[0], warm.wrk(8, file)[0]) for _ in range(2 * ROUNDS + 1)]
    ours, limit = map(statistics.median, zip(*pairs, strict=True))
    report.note(f"{warm.count} articles, gzipped", len(warm.answer) / 1000, "KB")
    report.note("nginx sending that file", limit, "a second")
    report.note("warm batches of two frontends", ours, "a second")
    report.at_least("warm batches against the file", 100 * ours / limit, 15, "%")


def from_retrievers(report, warm):
    with flusher(warm.server, "memcached-1") as flush:
        pairs = [(warm.timed("retriever", 100, flush)[0], warm.timed("frontend", 100)[0]) for _ in range(9)]
    emptied, full = map(statistics.median, zip(*pairs, strict=True))
    report.note("a warm batch", full, "ms")
    report.note("with memcached empty", emptied, "ms")
    report.at_most("with memcached empty, against warm", emptied / full, 5, "times")


def beside_cold_work(report, warm):
    idle = statistics.median(warm.wrk(1)[1] for _ in range(ROUNDS))
    cold = [url for edition in range(1, 40) for url in warm.site.urls(edition)][:4000]
    warm.server.batches(cold, wait=0)
    busy = statistics.median(warm.wrk(1)[1] for _ in range(ROUNDS))
    for queue in warm.server.http.get("/1.0/queue").json()["retrievers"]:
        assert "extractor" in {job["waiting_for"] for job in queue["jobs"]}, "the extractors ran out of work"
    report.note("p99 when idle", idle, "ms")
    report.note("p99 beside cold work", busy, "ms")
    report.at_most("p99 beside cold work, against idle", busy / idle, 5, "times")


def measure(report: Report, pages) -> None:
    with serving(pages) as site:
        # The file's rate takes two cores, nginx's and wrk's, and a frontend can use only one.
        with running("cluster", frontends=2, retrievers=2) as (server, _):
            rate(report, Warm(server, site))
        with running("cluster", frontends=1, retrievers=2) as (server, _):
            warm = Warm(server, site)
            report.note("warm batches of one frontend", warm.wrk(8)[0], "a second")
            from_retrievers(report, warm)
            beside_cold_work(report, warm)
