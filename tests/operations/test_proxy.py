import select
import socket
import socketserver
import ssl
import threading
from contextlib import closing

import pytest

from tests.support.origin import HTML, Origin, Page, redirect
from tests.support.pages import story
from tests.support.server import code


class Proxy(socketserver.StreamRequestHandler):
    """A forward proxy for which every site is on loopback, but for one that it refuses."""

    rbufsize = 0

    def handle(self):
        method, target, _ = self.rfile.readline().decode().split()
        head = b"".join(iter(self.rfile.readline, b"\r\n"))
        self.server.asked.append((target, b"Proxy-Authorization" in head))
        authority, _, path = target.removeprefix("http://").partition("/")
        if authority.startswith("refused."):
            self.wfile.write(b"HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\n\r\n")
            return
        with socket.create_connection(("127.0.0.1", int(authority.split(":")[1]))) as site:
            if method == "CONNECT":
                self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            else:
                site.sendall(f"GET /{path} HTTP/1.0\r\nHost: {authority}\r\n\r\n".encode())
            other = {site: self.request, self.request: site}
            while data := (ready := select.select(list(other), [], [])[0][0]).recv(65536):
                other[ready].sendall(data)


@pytest.fixture
def proxy():
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Proxy) as server:
        server.asked, server.daemon_threads = [], True
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


def test_every_fetch_goes_through_the_proxy_that_is_set(proxy, launch, origin, authority, tmp_path):
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    authority.issue_cert("site.test").configure_cert(tls := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER))
    server = launch(
        "serve",
        env={"SSL_CERT_FILE": str(tmp_path / "ca.pem"), "no_proxy": "*"},
        fetch_allow_networks="",
        deny_hosts="denied.test",
        fetch_proxy=f"http://me:password@127.0.0.1:{proxy.server_address[1]}",
        fetch_proxy_filters="True ",
    )
    with closing(Origin(tls)) as secure:
        through = [site.add("/a", story("a"), "site.test") for site in (origin, secure)]
        assert list(map(code, server.batch(through))) == ["ok", "ok"]
        assert code(server.one(secure.url("/a", "refused.test"))) == "forbidden_address"
    assert [authorised for _, authorised in proxy.asked] == [True] * 3
    onward = origin.add("/b", redirect(origin.url("/a", "denied.test")), "site.test")
    refused = [origin.url("/a"), origin.url("/a", "localhost"), onward]
    assert list(map(code, server.batch(refused))) == ["forbidden_address"] * 3
    assert len(proxy.asked) == 4
    stray = Page(story("a"), headers=HTML | {"X-Note": "a\r\nline with no colon"})
    with closing(Origin(tls)) as secure:
        assert (
            list(map(code, server.batch([site.add("/c", stray, "site.test") for site in (origin, secure)])))
            == ["ok"] * 2
        )
    assert [authorised for _, authorised in proxy.asked[4:]] == [True] * 4
