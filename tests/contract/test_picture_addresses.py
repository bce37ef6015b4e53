"""`pictures=stored`, and the route that its addresses lead to."""

import json
import re
import threading
from contextlib import closing
from html import unescape

import pytest

from tests.support.origin import Origin, Page, redirect
from tests.support.pages import page, paragraphs
from tests.support.server import key, until

SVG = '<svg xmlns="http://www.w3.org/2000/svg" width="400" height="300">{}<rect width="9" height="9"/></svg>'
ALL = ["html", "text", "markdown"]


def drawing(inside="", **options):
    return Page(SVG.format(inside), headers={"Content-Type": "image/svg+xml"}, **options)


def illustrated(origin, sources, path="/story", head=""):
    figures = "".join(f'<p><img src="{source}" alt="View {n}" width="400"></p>' for n, source in enumerate(sources))
    return origin.add(path, page(body=paragraphs() + figures + paragraphs(["The gates close at dusk."]), head=head))


def sources(article):
    return [unescape(source) for source in re.findall(r'<img[^>]* src="([^"]*)"', article["html"])]


def stored(server, url, **options):
    return server.one(url, pictures="stored", **options)["article"]


def test_every_way_of_asking_gives_the_same_addresses(server, origin):
    own = [origin.add(path, drawing()) for path in ("/a_(1).svg?x=1&y=2", "/" + "long" * 950)]
    head = f'<meta property="og:image" content="{origin.add("/lead.svg", drawing())}">'
    url = illustrated(origin, own, head=head)
    original = server.one(url, formats=ALL)["article"]
    assert sources(original)[-2:] == own and len(origin.seen) == 1

    article = stored(server, url, formats=ALL)
    addresses = [*sources(article), article["image"]]
    assert all(address.startswith(f"{server.url}/1.0/pictures/") for address in addresses)
    assert re.findall(r"!\[.*?\]\((.*?)\)", article["markdown"]) == sources(article)
    assert article | {name: original[name] for name in ("html", "markdown", "image")} == original
    assert [server.http.get(address).status_code for address in addresses] == [200] * len(addresses)

    for formats in ([], ["markdown"], ["text"], ["html"], ["html"]):
        expected = {name: value for name, value in article.items() if name in formats or name not in ALL}
        assert stored(server, url, formats=formats) == expected
    body, query = {"urls": [url], "pictures": "stored"}, {"url": url, "pictures": " Stored"}
    line = server.http.post("/1.0/articles", json=body, headers={"Accept": "application/x-ndjson"}).text
    assert json.loads(line)["article"]["html"] == article["html"]
    markdown = server.http.get("/1.0/articles", params=query, headers={"Accept": "text/markdown"}).text
    assert markdown.endswith(article["markdown"])
    assert server.one(url, formats=ALL)["article"] == original
    assert len(origin.seen) == 4


@pytest.mark.only_in("serve")
def test_pictures_past_the_hundredth_keep_their_addresses(server, origin):
    own = [origin.url(f"/{number}.png") for number in range(103)]
    url = illustrated(origin, own)
    article = stored(server, url, formats=ALL)
    assert [address for address in sources(article) if "/1.0/pictures/" not in address] == own[100:]
    assert re.findall(r"!\[.*?\]\((.*?)\)", stored(server, url, formats=["markdown"])["markdown"]) == sources(article)


def test_none_leaves_alt_texts_and_captions(server, origin):
    figure = '<figure><img src="/a.png" alt="{}" width="600"><figcaption>At dawn.</figcaption></figure>'
    figures = figure.format("# 1 &lt;b&gt; [x]")
    url = origin.add("/a", page(body=paragraphs() + figures + paragraphs(["The gates close at dusk."])))
    original, bare = (server.one(url, formats=ALL, pictures=each)["article"] for each in ("original", "none"))
    assert "<figure># 1 &lt;b&gt; [x]<figcaption>At dawn." in bare["html"]
    assert "\n\\# 1 \\<b> \\[x\\]\n\nAt dawn." in bare["markdown"]
    assert (bare["image"], bare["revision"], bare["text"]) == (None, original["revision"], original["text"])
    rss = f'<rss version="2.0"><channel><title>F</title><item><link>{url}</link></item></channel></rss>'
    query = {"url": origin.add("/feed", Page(rss, headers={"Content-Type": "application/rss+xml"})), "wait": 40}
    feed = server.http.get("/1.0/feeds", params=query | {"pictures": "none"}).text
    assert "At dawn." in feed and "a.png" not in feed


def test_an_uploads_pictures_are_private_only_for_an_operator(keyed, origin):
    body = page(body=paragraphs() + f'<img src="{origin.add("/a.svg", drawing())}" width="600">' + paragraphs())
    query = {"url": origin.url("/saved"), "pictures": "stored"}
    answer = keyed.http.post("/1.0/extractions", params=query, content=body, headers=key("secret"))
    assert keyed.http.get(sources(answer.json()["article"])[0]).json()["error"]["code"] == "forbidden_address"
    assert not origin.seen


@pytest.mark.parametrize("by", ["host", "url"])
def test_an_uploads_pictures_go_with_a_purge(server, origin, by):
    body = page(body=paragraphs() + f'<img src="{origin.add("/a.svg", drawing())}" width="600">' + paragraphs())
    query = {"url": origin.url("/saved", "saved.localhost"), "pictures": "stored"}
    (address,) = sources(server.http.post("/1.0/extractions", params=query, content=body).json()["article"])
    assert server.http.get(address).status_code == 200
    server.http.delete("/1.0/articles", params={by: (query | {"host": "saved.localhost"})[by]}).raise_for_status()
    assert server.http.get(address).status_code == 404
    assert [seen.path for seen in origin.seen] == ["/a.svg"]


def test_a_picture_is_awaited_and_then_cacheable(server, origin):
    hold = threading.Event()
    (address,) = sources(stored(server, illustrated(origin, [origin.add("/a.svg", drawing(hold=hold))])))
    threading.Timer(0.2, hold.set).start()
    answer = server.http.get(address)
    assert (answer.status_code, answer.headers["Cache-Control"]) == (200, "max-age=31536000")
    head = server.http.head(address)
    assert (head.content, head.headers["Content-Length"]) == (b"", str(len(answer.content)))
    assert server.http.get(address, headers={"If-None-Match": answer.headers["ETag"]}).status_code == 304
    assert server.http.get(address, headers={"If-None-Match": '"other"'}).content == answer.content


def test_a_changed_address_opens_nothing(server, origin):
    first, second = sources(stored(server, illustrated(origin, [origin.add(f"/{n}.svg", drawing()) for n in "ab"])))
    assert server.http.get(first).status_code == server.http.get(second).status_code == 200
    start, signature, name = first.rsplit("/", 2)
    changed = [first[:-1], first + "A", first + "=", first + "/a", f"{start}/{signature[:-1]}/{name}"]
    changed += [f"{start}/{signature}/{second.rpartition('/')[2]}", f"{start}/é/é", f"{start}//{name}"]
    changed += [
        first[:at] + ("B" if first[at] == "A" else "A") + first[at + 1 :] for at in range(len(start) + 1, len(first), 5)
    ]
    assert {server.http.get(address).status_code for address in changed} == {404}
    assert len(origin.seen) == 3


def test_no_answer_can_run_a_script(server, origin):
    script = "<script>alert(1)</script>"
    own = [
        origin.add("/a.svg", drawing(f'{script}<circle r="4" onload="alert(1)"/>')),
        origin.add("/b.png", Page(f"<html>{script}</html>", headers={"Content-Type": "image/png"})),
        origin.add("/c.png", Page(script, status=404)),
    ]
    answers = [server.http.get(address) for address in sources(stored(server, illustrated(origin, own)))]
    assert [answer.status_code for answer in answers] == [200, 422, 404]
    for answer in answers:
        assert "alert" not in answer.text
        assert answer.headers["Content-Security-Policy"].startswith("sandbox; default-src 'none';")
        assert answer.headers["X-Content-Type-Options"] == "nosniff"
    assert {(a.headers["Cache-Control"], a.headers["Content-Type"]) for a in answers[1:]} == {
        ("no-store", "application/json")
    }


def test_after_a_purge_an_address_starts_no_fetch_but_asking_for_the_article_does(server, origin):
    url = illustrated(origin, [origin.add("/a.svg", drawing(), host="pictures.localhost")])
    (address,) = sources(stored(server, url))
    assert server.http.get(address).status_code == 200
    server.http.delete("/1.0/articles", params={"host": "pictures.localhost"}).raise_for_status()
    until(lambda: server.http.get(address).status_code == 404)
    assert origin.hits("/a.svg") == 1
    until(lambda: stored(server, url) and server.http.get(address).status_code == 200)
    assert origin.hits("/a.svg") == 2


def test_an_address_needs_no_key_and_counts_towards_no_rate(keyed, origin):
    query = {"url": illustrated(origin, [origin.add("/a.svg", drawing())]), "pictures": "stored"}
    (address,) = sources(keyed.http.get("/1.0/articles", params=query, headers=key("secret")).json()["article"])
    for headers in ({"Sec-Fetch-Site": "cross-site"}, key("wrong"), key("slow-secret"), key("slow-secret")):
        assert keyed.http.get(address, headers=headers).status_code == 200


def test_the_base_is_each_callers_own(keyed, origin):
    url = illustrated(origin, [origin.add("/a.svg", drawing())])
    item = f"<item><title>A</title><link>{url}</link></item>"
    rss = f'<rss version="2.0"><channel><title>Feed</title>{item}</channel></rss>'
    feed = origin.add("/feed", Page(rss, headers={"Content-Type": "application/rss+xml"}))
    made = keyed.http.post("/1.0/feed-addresses", json={"urls": [feed], "pictures": "stored"}, headers=key("secret"))
    path = f"/{made.json()['results'][0]['path']}&wait=40"
    assert keyed.http.get(path.replace("&pictures=stored", "")).status_code == 401

    callers = {
        "http://a.example": {"Host": "A.example"},
        "http://[::1]:81": {"Host": "[::1]:81"},
        "https://a.example": {"Host": "a.example", "X-Forwarded-Proto": "https"},
    }
    query = {"url": url, "pictures": "stored"}
    for base, headers in callers.items():
        article = keyed.http.get("/1.0/articles", params=query, headers=headers | key("secret")).json()["article"]
        assert sources(article)[0].startswith(f"{base}/1.0/pictures/")
        assert sources(article)[0] in keyed.http.get(path, headers=headers).text
    assert "/1.0/pictures/" not in keyed.http.get("/1.0/feeds", params={"url": feed}, headers=key("secret")).text
    for host in ('a"onerror="alert(1)', "a)![b](c", "a<b>"):
        assert keyed.http.get(path, headers={"Host": host}).status_code == 400


def test_addresses_outlast_a_restart_and_reach_no_forbidden_address(launch, mode, origin):
    """Only 127.0.0.1 is allowed, so the second origin stands for a private network."""
    public = "https://read.example/my%20%28pages%29"
    settings = {"fetch_allow_networks": "127.0.0.1/32", "public_url": " HTTPS://Read.example/my (pages)/"}
    with closing(Origin(address="127.0.0.2")) as private:
        hidden = private.add("/a.svg", drawing())
        url = illustrated(origin, [origin.add("/a.svg", drawing()), hidden, origin.add("/b.svg", redirect(hidden))])
        server = launch(mode, **settings)
        addresses = sources(stored(server, url))
        assert addresses[0].startswith(f"{public}/1.0/pictures/")
        paths = [address.removeprefix(public) for address in addresses if address != hidden]
        answers = [server.http.get(path, headers={"Host": "read.example"}) for path in paths]
        assert answers[0].status_code == 200
        assert {answer.json()["error"]["code"] for answer in answers[1:]} == {"forbidden_address"}
        assert private.connections == 0
    assert (server.data_dir / "signing-secret").stat().st_mode & 0o777 == 0o600
    server.stop()
    assert launch(mode, **settings).http.get(paths[0]).content == answers[0].content
    assert origin.hits("/a.svg") == 1
