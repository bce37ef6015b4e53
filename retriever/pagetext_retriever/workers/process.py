"""One extractor process, and the socket over which it takes its tasks."""

import asyncio
import multiprocessing
import os
import pickle
import signal
import socket
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.process import BaseProcess
from typing import Self, TypeVar, cast

import psutil

from pagetext_retriever.workers.serving import LENGTH, serve

T = TypeVar("T")


class Died(Exception):
    """The process ended before it answered."""


class OutOfTime(Exception):
    """The task has had all its CPU time."""


class Extractor:
    def __init__(self, process: BaseProcess, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._process, self._reader, self._writer = process, reader, writer

    @classmethod
    async def start(cls, memory: int) -> Self:
        ours, theirs = socket.socketpair()
        with theirs:
            process = await asyncio.to_thread(_fork, theirs, memory)
        return cls(process, *await asyncio.open_connection(sock=ours, limit=1 << 20))

    @property
    def is_alive(self) -> bool:
        return not self._reader.at_eof()

    def cpu_seconds(self) -> float:
        with suppress(psutil.Error):
            return float(sum(psutil.Process(self._process.pid).cpu_times()[:2]))
        return 0

    async def run(self, work: Callable[[], T], seconds: float) -> T:
        try:
            self._writer.write(pickle.dumps((work, seconds)))
            del work
            [length] = LENGTH.unpack(await self._reader.readexactly(LENGTH.size))
            result = pickle.loads(await self._reader.readexactly(length))
        except (EOFError, ConnectionError):
            await asyncio.to_thread(self._process.join, 5)
            raise OutOfTime if self._process.exitcode == -signal.SIGPROF else Died from None
        if isinstance(result, Exception):
            raise result
        return cast(T, result)

    def kill(self) -> None:
        self._process.kill()
        with suppress(RuntimeError):  # The loop has ended.
            self._writer.transport.abort()


def _fork(connection: socket.socket, memory: int) -> BaseProcess:
    """The first call blocks until the extraction code has loaded."""
    # numpy's thread pool would take most of an extractor's address space.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["pagetext_retriever.workers.preload"])
    process = context.Process(target=serve, args=(connection, memory), daemon=True)
    process.start()
    return process
