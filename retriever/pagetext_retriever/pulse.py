"""Reports the event loop's CPU time from another thread, so that a frontend can tell a slow loop from a frozen one."""

import socketserver
import threading
import time
from contextlib import suppress
from pathlib import Path


def serve_pulse(socket: str) -> None:
    """Call it in the event loop's thread. Any HTTP request on the socket gets that thread's CPU seconds."""
    clock = time.pthread_getcpuclockid(threading.get_ident())

    class Handler(socketserver.BaseRequestHandler):
        def handle(self) -> None:
            with suppress(OSError):
                self.request.recv(65536)
                self.request.sendall(b"HTTP/1.0 200 OK\r\n\r\n%.6f" % time.clock_gettime(clock))

    Path(socket).unlink(missing_ok=True)
    server = socketserver.UnixStreamServer(socket, Handler)
    threading.Thread(target=server.serve_forever, args=(60,), daemon=True).start()
