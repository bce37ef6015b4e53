import gzip
import itertools
import socket
import ssl
import threading
from contextlib import closing, suppress

import h2.config
import h2.connection
import h2.events
import pytest
import trustme

from tests.support.origin import HTML, Origin, Page, free_port, redirect
from tests.support.pages import pdf, story
from tests.support.server import code


def tls(authority, name="127.0.0.1"):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert(name).configure_cert(context)
    return context


def test_each_bad_page_fails_alone(server, origin):
    def stall():
        yield b"<html><body>"
        origin.closing.wait()

    bomb = Page(gzip.compress(bytes(40 << 20)), headers=HTML | {"Content-Encoding": "gzip"})
    picture = Page(b"\x89PNG\r\n\x1a\n" + bytes(2000), headers={"Content-Type": "image/png"})
    expected = {
        origin.add("/good", story("a")): ("ok", None),
        origin.url("/none"): ("not_found", "404"),
        origin.add("/500", Page(status=500)): ("http_error", "500"),
        origin.add("/418", Page(status=418)): ("http_error", "418"),
        origin.add("/loop", redirect(origin.url("/loop"))): ("too_many_redirects", "10"),
        origin.add("/stall", Page(stall())): ("timeout", "6 s"),
        origin.add("/bomb", bomb): ("too_large", "15,728,640"),
        origin.add("/picture", picture): ("unsupported_type", "image/png"),
        origin.add("/torn", pdf()[:600]): ("unreadable", "damaged"),
        origin.add("/to-file", redirect("file:///etc/hostname")): ("invalid_url", "redirects"),
        f"http://127.0.0.1:{free_port()}/": ("unreachable", "127.0.0.1"),
        "file:///etc/hostname": ("invalid_url", "http"),
        "no URL at all": ("invalid_url", "example.com"),
    }
    results = server.batch(list(expected))
    assert [code(result) for result in results] == [wanted for wanted, _ in expected.values()]
    for result, (_, word) in list(zip(results, expected.values(), strict=True))[1:]:
        error = result["error"]
        assert word in error["message"]
        assert error["retryable"] == ("retry_after" in error)
        assert error["retryable"] == (error["code"] in ("timeout", "unreachable") or word == "500")
    assert results[1]["error"]["origin_status"] == 404


def test_a_failure_is_remembered(server, origin):
    assert [code(server.one(origin.url("/none"))) for _ in range(3)] == ["not_found"] * 3
    assert len(origin.seen) == 1


def test_what_a_browser_opens_is_opened(server, origin):
    def picky(seen):
        return Page(story("a")) if "text/html" in seen.headers["Accept"] else Page(status=406)

    origin.add("/caf%C3%A9%20noir", story("a"))
    urls = [
        origin.add("/picky", picky),
        origin.add("/header", Page(story("a"), headers=HTML | {"X-Policy": "x" * 20_000})),
        origin.add("/idn", story("a"), "bücher.localhost"),
        origin.add("/underscore", story("a"), "my_blog.localhost"),
        origin.add("/raw", redirect("café noir".encode().decode("latin-1"))),
    ]
    assert [code(result) for result in server.batch(urls)] == ["ok"] * 5
    assert {"xn--bcher-kva.localhost", "my_blog.localhost"} <= {seen.host for seen in origin.seen}


def test_the_bytes_decide_what_a_document_is(server, origin):
    urls = [
        origin.add("/a.pdf", Page(story("a"), headers={"Content-Type": "application/pdf"})),
        origin.add("/a.html", pdf()),
        origin.add("/notes", Page("Write <b> for bold.", headers={"Content-Type": "text/plain"})),
    ]
    articles = [result["article"] for result in server.batch(urls)]
    assert [article["kind"] for article in articles] == ["html", "pdf", "text"]
    assert "&lt;b&gt;" in articles[2]["html"]


def test_cookies_last_for_one_fetch_and_nothing_of_the_client_is_sent(server, origin):
    origin.add("/in", story("a"))
    first = origin.add("/door", redirect("in", **{"Set-Cookie": "visit=1; Path=/"}))
    server.http.post("/1.0/articles", json={"urls": [first]}, headers={"Cookie": "mine=1", "Referer": "http://a/"})
    server.one(origin.add("/later", story("b")))
    assert [seen.headers["Cookie"] for seen in origin.seen] == [None, "visit=1", None]
    assert set(origin.seen[0].headers) == {"Host", "User-Agent", "Accept", "Accept-Encoding", "Accept-Language"}


@pytest.mark.parametrize(
    ("label", "chunk", "wanted"),
    [("audio/mpeg", b"\xff\xfb\x90" + bytes(4093), "unsupported_type"), ("text/html", b"<p>la" * 9999, "too_large")],
    ids=["audio", "html"],
)
def test_an_endless_stream_ends(server, origin, label, chunk, wanted):
    assert code(server.one(origin.add("/a", Page(itertools.repeat(chunk), headers={"Content-Type": label})))) == wanted


def test_only_a_trusted_certificate_for_the_right_name_is_accepted(server, authority):
    contexts = [tls(authority), tls(trustme.CA()), tls(authority, "other.localhost")]
    codes = []
    for context in contexts:
        with closing(Origin(context)) as origin:
            codes.append(code(server.one(origin.add("/a", story("a")))))
    assert codes == ["ok", "tls_error", "tls_error"]


def test_a_site_that_resets_http2_is_asked_again_over_http1(server, authority):
    context = tls(authority)
    context.set_alpn_protocols(["h2", "http/1.1"])
    spoken = []

    def talk(raw):
        with suppress(OSError), context.wrap_socket(raw, server_side=True) as peer:
            spoken.append(peer.selected_alpn_protocol())
            if spoken[-1] != "h2":
                peer.recv(65536)
                body = story("a").encode()
                peer.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%b" % (len(body), body))
                return
            connection = h2.connection.H2Connection(h2.config.H2Configuration(client_side=False))
            connection.initiate_connection()
            while data := peer.recv(65536):
                for event in connection.receive_data(data):
                    if isinstance(event, h2.events.RequestReceived):
                        connection.reset_stream(event.stream_id, error_code=2)
                peer.sendall(connection.data_to_send())

    def accept():
        for _ in range(2):
            threading.Thread(target=talk, args=(listener.accept()[0],), daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=accept, daemon=True).start()
        assert code(server.one(f"https://127.0.0.1:{listener.getsockname()[1]}/h2", refresh=True)) == "ok"
    assert spoken == ["h2", "http/1.1"]
