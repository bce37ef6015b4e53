"""A batch of 100 cached articles: its rate, its cost with memcached empty, and its tail beside cold work."""

import gzip
import http.client
import itertools
import json
import random
import statistics
import subprocess
import time
from collections import defaultdict
from contextlib import closing

from bench.harness import Report, running
from bench.static_nginx import serving
from tests.support.load import flusher

ROUNDS, SECONDS = 3, 4
IN_USE, DRAWN = 2000, 1000
SCRIPT = """
wrk.headers["Accept-Encoding"] = "gzip"
if wrk.path == "/1.0/articles" then
    local requests, sent = {{}}, 0
    init = function()
        for body in io.lines("{bodies}") do table.insert(requests, wrk.format("POST", nil, nil, body)) end
    end
    request = function() sent = sent + 1; return requests[sent % #requests + 1] end
end
done = function(run, latency)
    local e = run.errors
    print(run.requests / run.duration * 1e6, latency:percentile(99) / 1e3, run.bytes / run.requests,
          e.connect + e.read + e.write + e.status + e.timeout)
end
"""


class Warm:
    def __init__(self, server, site, in_use=100):
        """Each batch is drawn at random from `in_use` articles. The file is an answer of the median size."""
        self.server, self.site = server, site
        urls, found = (url for edition in itertools.count(100) for url in site.urls(edition)), []
        while len(found) < in_use:
            found += [r["url"] for r in server.batches(list(itertools.islice(urls, 100))) if r["status"] == "ok"]
        chance = random.Random(1)
        bodies = [json.dumps({"urls": chance.sample(found[:in_use], 100)}) for _ in range(DRAWN if in_use > 100 else 1)]
        sizes = {body: server.http.post("/1.0/articles", content=body).num_bytes_downloaded for body in bodies[:101]}
        self.body = sorted(sizes, key=sizes.get)[len(sizes) // 2].encode()
        (site.folder / "bodies").write_text("\n".join(bodies))
        (site.folder / "script").write_text(SCRIPT.format(bodies=site.folder / "bodies"))
        self.answer = self.timed("frontend", 9)[1]
        (site.folder / "answer").write_bytes(self.answer)

    def wrk(self, connections, url=None):
        """Answers a second, and the 99th percentile in ms."""
        url = url or f"{self.server.url}/1.0/articles"
        command = ["wrk", "-t1", f"-c{connections}", f"-d{SECONDS}s", "-s", self.site.folder / "script", url]
        output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        rate, tail, size, errors = map(float, output.splitlines()[-1].split())
        assert not errors and 0.9 < size / len(self.answer) < 1.1, output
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


def rate(report, warm, name):
    file = f"http://127.0.0.1:{warm.site.port}/answer"
    pairs = [(warm.wrk(8)[0], warm.wrk(8, file)[0]) for _ in range(2 * ROUNDS + 1)]
    ours, limit = map(statistics.median, zip(*pairs, strict=True))
    report.note(f"{name}, gzipped", len(warm.answer) / 1000, "KB")
    report.note("nginx sending that file", limit, "a second")
    report.note("warm batches of two frontends", ours, "a second")
    report.at_least(f"{name}, against the file", 100 * ours / limit, 10, "%")


def from_retrievers(report, warm):
    with flusher(warm.server, "memcached-1") as flush:
        pairs = [(warm.timed("retriever", 100, flush)[0], warm.timed("frontend", 100)[0]) for _ in range(9)]
    emptied, full = map(statistics.median, zip(*pairs, strict=True))
    report.note("a warm batch", full, "ms")
    report.note("with memcached empty", emptied, "ms")
    report.at_most("with memcached empty, against warm", emptied / full, 5, "times")


def beside_cold_work(report, warm):
    idle = statistics.median(warm.wrk(1)[1] for _ in range(ROUNDS))
    cold = [url for edition in range(1, 50) for url in warm.site.urls(edition)][:4000]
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
            rate(report, Warm(server, site), "one batch again and again")
            rate(report, Warm(server, site, IN_USE), f"batches drawn from {IN_USE:,} articles")
        with running("cluster", frontends=1, retrievers=2) as (server, _):
            warm = Warm(server, site)
            report.note("warm batches of one frontend", warm.wrk(8)[0], "a second")
            from_retrievers(report, warm)
            beside_cold_work(report, warm)
