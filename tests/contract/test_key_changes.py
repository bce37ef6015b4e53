"""A clients file that changes under a running server, and the count of each client's URLs."""

import base64
import hmac
import json

import httpx
import psutil
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.support.feeds import rss, served
from tests.support.pages import story
from tests.support.server import alive, key, until

RELOADED, BROKEN = "the clients file was reloaded", "the clients file is broken, and changes nothing"
ODD_NAME = 'a "b"} 1\n\\n é'
BEFORE = """
[clients]
app = {secret = "hush-1", networks = "127.0.0.2"}
admin = {secret = "hush-admin", operator = true}
"""
AFTER = f"""
[clients]
app = {{secret = "hush-2"}}
admin = {{secret = "hush-admin"}}
{json.dumps(ODD_NAME)} = {{secret = "hush-odd", operator = true}}
"""


def feedbin_path(name, secret, url):
    signature = hmac.new(secret.encode(), url.encode(), "sha1").hexdigest()
    return f"/parser/{name}/{signature}?base64_url={base64.urlsafe_b64encode(url.encode()).decode()}"


def token(server, name, secret):
    credentials = {"client_id": name, "client_secret": secret, "grant_type": "client_credentials"}
    return server.http.post("/1.0/tokens", json=credentials).json()["access_token"]


def urls_of(server, name, operators_secret):
    families = text_string_to_metric_families(server.http.get("/metrics", headers=key(operators_secret)).text)
    samples = [sample for family in families if family.name == "pagetext_client_urls" for sample in family.samples]
    return sum(sample.value for sample in samples if sample.labels["client"] == name)


def test_a_change_reaches_every_frontend_and_outlasts_a_broken_file(mode, launch, origin, tmp_path):
    (path := tmp_path / "clients.toml").write_text(BEFORE)
    server, frontends = launch(mode, clients_file=path, frontends=2), 2 if mode == "cluster" else 1
    url, feed = origin.add("/a", story("a")), origin.add("/feed", served(rss([])))
    signed = server.http.post("/1.0/feed-addresses", json={"urls": [feed]}, headers=key("hush-1")).json()["results"]
    bearer = key(token(server, "app", "hush-1"))

    def let_in(http):
        """Each way is tried twice, since the gateway gives its frontends turns."""
        ways = [
            lambda: http.get("/parser?url=x", headers={"x-api-key": "hush-1"}),
            lambda: http.get("/1.0/feeds", params={"url": feed}, auth=("app", "hush-1")),
            lambda: http.get(signed[0]["path"]),
            lambda: http.get(feedbin_path("app", "hush-1", url)),
            lambda: http.post("/1.0/retrievals", json={"url": url}, headers=bearer),
            lambda: server.get_from("127.0.0.2", "/parser?url=x"),
            lambda: http.get("/1.0/queue", headers=key("hush-admin")),
        ]
        return [way().status_code for way in ways for _ in range(2)]

    refused = [status for status in (401, 401, 401, 400, 401, 401, 403) for _ in range(2)]
    with httpx.Client(base_url=server.url, timeout=90, trust_env=False) as kept_alive:
        assert set(let_in(kept_alive)) == {200}
        path.write_text(AFTER)
        until(lambda: let_in(kept_alive) == refused)
    until(lambda: len(server.logged(RELOADED)) == frontends)

    for _ in range(4):
        server.http.post("/1.0/articles", json={"urls": ["x", "y"]}, headers=key("hush-odd"))
    assert urls_of(server, ODD_NAME, "hush-odd") == 8

    path.write_text(AFTER.replace('"hush-2"', "hush-2"))
    until(lambda: len(server.logged(BROKEN)) == frontends)
    if mode == "cluster":
        victims = [psutil.Process(server.pid(f"frontend-{number}")) for number in (1, 2)]
        victims += [worker for victim in victims for worker in victim.children()]
    else:
        victims = server.process.children()
    for victim in victims:
        victim.kill()
    until(lambda: not any(map(alive, victims)) and len(server.logged(BROKEN)) == 2 * frontends and server.is_ready())
    assert server.http.get("/1.0/queue", headers=key("hush-odd")).status_code == 200
    assert let_in(server.http) == refused
    assert "line 3" in server.logged(BROKEN)[0]["reason"]
    assert "hush" not in server.log.read_text()


@pytest.mark.only_in("serve")
def test_every_route_counts_its_clients_urls(keyed, origin):
    url, other, html = origin.add("/a", story("a")), origin.add("/b", story("b")), "<p>Words.</p>"
    feed, bearer = origin.add("/feed", served(rss([url, other]))), key(token(keyed, "reader", "secret"))
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call"}
    call["params"] = {"name": "read_article", "arguments": {"url": url}}
    asks = [
        (4, "POST", "/1.0/articles", {"json": {"urls": [url, url, other, "x"]}}),
        (1, "GET", f"/1.0/articles?url={url}", {}),
        (1, "GET", f"/1.0/articles?url={url}&revision={'0' * 16}", {}),
        (1, "POST", f"/1.0/extractions?url={url}", {"content": html}),
        (2, "POST", "/1.0/books", {"json": {"urls": [url, other]}}),
        (3, "GET", f"/1.0/feeds?url={feed}", {}),
        (1, "GET", f"/parser?url={url}", {}),
        (1, "POST", "/parse-html", {"json": {"url": url, "html": html}}),
        (1, "GET", feedbin_path("reader", "secret", url), {}),
        (1, "POST", "/1.0/retrievals", {"json": {"url": url}, "headers": bearer}),
        (1, "POST", "/v2/scrape", {"json": {"url": url}}),
        (2, "POST", "/open-webui/load", {"json": {"urls": [url, other]}}),
        (1, "POST", "/mcp", {"json": call}),
        (0, "GET", f"/1.0/revisions?url={url}", {}),
        (0, "POST", "/1.0/articles", {"json": {"urls": [url]}, "headers": key("wrong")}),
    ]
    for number, method, path, request in asks:
        before = urls_of(keyed, "reader", "operator's secret")
        keyed.http.request(method, path, **{"headers": key("secret") | {"x-api-key": "secret"}} | request)
        assert urls_of(keyed, "reader", "operator's secret") - before == number, path
