"""A real HTTP origin on loopback that records what it is asked."""

import socket
import threading
import time
import uuid
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

HTML = {"Content-Type": "text/html; charset=utf-8"}


@dataclass
class Page:
    """`body` may be an iterable of chunks. Nothing is sent until `hold` is set and `delay` has passed."""

    body: object = b""
    status: int = 200
    headers: dict = field(default_factory=lambda: dict(HTML))
    delay: float = 0
    hold: threading.Event | None = None


@dataclass
class Seen:
    host: str
    path: str
    headers: Message
    body: bytes


class _Server(ThreadingHTTPServer):
    request_queue_size = 1024

    def handle_error(self, request, client_address):
        """Clients hang up on purpose."""


class Origin:
    """Every name under .localhost leads here, so one origin can be many hosts."""

    def __init__(self, tls=None, address="127.0.0.1", port=0):
        self.routes = {}
        self.fallback = Page(status=404)
        self.seen = []
        self.connections = 0
        self.busiest = Counter()
        self.closing = threading.Event()
        self._active = Counter()
        self._lock = threading.Lock()
        # Ports are reused and caches outlive a test, so each origin has paths of its own.
        self.prefix = f"/{uuid.uuid4().hex[:8]}"
        self._server = _Server((address, port), self._handler())
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True, do_handshake_on_connect=False)
        self._scheme = "https" if tls else "http"
        self.address, self.port = self._server.server_address
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def url(self, path, host=None):
        return f"{self._scheme}://{host or self.address}:{self.port}{self.prefix}{path}"

    def add(self, path, page, host=None):
        """`page` is a Page, a body, or a function from the request to a Page."""
        self.routes[path] = Page(page) if isinstance(page, str | bytes) else page
        return self.url(path, host)

    def hits(self, path):
        return sum(seen.path == path for seen in self.seen)

    def close(self):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()

    def _respond(self, request):
        host, sent = (
            request.headers["Host"].rpartition(":")[0],
            request.rfile.read(int(request.headers["Content-Length"] or 0)),
        )
        seen = Seen(host, request.path.removeprefix(self.prefix), request.headers, sent)
        with self._lock:
            self.seen.append(seen)
            self._active[seen.host] += 1
            self.busiest[seen.host] = max(self.busiest[seen.host], self._active[seen.host])
        page = self.routes.get(seen.path, self.fallback)
        page = page(seen) if callable(page) else page
        while page.hold and not page.hold.wait(0.05) and not self.closing.is_set():
            pass
        time.sleep(page.delay)
        with self._lock:
            self._active[seen.host] -= 1
        body = page.body.encode() if isinstance(page.body, str) else page.body
        request.send_response(page.status)
        for name, value in page.headers.items():
            request.send_header(name, value)
        if isinstance(body, bytes):
            request.send_header("Content-Length", str(len(body)))
        request.end_headers()
        with suppress(OSError):
            for chunk in [body] if isinstance(body, bytes) else body:
                request.wfile.write(chunk)

    def _handler(self):
        origin = self

        class Handler(BaseHTTPRequestHandler):
            def setup(self):
                with origin._lock:
                    origin.connections += 1
                super().setup()

            def do_GET(self):
                origin._respond(self)

            def do_POST(self):
                origin._respond(self)

            def log_message(self, *_):
                pass

        return Handler


def redirect(location, status=302, **headers):
    return Page(status=status, headers={"Location": location, **headers})


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]
