"""How release 0.3.0 was made to write these samples: `python -m tests.stored.version_3.make NEW_FOLDER`."""

import base64
import io
import json
import re
import shutil
import sys
import threading
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

from tests.stored.version_2.make import part
from tests.support.feeds import rss, served
from tests.support.object_store import Folder
from tests.support.origin import HTML, Origin, Page, redirect
from tests.support.pages import PARAGRAPHS, page, paragraphs, pdf, story
from tests.support.releases import check_out, running_from
from tests.support.server import Server, code, key, until

CLIENTS = Path(__file__).parents[1] / "version_2/clients.toml"
SITE, FEED, WAITING = "http://gazette.example", "http://rss.example/feed", "http://slow.example/waiting"
CALLBACK = {"url": "http://app.example/hook", "secret": "whsec_" + base64.b64encode(b"an invented secret" * 2).decode()}
FIGURES = "".join(
    f'<figure><img src="http://cdn.example/{name}" width="900" height="400" alt="The {name}"></figure><p>{text}</p>'
    for name, text in zip(("gate.png", "plan.svg"), PARAGRAPHS, strict=False)
)
ARTICLES = {
    f"{SITE}/story?x=1&y=%C3%A9": Page(story("é"), headers=HTML | {"ETag": '"1"'}),
    f"{SITE}/serial": Page(part(1, '<link rel="next" href="/serial?page=2">')),
    "http://short.example/s": redirect(f"{SITE}/target"),
    f"{SITE}/target": Page(story("target")),
    f"{SITE}/paper.pdf": Page(pdf(), headers={"Content-Type": "application/pdf"}),
    f"{SITE}/illustrated": Page(page("The gates", paragraphs() + FIGURES)),
}
PURGED = {
    f"{SITE}/withdrawn": Page(story("withdrawn")),
    "http://short.example/w": redirect(f"{SITE}/withdrawn"),
    "http://www.herald.example/closed": Page(story("closed")),
}
AGAIN, LATER = f"{SITE}/again", "http://www.herald.example/later"


def pictures():
    Image.linear_gradient("L").resize((320, 200)).save(png := io.BytesIO(), "PNG")
    svg = '<svg xmlns="http://www.w3.org/2000/svg" width="640" height="400"><circle r="300"/></svg>'
    return {
        "http://cdn.example/gate.png": Page(png.getvalue(), headers={"Content-Type": "image/png"}),
        "http://cdn.example/plan.svg": Page(svg, headers={"Content-Type": "image/svg+xml"}),
    }


def as_saved(answer):
    return [answer.raise_for_status().headers["Content-Type"], answer.content.decode("latin-1")]


def read(server, urls):
    """What the server answers for these pages, their snapshots and their pictures."""
    assert [code(server.one(url)) for url in urls] == ["ok"] * len(urls)
    results = server.batch(urls, formats=["html", "text", "markdown"])
    pointing = "".join(result["article"]["html"] for result in server.batch(urls, pictures="stored"))
    return {
        "articles": {result["url"]: result["article"] for result in results},
        "snapshots": {url: as_saved(server.http.get("/1.0/snapshots", params={"url": url})) for url in urls},
        "pictures": {path: as_saved(server.http.get(path)) for path in re.findall(r'/1\.0/pictures/[^"]+', pointing)},
    }


def leave_callbacks(server, site):
    """One is due, but its receiver is silent. The other waits for its page."""
    ready, due = threading.Event(), f"{SITE}/told"
    site.routes |= {url: Page(hold=threading.Event()) for url in (WAITING, CALLBACK["url"])}
    site.routes[due] = Page(story("told"), hold=ready)
    assert list(map(code, server.batch([due, WAITING], wait=0, callback=CALLBACK))) == ["pending"] * 2
    ready.set()
    until(lambda: site.hits(CALLBACK["url"]))
    return {"callback": CALLBACK, "due": due, "claim": WAITING}


@contextmanager
def running(mode, release, kept_as=None, **settings):
    with TemporaryDirectory() as folder, closing(Origin()) as site:
        site.routes |= ARTICLES | pictures() | {f"{SITE}/serial?page=2": Page(part(2))}
        # As the proxy, one origin is every site, so the stored URLs hold no port.
        settings |= {"fetch_proxy": f"http://127.0.0.1:{site.port}", "fetch_proxy_filters": True}
        with Server(mode, folder, retrievers=2, clients_file=CLIENTS, **release, **settings) as server:
            server.http.headers.update(key("admin-secret"))
            yield server, site
            until(lambda: not server.metric("pagetext_object_store_waiting_rows"))
            server.stop()
        if kept_as:
            shutil.copytree(server.data_dir, kept_as, ignore=shutil.ignore_patterns("supervisord.conf"))


def make_data_dir(mode, release, output):
    with running(mode, release, output / mode) as (server, site):
        answers = read(server, list(ARTICLES))
        site.routes[FEED] = served(rss([f"{SITE}/target"]))
        server.http.get("/1.0/feeds", params={"url": FEED}).raise_for_status()
        (signed,) = server.http.post("/1.0/feed-addresses", json={"urls": [FEED]}).json()["results"]
        return answers | {"feeds": {FEED: signed["path"]}} | leave_callbacks(server, site)


def make_object_store(release, output):
    """One server fills it and goes away. Another purges, and then fetches two pages that its marks name."""
    address = Folder(output / "objects").address
    with running("serve", release, output / "away", object_store=address) as (server, site):
        site.routes |= PURGED | {AGAIN: Page(story("retracted"))}
        answers = read(server, list(ARTICLES))
        read(server, [*PURGED, AGAIN])
    with running("serve", release, object_store=address) as (server, site):
        for what in ({"url": f"{SITE}/withdrawn"}, {"url": AGAIN}, {"host": "herald.example"}):
            server.http.delete("/1.0/articles", params=what).raise_for_status()
        site.routes |= {AGAIN: Page(story("anew")), LATER: Page(story("later"))}
        later = read(server, [AGAIN, LATER])
    return {name: answers[name] | later[name] for name in answers} | {"purged": list(PURGED), "again": AGAIN}


if __name__ == "__main__":
    with TemporaryDirectory() as checkout:
        release, output = running_from(check_out("0.3.0", checkout)), Path(sys.argv[1]).absolute()
        output.mkdir()
        made = {mode: make_data_dir(mode, release, output) for mode in ("serve", "cluster")}
        for name, answers in (made | {"objects": make_object_store(release, output)}).items():
            (output / f"{name}.json").write_text(json.dumps(answers, indent=1, ensure_ascii=False) + "\n")
