"""One extractor process, and the socket over which it takes its tasks."""

import asyncio
import multiprocessing
import os
import pickle
import signal
import socket
from contextlib import suppress
from functools import cached_property
from multiprocessing.process import BaseProcess
from typing import Self, cast

import psutil

from pagetext_retriever.model.document import Document
from pagetext_retriever.workers.serving import LENGTH, serve
from pagetext_retriever.workers.task import Extracted, Task

_PIECE_BYTES = 2 << 20


class Died(Exception):
    """The process ended before it answered."""


class OutOfTime(Exception):
    """The task has had all its CPU time."""


class Extractor:
    def __init__(self, process: BaseProcess, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._process, self._reader, self._writer = process, reader, writer
        self._known_children: list[psutil.Process] = []

    @classmethod
    async def start(cls, memory: int) -> Self:
        ours, theirs = socket.socketpair()
        with theirs:
            process = await asyncio.to_thread(_fork, theirs, memory)
        return cls(process, *await asyncio.open_connection(sock=ours, limit=1 << 20))

    @property
    def is_alive(self) -> bool:
        return not self._reader.at_eof()

    def cpu_seconds(self, running_children: bool = False) -> float:
        """With that of ended children. Finding the others is slow, and is done once, while it sleeps."""
        with suppress(psutil.Error):
            with self._watched.oneshot():
                own = sum(self._watched.cpu_times()[:4])
                is_waiting = running_children and self._watched.status() == "sleeping"
            if not is_waiting:
                return float(own)
            self._known_children = [child for child in self._known_children if child.is_running()] or self._children()
            return float(own + sum(sum(child.cpu_times()[:4]) for child in self._known_children))
        return 0

    async def run(self, task: Task, seconds: float) -> Extracted:
        document = task.document
        try:
            self._writer.write(pickle.dumps((task.with_body(b""), seconds, document.size if document else 0)))
            if document:
                await self._send(document)
            [length] = LENGTH.unpack(await self._reader.readexactly(LENGTH.size))
            result = pickle.loads(await self._reader.readexactly(length))
        except (EOFError, ConnectionError):
            await asyncio.to_thread(self._process.join, 5)
            raise OutOfTime if self._process.exitcode == -signal.SIGPROF else Died from None
        if isinstance(result, Exception):
            raise result
        return cast(Extracted, result)

    def kill(self) -> None:
        children = self._children()
        self._process.kill()
        for child in children:
            with suppress(psutil.Error):
                child.kill()
        with suppress(RuntimeError):  # The loop has ended.
            self._writer.transport.abort()

    async def _send(self, document: Document) -> None:
        """In pieces, so that a large document neither blocks the event loop nor is ever whole in memory."""
        for start in range(0, document.size, _PIECE_BYTES):
            if document.spool is None:
                piece = document.body[start : start + _PIECE_BYTES]
            elif document.size <= _PIECE_BYTES:
                piece = document.spool.read()
            else:
                piece = await asyncio.to_thread(document.spool.read, _PIECE_BYTES, start)
            if self._writer.is_closing():
                raise ConnectionResetError
            self._writer.write(piece)
            await self._writer.drain()

    @cached_property
    def _watched(self) -> psutil.Process:
        return psutil.Process(self._process.pid)

    def _children(self) -> list[psutil.Process]:
        with suppress(psutil.Error):
            return self._watched.children(recursive=True)
        return []


def _fork(connection: socket.socket, memory: int) -> BaseProcess:
    """The first call blocks until the extraction code has loaded."""
    # numpy's thread pool would take most of an extractor's address space.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["pagetext_retriever.workers.preload"])
    process = context.Process(target=serve, args=(connection, memory), daemon=True)
    process.start()
    return process
