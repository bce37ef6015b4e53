from contextlib import closing

import pytest
import trustme

from pagetext_common.exchange import PROTOCOL, PROTOCOL_HEADER
from tests.support.load import Load, assert_own_stories, stories
from tests.support.namespace import Network, in_namespace
from tests.support.origin import Origin, free_port
from tests.support.pages import page
from tests.support.server import certify, code, run, until

TOKEN = 'a token; with "$any" text'


def trusting(authority, file):
    authority.cert_pem.write_to_path(file)
    return {"tier_ca_file": file, "tier_token": TOKEN}


def together(*servers):
    for server in servers:
        server.spawn()
    for server in servers:
        until(lambda server=server: server.is_ready() and "degraded" not in server.http.get("/readyz").text, 60)


@in_namespace
def test_hosts_serve_over_tls_through_a_cut_link_and_a_new_retriever(launch, authority, tmp_path):
    with closing(Network()) as network, closing(Origin(address=network.address)) as origin:
        common = {"started": False, "authority": authority, "fetch_allow_networks": network.address}
        common |= trusting(authority, tmp_path / "ca.pem")
        places = {name: network.host() for name in ("r1", "r2", "r3", "r4")}
        ring = {name: launch("retriever", name, **place, **common) for name, place in places.items()}
        three = {name: ring[name] for name in ("r1", "r2", "r3")}
        fronts = [launch("frontend", f, retrievers=three, flags=["--open"], **network.host(), **common) for f in "ab"]
        together(*ring.values(), *fronts)

        urls = stories(origin, range(1000, 1200), spread=False)
        for front in fronts:
            assert_own_stories(front.batches(urls))
        assert len(origin.seen) == 200

        with Load(fronts, origin, spread=False) as load:
            load.passes(2)
            network.link(places["r2"]["host"], connected=False)
            until(lambda: all("degraded" in front.http.get("/readyz").text for front in fronts))
            load.passes(4)
            network.link(places["r2"]["host"], connected=True)
            until(lambda: all(front.http.get("/readyz").json()["status"] == "ready" for front in fronts))

        grown = launch("frontend", "c", retrievers=ring, **common)
        together(grown)
        before = len(origin.seen)
        assert_own_stories(grown.batches(urls))
        assert 25 < len(origin.seen) - before < 80
        until(lambda: len(ring["r4"].logged("job")) == len(origin.seen) - before)


def test_a_wrong_token_or_authority_is_refused_even_for_a_cached_page(launch, authority, origin, tmp_path):
    retriever = launch("retriever", "r", authority=authority, tier_token=TOKEN)
    right = trusting(authority, tmp_path / "ca.pem")
    [url] = stories(origin, [1])

    def ask(**auth):
        return retriever.http.get(
            "/1.0/articles", params={"url": url}, headers={PROTOCOL_HEADER: str(PROTOCOL)}, **auth
        )

    assert [ask(auth=("pagetext", TOKEN)).status_code for _ in range(2)] == [200, 200]
    assert {ask().status_code, ask(auth=("pagetext", TOKEN.upper())).status_code} == {401}
    assert retriever.http.get("/metrics").status_code == 401
    assert "pagetext_jobs_total" in retriever.http.get("/metrics", auth=("pagetext", TOKEN)).text

    wrongs = {"TOKEN": right | {"tier_token": "x" * 20}, "CA_FILE": trusting(trustme.CA(), tmp_path / "other.pem")}
    for name, settings in wrongs.items():
        front = launch("frontend", name, started=False, retrievers={"r": retriever}, **settings)
        front.spawn()
        until(lambda front=front: front.logged(f"listening on {front.url}"))
        assert (code(front.one(url)), front.is_ready()) == ("unavailable", False)
        assert f"PAGETEXT_TIER_{name}" in front.logged("retriever is down")[0]["reason"]
        examined = run("doctor", retrievers=f"r={retriever.url}", **settings)
        assert (examined.returncode, f"PAGETEXT_TIER_{name}" in examined.stdout) == (1, True)
    assert "$any" not in retriever.log.read_text()
    assert len(origin.seen) == 1


def test_on_loopback_it_needs_no_token_and_a_retrievers_denied_host_is_not_served(launch, origin):
    retriever = launch("retriever", "r")
    front = launch("frontend", "f", retrievers={"r": retriever})
    [url] = stories(origin, [1])
    assert code(front.one(url)) == "ok"
    refused = front.http.get("/1.0/articles", params={"url": url, "pictures": "stored"})
    assert refused.status_code == 400 and "PAGETEXT_SIGNING_SECRET" in refused.text
    for header in ({"Host": "rebound.example"}, {"Sec-Fetch-Site": "cross-site"}, {"Origin": "https://a.example"}):
        assert retriever.http.get("/1.0/articles", params={"url": url}, headers=header).status_code == 403
    retriever.stop()
    retriever.env["PAGETEXT_DENY_HOSTS"] = "h1.localhost"
    retriever.start()
    until(lambda: code(front.one(url)) == "forbidden_address")
    assert code(front.one(url, formats=["text"])) == "forbidden_address"


def test_the_public_port_takes_a_certificate(launch, mode, authority, origin):
    server = launch(mode, authority=authority)
    assert server.url.startswith("https:")
    illustrated = origin.add("/illustrated", page(head='<meta property="og:image" content="/lead.png">'))
    assert server.one(illustrated, pictures="stored")["article"]["image"].startswith(f"{server.url}/1.0/pictures/")
    assert_own_stories(server.batch(stories(origin, [1])))


@pytest.mark.parametrize(
    ("arguments", "settings", "named"),
    [
        ("retriever --host 0.0.0.0", {"tier_token": TOKEN}, "Set PAGETEXT_TLS_CERT_FILE and PAGETEXT_TLS_KEY_FILE."),
        ("retriever --host 0.0.0.0", {"certified": True}, "Set PAGETEXT_TIER_TOKEN."),
        ("frontend", {}, "PAGETEXT_RETRIEVERS"),
        ("frontend", {"retrievers": "a=https://localhost:1", "tier_token": TOKEN}, "Set PAGETEXT_TIER_CA_FILE."),
        ("cluster", {"retrievers": "a=http://localhost:1"}, "Unset PAGETEXT_RETRIEVERS"),
    ],
)
def test_a_role_does_not_start_unsafely(authority, tmp_path, arguments, settings, named):
    settings = certify(authority, "localhost", tmp_path) if "certified" in settings else settings
    ended = run(*arguments.split(), "--port", free_port(), "--data-dir", tmp_path, **settings)
    assert (ended.returncode, named in ended.stderr) == (2, True), ended.stderr
