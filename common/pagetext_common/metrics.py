"""One scrape for all the programs of a host.

A gateway sends each scrape to any of its frontends, so each program serves its metrics to the others on a socket.
"""

import asyncio
import socketserver
import threading
from collections.abc import Iterable, Mapping
from contextlib import closing, suppress
from pathlib import Path

import prometheus_client
from prometheus_client import Metric, generate_latest
from prometheus_client.parser import text_string_to_metric_families
from prometheus_client.registry import Collector

MEDIA_TYPE = "text/plain; version=0.0.4; charset=utf-8"
SECONDS = (0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 20, 60)
_TIMEOUT_SECONDS = 2

prometheus_client.disable_created_metrics()  # type: ignore[no-untyped-call]


def offer(socket: str) -> None:
    class Handler(socketserver.BaseRequestHandler):
        def handle(self) -> None:
            with suppress(OSError):
                self.request.sendall(generate_latest())

    Path(socket).unlink(missing_ok=True)
    threading.Thread(
        target=socketserver.UnixStreamServer(socket, Handler).serve_forever, args=(60,), daemon=True
    ).start()


async def scrape(sockets: Mapping[str, str]) -> bytes:
    """Merges each program's metrics, labelled with its name. With no sockets, gives this process's own."""
    if not sockets:
        return generate_latest(_Labelled({"serve": generate_latest()}))
    texts = await asyncio.gather(*map(_read, sockets.values()))
    return generate_latest(_Labelled(dict(zip(sockets, texts, strict=True))))


async def _read(socket: str) -> bytes:
    with suppress(OSError):
        async with asyncio.timeout(_TIMEOUT_SECONDS):
            reader, writer = await asyncio.open_unix_connection(socket)
            with closing(writer):
                return await reader.read()
    return b""


class _Labelled(Collector):
    def __init__(self, texts: Mapping[str, bytes]) -> None:
        self._texts = texts

    def collect(self) -> Iterable[Metric]:
        up = Metric("pagetext_program_up", "Whether the program gave its figures to this scrape.", "gauge")
        families = {up.name: up}
        for program, text in self._texts.items():
            up.add_sample(up.name, {"program": program}, int(bool(text)))
            for family in text_string_to_metric_families(text.decode()):
                merged = families.setdefault(family.name, Metric(family.name, family.documentation, family.type))
                for sample in family.samples:
                    merged.add_sample(sample.name, {"program": program, **sample.labels}, sample.value)
        return families.values()
