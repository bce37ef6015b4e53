import pytest

from tests.support.pages import story
from tests.support.server import CLIENTS, key, run


def test_no_key_and_a_wrong_key_get_401_for_a_cached_page_too(keyed, origin):
    query = {"url": origin.add("/a", story("a"))}
    for spelling in ("Bearer secret", "bearer   secret"):
        assert keyed.http.get("/1.0/articles", params=query, headers={"Authorization": spelling}).status_code == 200
    for headers in ({}, key("wrong"), key("secre"), key("SECRET"), {"Authorization": b"Bearer \xff"}):
        answer = keyed.http.get("/1.0/articles", params=query, headers=headers)
        assert (answer.status_code, answer.json()["error"]["code"]) == (401, "unauthorized")
        assert answer.headers["WWW-Authenticate"] == "Bearer"


def test_every_route_but_the_open_ones_refuses_a_stranger(keyed):
    paths = keyed.http.get("/openapi.json").json()["paths"]
    statuses = {(path, keyed.http.request(method, path).status_code) for path in paths for method in paths[path]}
    assert {pair for pair in statuses if pair[1] != 401} == {
        ("/healthz", 200),
        ("/readyz", 200),
        ("/1.0/tokens", 400),
        ("/1.0/pictures/{signature}/{name}", 404),
        ("/parser/{client}/{signature}", 400),
    }
    assert keyed.http.get("/").status_code == 200


def test_five_a_minute_lets_in_five(keyed):
    answers = [keyed.http.post("/1.0/articles", json={"urls": ["x"]}, headers=key("five-secret")) for _ in range(8)]
    assert [answer.status_code for answer in answers] == [200] * 5 + [429] * 3
    assert 1 <= int(answers[-1].headers["Retry-After"]) <= 60
    assert keyed.http.get("/parser?url=x", headers={"x-api-key": "five-secret"}).status_code == 429
    assert keyed.http.get("/1.0/articles?url=x", headers=key("secret")).status_code == 422


@pytest.mark.parametrize("path", ["/1.0/queue", "/metrics"])
def test_only_operators_see_the_inside(keyed, path):
    statuses = [keyed.http.get(path, headers=key(secret)).status_code for secret in ("operator's secret", "secret")]
    assert statuses == [200, 403]


@pytest.mark.parametrize(
    ("peer", "forwarded", "let_in"),
    [
        ("127.0.0.2", None, True),
        ("127.0.0.2", "8.8.8.8", True),
        ("127.0.0.3", None, False),
        ("127.0.0.3", "10.1.2.3", False),
        ("127.0.0.3", "10.1.2.3, 127.0.0.9", False),
        ("127.0.0.9", "10.1.2.3", True),
        ("127.0.0.9", "8.8.8.8, ::ffff:10.1.2.3", True),
        ("127.0.0.9", "10.1.2.3, 8.8.8.8", False),
        ("127.0.0.9", "10.1.2.3, unknown", False),
    ],
)
def test_forwarding_headers_count_only_from_a_trusted_proxy(keyed, peer, forwarded, let_in):
    answer = keyed.get_from(peer, "/parser?url=x", headers={"X-Forwarded-For": forwarded} if forwarded else {})
    assert answer.status_code == (200 if let_in else 401)


def test_a_trusted_network_excuses_neither_a_wrong_key_nor_another_sites_page(keyed):
    assert keyed.get_from("127.0.0.2", "/parser?url=x", headers={"x-api-key": "wrong"}).status_code == 401
    assert keyed.get_from("127.0.0.2", "/parser?url=x", headers={"Sec-Fetch-Site": "cross-site"}).status_code == 403


def test_a_trusted_network_needs_a_known_host_name_and_a_key_does_not(keyed):
    rebound = {"Host": "rebound.example:8000"}
    for path in ("/parser?url=x", "/1.0/articles?url=x", "/1.0/revisions?url=x", "/1.0/feeds?url=x", "/metrics"):
        for headers in (rebound, rebound | {"Origin": "http://rebound.example:8000"}):
            refused = keyed.get_from("127.0.0.2", path, headers=headers)
            assert (refused.status_code, "PAGETEXT_ALLOWED_HOSTS" in refused.text) == (403, True)
    for headers in ({"Host": "read.lan:8000"}, {"Host": "pagetext"}, rebound | {"x-api-key": "secret"}):
        assert keyed.get_from("127.0.0.2", "/parser?url=x", headers=headers).status_code == 200


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.example:8000"},
        {"Host": "localhost.rebound.example"},
        {"Host": "0.0.0.0:8000"},
        {"Origin": "https://elsewhere.example"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_a_web_page_cannot_drive_an_open_server(server, origin, headers):
    url = origin.add("/a", story("a"))
    for path in ("/1.0/articles", "/1.0/retrievals"):
        assert server.http.post(path, json={"url": url}, headers=headers).status_code == 403
    for path in ("/1.0/articles", "/parser", "/parser/a/b", "/1.0/queue"):
        assert server.http.get(path, params={"url": url, "base64_url": ""}, headers=headers).status_code == 403
    assert not origin.seen


def test_an_open_server_answers_its_own_page_under_any_local_name(server):
    for host in ("LocalHost:80", "[::1]:80", "127.0.0.1", "app.localhost"):
        assert server.http.get("/1.0/queue", headers={"Host": host, "Origin": f"http://{host}"}).status_code == 200
    assert server.http.get("/", headers={"Sec-Fetch-Site": "cross-site"}).status_code == 200


def test_cors_is_granted_to_the_listed_origins_alone(keyed):
    asks = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "authorization"}
    for site, granted in (("https://reader.example", "https://reader.example"), ("https://other.example", None)):
        preflight = keyed.http.options("/1.0/articles", headers={"Origin": site} | asks)
        refusal = keyed.http.post("/1.0/articles", headers={"Origin": site})
        assert [a.headers.get("Access-Control-Allow-Origin") for a in (preflight, refusal)] == [granted] * 2
        assert preflight.status_code == 200


def test_an_open_server_binds_beyond_loopback_only_when_told(mode, tmp_path):
    refused = run(mode, "--host", "0.0.0.0", "--data-dir", tmp_path)
    assert refused.returncode == 2
    assert "--open" in refused.stderr


def test_a_mistake_in_the_clients_file_stops_the_start(mode, tmp_path):
    (tmp_path / "clients.toml").write_text(CLIENTS.read_text().replace("5/minute", "5/fortnight"))
    refused = run(mode, "--data-dir", tmp_path, clients_file=tmp_path / "clients.toml")
    assert refused.returncode == 2
    assert "clients.five.rate" in refused.stderr


def test_a_browser_extension_can_be_a_listed_origin(keyed):
    answer = keyed.http.get("/healthz", headers={"Origin": "moz-extension://0a-1b"})
    assert answer.headers["Access-Control-Allow-Origin"] == "moz-extension://0a-1b"
