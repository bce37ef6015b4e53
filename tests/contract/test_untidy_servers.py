"""Servers that break the protocol, or are choosy, in ways that browsers get past."""

import gzip
import socketserver
import ssl
import threading
import zlib
from contextlib import ExitStack, closing, suppress
from datetime import UTC, datetime

import brotli
import pytest
import trustme

from pagetext_retriever.sources.codings import zstd
from tests.support.origin import HTML, Origin, Page, redirect
from tests.support.pages import story
from tests.support.server import code, until

WHOLE = story("a").encode()
OPEN = WHOLE.partition(b"</body>")[0]
FEED = b'<rss version="2.0"><channel><title>Lock</title><item><title>Boats</title></item></channel></rss>'
OK, GZIP, STRAY = b"HTTP/1.1 200 OK\r\n", b"Content-Encoding: gzip\r\n", b"no colon here\r\n"
ZSTD, BROTLI = b"Content-Encoding: zstd\r\n", b"Content-Encoding: br\r\n"
ANUBIS = '<title>Oh noes!</title><script id="anubis_challenge" type="application/json">null</script><p>Wait.</p>'
OLD_ANUBIS = (
    '<h1>Hello</h1><script async type="module" src="/.within.website/x/cmd/anubis/static/js/main.mjs"></script>'
)
OTHER_WALL = """<meta name="robots" content="noindex"><script type="application/json" id="work-challenge">
{"difficulty": 5, "algorithm": "fast"}</script>""" + story("of why there is a wall")


def sized(body, head=b"", missing=0):
    return OK + head + b"Content-Length: %d\r\n\r\n" % (len(body) + missing) + body


def unsized(body, head=b""):
    return OK + head + b"\r\n" + body


def chunked(body, head=b"", end=b"0\r\n\r\n"):
    return OK + head + b"Transfer-Encoding: chunked\r\n\r\n%x\r\n%b\r\n" % (len(body), body) + end


def unfinished(body):
    packer = zlib.compressobj(wbits=31)
    return packer.compress(body) + packer.flush(zlib.Z_SYNC_FLUSH)


def context_of(issued):
    issued.configure_cert(context := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER))
    return context


@pytest.fixture
def raw(authority):
    """Gives the URL of a server that sends these bytes, and closes with no close_notify."""

    def serve(answer, secure=True):
        context = context_of(authority.issue_cert("127.0.0.1"))

        def talk(peer, *_):
            with suppress(OSError), context.wrap_socket(peer, server_side=True) if secure else peer as peer:
                request = peer.recv(65536)
                peer.sendall(answer(request) if callable(answer) else answer)

        site = stack.enter_context(socketserver.ThreadingTCPServer(("127.0.0.1", 0), talk))
        threading.Thread(target=site.serve_forever, args=(0.01,), daemon=True).start()
        stack.callback(site.shutdown)
        return f"http{'s' * secure}://127.0.0.1:{site.server_address[1]}/{id(context)}"

    with ExitStack() as stack:
        yield serve


def outcome(result):
    return "incomplete" if result.get("article", {}).get("incomplete") else code(result)


def test_a_body_is_whole_only_if_something_ends_it(server, raw):
    cases = {
        "no close_notify": (unsized(WHOLE), "ok"),
        "a comment at the end": (unsized(OPEN + b"</HTML >\n<!-- cached -->\n"), "ok"),
        "no end": (unsized(OPEN), "incomplete"),
        "ended by gzip": (unsized(gzip.compress(OPEN), GZIP), "ok"),
        "no trailer": (sized(gzip.compress(WHOLE)[:-8], GZIP), "ok"),
        "ended by deflate": (sized(gzip.compress(OPEN)[:-8], GZIP), "ok"),
        "half a trailer": (chunked(gzip.compress(OPEN)[:-3], GZIP), "ok"),
        "no checksum": (sized(zlib.compress(OPEN)[:-4], b"Content-Encoding: deflate\r\n"), "ok"),
        "unfinished stream": (sized(unfinished(OPEN), GZIP), "incomplete"),
        "zstd": (sized(zstd.compress(OPEN), ZSTD), "ok"),
        "unfinished zstd": (sized(zstd.ZstdCompressor().compress(WHOLE, mode=1), ZSTD), "incomplete"),
        "zstd, cut in its first block": (sized(zstd.compress(WHOLE)[:-9], ZSTD), "unreachable"),
        "zstd bomb": (sized(zstd.compress(b"<p>" * (6 << 20)), ZSTD), "too_large"),
        "brotli": (sized(brotli.compress(OPEN), BROTLI), "ok"),
        "brotli bomb": (sized(brotli.compress(b"<p>" * (6 << 20), quality=1), BROTLI), "too_large"),
        "not compressed after all": (sized(WHOLE, GZIP), "ok"),
        "short": (sized(WHOLE, missing=9), "unreachable"),
        "short gzip": (sized(gzip.compress(WHOLE)[:-8], GZIP, missing=8), "unreachable"),
        "no last chunk": (chunked(OPEN, end=b""), "unreachable"),
        "stray line": (sized(OPEN, STRAY), "ok"),
        "stray lines, chunks": (chunked(gzip.compress(OPEN), STRAY + GZIP + STRAY), "ok"),
        "stray line, no trailer": (sized(gzip.compress(OPEN)[:-8], STRAY + GZIP), "ok"),
        "stray line, no end": (unsized(OPEN, STRAY), "incomplete"),
        "stray line, short": (sized(WHOLE, STRAY, missing=9), "unreachable"),
        "stray line, bomb": (sized(gzip.compress(b"<p>" * (6 << 20), 1), STRAY + GZIP), "too_large"),
    }
    results = server.batch([raw(answer) for answer, _ in cases.values()])
    assert dict(zip(cases, map(outcome, results), strict=True)) == {name: case[1] for name, case in cases.items()}


@pytest.mark.parametrize("secure", [False, True])
def test_cookies_and_redirects_pass_a_stray_header_line(server, raw, secure):
    def site(request):
        if b"Cookie: seen=1" in request:
            return sized(WHOLE, STRAY)
        return b"HTTP/1.1 302 Found\r\n%bSet-Cookie: seen=1%b\r\nLocation: /in\r\n\r\n" % (STRAY, b"; Secure" * secure)

    assert outcome(server.one(raw(site, secure))) == "ok"


def test_a_cut_page_does_not_replace_a_whole_one(brief, raw):
    answers = [sized(WHOLE)]
    url = raw(lambda _: answers[-1], secure=False)
    assert outcome(brief.one(url)) == "ok"
    answers.append(sized(unfinished(OPEN), GZIP))
    assert until(lambda: brief.one(url)["article"]["last_error"])["code"] == "worse_copy"
    assert outcome(brief.one(url)) == "ok"


def test_a_feed_must_be_whole(server, raw, origin):
    def ask(url):
        return server.http.get("/1.0/feeds", params={"url": url})

    for answer in (unsized(FEED), sized(gzip.compress(FEED)[:-8], GZIP), sized(FEED, STRAY)):
        assert "Boats" in ask(raw(answer)).text
    assert "unreachable" in ask(raw(unsized(FEED[:-20]))).text
    assert "not_found" in ask(origin.add("/gone", Page(bytes(40 << 20), 404))).text
    assert "Boats" in ask(origin.add("/walled", behind(ANUBIS, Page(FEED)))).text


@pytest.mark.parametrize("cookie", [b"town=K\xf6ln", "town=Köln".encode(), b"st\xe4dte=2", "町=東京".encode()])
def test_a_cookie_comes_back_byte_for_byte(server, origin, cookie):
    origin.add("/in", story("a"))
    assert code(server.one(origin.add("/door", redirect("in", **{"Set-Cookie": cookie.decode("latin-1")})))) == "ok"
    assert origin.seen[1].headers["Cookie"].encode("latin-1") == cookie


def behind(wall, page, status=200):
    return lambda seen: Page(wall, status) if "Mozilla" in seen.headers["User-Agent"] else page


@pytest.mark.parametrize(("wall", "status"), [(ANUBIS, 200), (ANUBIS, 401), (OLD_ANUBIS, 200), (OTHER_WALL, 200)])
def test_a_proof_of_work_is_asked_once_more_by_plain_name(server, origin, wall, status):
    assert server.one(origin.add("/a", behind(wall, Page(story("a")), status)))["article"]["title"] == "Story a"
    assert [seen.headers["User-Agent"].partition("/")[0] for seen in origin.seen] == ["Mozilla", "pagetext"]
    assert code(server.one(origin.add("/stays", Page(wall, status)))) == "blocked"
    assert origin.hits("/stays") == 2


def test_an_article_that_quotes_a_wall_is_none(server, origin):
    quoting = story("a").replace("</p>", "</p><pre>" + OLD_ANUBIS.replace("<", "&lt;") + "</pre>", 1)
    assert (code(server.one(origin.add("/a", quoting))), len(origin.seen)) == ("ok", 1)


def test_the_operators_user_agent_is_never_replaced(narrow, origin):
    assert (code(narrow.one(origin.add("/a", ANUBIS))), len(origin.seen)) == ("blocked", 1)


def test_a_page_behind_a_wall_is_revalidated(brief, origin):
    url = origin.add("/a", behind(ANUBIS, Page(story("a"), headers=HTML | {"ETag": '"1"'})))
    until(lambda: code(brief.one(url)) == "ok" and len(origin.seen) >= 4)
    assert origin.seen[3].headers["If-None-Match"] == '"1"'


def test_a_language_is_asked_for_and_a_site_rule_wins(launch, origin, tmp_path):
    (rules := tmp_path / "rules").mkdir()
    (rules / "ruled.localhost.txt").write_text("http_header(accept-language): fr\nhttp_header(user-agent): Mozilla/4\n")
    server = launch("serve", accept_language="de-CH, de;q=0.8", site_rules=rules)
    assert code(server.one(origin.add("/a", story("a")))) == "ok"
    assert code(server.one(origin.add("/b", ANUBIS, "ruled.localhost"))) == "blocked"
    assert [seen.headers.get_all("Accept-Language") for seen in origin.seen] == [["de-CH, de;q=0.8"], ["fr"]]


def test_only_a_missing_issuer_is_told_as_a_missing_intermediate(server, authority):
    alone, rooted = (
        authority.create_child_ca().issue_cert("127.0.0.1"),
        (stranger := trustme.CA()).issue_cert("127.0.0.1"),
    )
    for issued, chain in ((alone, []), (rooted, [stranger.cert_pem])):
        parts = (issued.private_key_pem, issued.cert_chain_pems[0], *chain)
        issued.private_key_and_cert_chain_pem = trustme.Blob(b"".join(part.bytes() for part in parts))
    expired = authority.issue_cert("127.0.0.1", not_after=datetime(2020, 1, 1, tzinfo=UTC))
    for issued in (alone, rooted, expired, authority.issue_cert("other.localhost")):
        with closing(Origin(context_of(issued))) as site:
            error = server.one(site.add("/a", story("a")))["error"]
        assert (error["code"], "intermediate" in error["message"]) == ("tls_error", issued is alone)


def test_a_later_page_may_be_walled_or_cut(server, origin):
    first = story("a").replace("</head>", '<link rel="next" href="a?page=2"></head>')
    second = story("b").replace("Story b", "Story a").partition("</body>")[0]
    origin.add(
        "/a?page=2", behind(ANUBIS, Page(unfinished(second.encode()), headers=HTML | {"Content-Encoding": "gzip"}))
    )
    article = server.one(origin.add("/a", first))["article"]
    assert (article["page_count"], article["incomplete"]) == (2, True)


def test_a_cut_page_is_still_incomplete_when_extracted_again(launch, raw, tmp_path):
    asked = []
    url = raw(lambda request: asked.append(request) or sized(unfinished(OPEN), GZIP), secure=False)
    server = launch("serve")
    assert outcome(server.one(url)) == "incomplete"
    server.stop()
    (rules := tmp_path / "rules").mkdir()
    (rules / "127.0.0.1.txt").write_text("title: 'Ruled'\n")
    server, visits = launch("serve", site_rules=rules), len(asked)
    until(lambda: server.one(url)["article"]["title"] == "Ruled", 10)
    assert (outcome(server.one(url)), len(asked)) == ("incomplete", visits)
