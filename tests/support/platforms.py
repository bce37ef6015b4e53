"""Stand-ins for platforms: on loopback, under their own names and TLS. A proxy leads every name to them."""

import select
import socket
import socketserver
import ssl
import threading
from contextlib import suppress
from urllib.parse import urlsplit

import orjson

from tests.support.origin import Origin, Page


def as_json(value, status=200, **headers):
    return Page(orjson.dumps(value), status, {"Content-Type": "application/json; charset=utf-8", **headers})


class StandIns:
    """Any https host is served. The server outlives a test, so each test needs links of its own."""

    def __init__(self, authority):
        self._authority, self._sites, self._routes, self._lock = authority, {}, {}, threading.Lock()
        self.seen = []
        """The addresses that were asked for, in order."""
        self._proxy = socketserver.ThreadingTCPServer(("127.0.0.1", 0), self._tunnel())
        self._proxy.daemon_threads = True
        threading.Thread(target=self._proxy.serve_forever, args=(0.02,), daemon=True).start()
        self.settings = {
            "fetch_proxy": f"http://127.0.0.1:{self._proxy.server_address[1]}",
            "fetch_proxy_filters": True,
        }
        self.server = None

    def add(self, url, page):
        """`page` is as for `Origin.add`. An address with no query answers for any query. Others give 404."""
        self._routes[url] = Page(page) if isinstance(page, str | bytes) else page
        return url

    def reset(self):
        self._routes.clear()
        self.seen.clear()

    def hits(self, host):
        return sum(urlsplit(url).hostname == host for url in self.seen)

    def close(self):
        self._proxy.shutdown()
        self._proxy.server_close()
        for site in self._sites.values():
            site.close()

    def _port_of(self, host):
        def answer(seen):
            self.seen.append(url := f"https://{host}{seen.path}")
            page = self._routes.get(url) or self._routes.get(url.partition("?")[0]) or Page(status=404)
            return page(seen) if callable(page) else page

        with self._lock:
            if host not in self._sites:
                self._authority.issue_cert(host).configure_cert(tls := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER))
                self._sites[host] = Origin(tls)
                self._sites[host].fallback = answer
            return self._sites[host].port

    def _tunnel(self):
        port_of = self._port_of

        class Tunnel(socketserver.StreamRequestHandler):
            rbufsize = 0

            def handle(self):
                method, target, _ = self.rfile.readline().decode().split()
                while self.rfile.readline().strip():
                    pass
                if method != "CONNECT":
                    self.wfile.write(b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n")
                    return
                address = ("127.0.0.1", port_of(target.rpartition(":")[0]))
                with socket.create_connection(address) as site, suppress(OSError):
                    self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
                    other = {site: self.request, self.request: site}
                    while data := (ready := select.select(list(other), [], [])[0][0]).recv(65536):
                        other[ready].sendall(data)

        return Tunnel
