"""Runs one ASGI app on gunicorn, in one event-loop worker."""

import asyncio
import gc
import os
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

# Longer than the longest wait that a client may ask for.
GRACEFUL_SECONDS = 65
_BACKLOG = 4096
# gunicorn reads these, some as soon as it is imported. They are meant for other programs.
_FOREIGN = ("WEB_CONCURRENCY", "FORWARDED_ALLOW_IPS", "SENDFILE", "GUNICORN_", "LISTEN_FDS", "LISTEN_PID")


def run(bind: str, build: Callable[[ExitStack], object], tls: tuple[Path, Path] | None = None) -> None:
    """`build` runs in the worker, and leaves on the stack what must be closed when that ends."""
    for name in [name for name in os.environ if name.startswith(_FOREIGN)]:
        del os.environ[name]
    from gunicorn.app.base import BaseApplication
    from gunicorn.workers import gasgi

    from pagetext.launch.client_connection import ClientConnection, drop_stalled

    def on_start(worker: Any) -> None:
        worker.own_tasks = [worker.loop.create_task(work(worker)) for work in (_keep_backlog, drop_stalled)]

    resources = ExitStack()
    options = {
        "bind": bind,
        "workers": 1,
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
        "post_worker_init": on_start,
        "worker_exit": lambda _arbiter, _worker: resources.close(),
    }
    if tls:
        options |= {"certfile": str(tls[0]), "keyfile": str(tls[1])}

    class Application(BaseApplication):  # type: ignore[misc]
        def load_config(self) -> None:
            for name, value in options.items():
                self.cfg.set(name, value)

        def load(self) -> object:
            gc.disable()  # Imports make many objects, and little garbage.
            app = build(resources)
            gc.freeze()
            gc.enable()
            return app

    gasgi.ASGIProtocol = ClientConnection
    Application().run()


def _share_log(arbiter: Any) -> None:
    arbiter.log.error_log.handlers.clear()
    arbiter.log.error_log.propagate = True


async def _keep_backlog(worker: Any) -> None:
    """asyncio listens again with a backlog of 100, which one batch would fill."""
    while not worker.servers:
        await asyncio.sleep(0)
    for listener in worker.sockets:
        listener.sock.listen(_BACKLOG)
