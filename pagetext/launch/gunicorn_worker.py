"""Runs one ASGI app on gunicorn, in one event-loop worker."""

import asyncio
import gc
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from socket import AF_UNIX, SO_SNDBUF, SOL_SOCKET
from typing import Any

from gunicorn.app.base import BaseApplication
from gunicorn.workers import gasgi

# Longer than the longest wait that a client may ask for.
GRACEFUL_SECONDS = 65
_BACKLOG = 4096


def run(bind: str, build: Callable[[ExitStack], object], tls: tuple[Path, Path] | None = None) -> None:
    """`build` runs in the worker, and leaves on the stack what must be closed when that ends."""
    resources = ExitStack()
    options = {
        "bind": bind,
        "worker_class": "asgi",
        "asgi_lifespan": "on",
        # The C parser drops the connection when over 64 KB of a request come right behind the last answer.
        "http_parser": "python",
        "backlog": _BACKLOG,
        "control_socket_disable": True,
        "graceful_timeout": GRACEFUL_SECONDS,
        # Longer than nginx keeps an idle connection, and short because a shutdown waits for idle ones.
        "keepalive": 4,
        "limit_request_line": 65536,
        "loglevel": "error",
        "forwarded_allow_ips": "",
        "on_starting": _share_log,
        "post_worker_init": _keep_backlog,
        "worker_exit": lambda _arbiter, _worker: resources.close(),
    }
    if tls:
        options |= {"certfile": str(tls[0]), "keyfile": str(tls[1])}

    class Application(BaseApplication):  # type: ignore[misc]
        def load_config(self) -> None:
            for name, value in options.items():
                self.cfg.set(name, value)

        def load(self) -> object:
            app = build(resources)
            # A batch makes thousands of short-lived objects, and hardly any cycles.
            gc.freeze()
            gc.set_threshold(20_000)
            return app

    gasgi.ASGIProtocol = _Roomy
    Application().run()


class _Roomy(gasgi.ASGIProtocol):  # type: ignore[misc]
    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        """A Unix socket's buffer does not grow by itself, and a batch would take three writes."""
        socket = transport.get_extra_info("socket")
        if socket.family == AF_UNIX:
            socket.setsockopt(SOL_SOCKET, SO_SNDBUF, 1 << 20)
        super().connection_made(transport)


def _share_log(arbiter: Any) -> None:
    arbiter.log.error_log.handlers.clear()
    arbiter.log.error_log.propagate = True


def _keep_backlog(worker: Any) -> None:
    """asyncio listens again with a backlog of 100, which one batch would fill."""

    async def restore() -> None:
        while not worker.servers:
            await asyncio.sleep(0)
        for listener in worker.sockets:
            listener.sock.listen(_BACKLOG)

    worker.backlog_task = worker.loop.create_task(restore())
