"""How release 0.2.0 was made to write these samples: `python -m tests.stored.version_2.make NEW_FOLDER`."""

import json
import shutil
import sys
import threading
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.feeds import atom, json_feed, rss, served
from tests.support.origin import HTML, Origin, Page, redirect
from tests.support.pages import PARAGRAPHS, page, paragraphs, pdf, story
from tests.support.releases import check_out, running_from
from tests.support.server import Server, code, key, until
from tests.support.subjects import BEES, FOOTBALL, about

HERE = Path(__file__).parent
SITE = "http://gazette.example"
FAILED, WAITING, BACKING_OFF = f"{SITE}/missing", "http://slow.example/waiting", "http://down.example/backing-off"


def part(number, head=""):
    return page("A serial", paragraphs(f"Part {number}: {text}" for text in PARAGRAPHS), head)


ARTICLES = {
    f"{SITE}/story?x=1&y=%C3%A9": Page(story("é"), headers=HTML | {"ETag": '"1"'}),
    f"{SITE}/match": Page(about(FOOTBALL)),
    f"{SITE}/friendly": Page(about(FOOTBALL)),
    f"{SITE}/bees": Page(about(BEES)),
    f"{SITE}/serial": Page(part(1, '<link rel="next" href="/serial?page=2">')),
    "http://short.example/s": redirect(f"{SITE}/target"),
    f"{SITE}/target": Page(story("target")),
    f"{SITE}/paper.pdf": Page(pdf(), headers={"Content-Type": "application/pdf"}),
    f"{SITE}/notes.txt": Page("\n\n".join(PARAGRAPHS), headers={"Content-Type": "text/plain"}),
    f"{SITE}/removed": Page(story("removed")),
}
FEEDS = {
    f"http://{write.__name__.replace('_', '-')}.example/feed": served(write([f"{SITE}/target", f"{SITE}/bees"]))
    for write in (rss, atom, json_feed)
}


def fill(server, site):
    """Returns what the server answered."""
    site.routes |= ARTICLES | FEEDS | {f"{SITE}/serial?page=2": Page(part(2))}
    site.routes |= {WAITING: Page(hold=threading.Event()), BACKING_OFF: Page(status=502, delay=0.5)}
    assert [code(server.one(url)) for url in (*ARTICLES, FAILED)] == ["ok"] * len(ARTICLES) + ["not_found"]
    del site.routes[f"{SITE}/removed"]
    assert code(server.one(f"{SITE}/removed", refresh=True)) == "not_found"
    results = server.batch(list(ARTICLES), formats=["html", "text", "markdown"])
    snapshots = {url: server.http.get("/1.0/snapshots", params={"url": url}).raise_for_status() for url in ARTICLES}
    for url in FEEDS:
        server.http.get("/1.0/feeds", params={"url": url}).raise_for_status()
    asked = {"urls": list(FEEDS), "max": 7, "auto_tags": True}
    signed = server.http.post("/1.0/feed-addresses", json=asked, headers=key("reader-secret")).json()["results"]
    assert list(map(code, server.batch([WAITING, BACKING_OFF], wait=0))) == ["pending"] * 2
    until(lambda: server.metric("pagetext_retries_waiting") == 1)
    return {
        "articles": {result["url"]: result["article"] for result in results},
        "snapshots": {url: [a.headers["Content-Type"], a.content.decode("latin-1")] for url, a in snapshots.items()},
        "feeds": {result["url"]: result["path"] for result in signed},
        "failure": FAILED,
        "claims": [WAITING, BACKING_OFF],
    }


def make(mode, release, output):
    with TemporaryDirectory() as folder, closing(Origin()) as site:
        # As the proxy, one origin is every site, so the stored URLs hold no port.
        settings = {"fetch_proxy": f"http://127.0.0.1:{site.port}", "fetch_proxy_filters": True}
        settings |= {"clients_file": HERE / "clients.toml", "vocabulary": HERE / "vocabulary.toml"}
        with Server(mode, folder, retrievers=2, **release, **settings) as server:
            server.http.headers.update(key("admin-secret"))
            answers = fill(server, site)
            server.stop()
        shutil.copytree(server.data_dir, output / mode, ignore=shutil.ignore_patterns("supervisord.conf"))
        (output / f"{mode}.json").write_text(json.dumps(answers, indent=1, ensure_ascii=False) + "\n")


if __name__ == "__main__":
    with TemporaryDirectory() as checkout:
        for mode in ("serve", "cluster"):
            make(mode, running_from(check_out("0.2.0", checkout)), Path(sys.argv[1]))
