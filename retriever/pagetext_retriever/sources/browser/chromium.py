"""One Chromium for one page, and the DevTools protocol over its pipe. Closing the pipe ends all its processes."""

import asyncio
import itertools
import json
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from functools import cache
from typing import IO, Any

from pagetext_retriever.settings import RetrieverSettings

Json = dict[str, Any]

# Interception does not see WebSockets, WebRTC, WebTransport or preconnects. These leave them nowhere to go.
_NO_NETWORK = (
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
)
_OWN_NETWORK = ("unshare", "--user", "--map-current-user", "--net")
_FLAGS = (
    "--headless --remote-debugging-pipe --disable-gpu --disable-software-rasterizer --disable-dev-shm-usage "
    "--no-first-run --disable-background-networking --disable-component-update --disable-breakpad --mute-audio "
    # What a page loads only once it is scrolled into view is in view from the start.
    "--window-size=1280,10000"
).split()
# Chromium wants its pipe as descriptors 3 and 4. It cannot start under RLIMIT_AS, and V8's own limit misses buffers.
_LAUNCH = 'ulimit -c 0; ulimit -d "$0"; exec nice -n 10 "$@" 3<&0 4<&0 </dev/null'
_INHERITED = ("PATH", "HOME", "LANG", "LD_LIBRARY_PATH")
# Chromium ends in good order on SIGTERM. A wrapper script reports a signal as 128 plus its number.
_KILLED_EXITS = {0} | {code for n in (signal.SIGKILL, signal.SIGTERM, signal.SIGINT) for code in (-n, 128 + n)}
_EXIT_SECONDS = 3
# The full Chromium puts a socket two folders below it, and a socket's path holds about 100 bytes.
_LONGEST_TMPDIR = 40


class BrowserGone(Exception):
    """The browser, or the page's process, has ended."""


class CommandFailed(Exception):
    """The browser answered a command with an error."""


class Chromium:
    def __init__(
        self,
        process: subprocess.Popen[bytes],
        reader: asyncio.StreamReader,
        writer: asyncio.StreamWriter,
        log: IO[bytes],
    ) -> None:
        self._process, self._reader, self._writer, self._log = process, reader, writer, log
        self._numbers, self._gone = itertools.count(1), False
        self._calls: dict[int, asyncio.Future[Json]] = {}
        self._page_exit: str | None = None
        self.on_request: Callable[[Json], object] | None = None

    async def call(self, method: str, session: str | None = None, **params: object) -> Json:
        if self._gone:
            raise BrowserGone
        message = {"id": (number := next(self._numbers)), "method": method, "params": params}
        self._writer.write(json.dumps(message | ({"sessionId": session} if session else {})).encode() + b"\0")
        answer = self._calls[number] = asyncio.get_running_loop().create_future()
        try:
            reply = await answer
        finally:
            del self._calls[number]
        if "result" not in reply:
            raise CommandFailed(method) if reply else BrowserGone
        return dict(reply["result"])

    def complaint(self) -> str:
        """The line of its log that best explains a failed start. Later lines could quote the page."""
        lines = os.pread(self._log.fileno(), 20_000, 0).decode(errors="replace").strip().splitlines()
        return next((line for line in lines if "sandbox" in line), lines[-1] if lines else "It said nothing.")[:500]

    async def was_killed(self) -> bool:
        """After a failure, whether a signal from outside ended it or the page's process, as opposed to a crash."""
        deadline = time.monotonic() + _EXIT_SECONDS
        while self._gone and not self._page_exit and self._process.poll() is None and time.monotonic() < deadline:
            await asyncio.sleep(0.05)
        return self._page_exit == "killed" or self._process.poll() in _KILLED_EXITS

    async def listen(self) -> None:
        with suppress(EOFError, OSError, ValueError, asyncio.LimitOverrunError):
            while True:
                # Unlike orjson, this reads the lone surrogates that a script's strings may hold.
                message = json.loads((await self._reader.readuntil(b"\0"))[:-1])
                if (answer := self._calls.get(message.get("id"))) and not answer.done():
                    answer.set_result(message)
                elif message.get("method") == "Fetch.requestPaused" and self.on_request:
                    self.on_request(message["params"])
                elif message.get("method") == "Inspector.targetCrashed":
                    self._fail_calls()
                elif message.get("method") == "Target.targetCrashed":
                    self._page_exit = message["params"]["status"]
        self._fail_calls()

    def _fail_calls(self) -> None:
        self._gone = True
        for answer in self._calls.values():
            if not answer.done():
                answer.set_result({})


@cache
def has_own_network() -> bool:
    """Whether this user may give the browser an empty network namespace, as a second barrier."""
    trial = [*_OWN_NETWORK, "true"]
    return bool(shutil.which(trial[0])) and not subprocess.run(trial, capture_output=True, check=False).returncode


@asynccontextmanager
async def launched(settings: RetrieverSettings) -> AsyncIterator[Chromium]:
    """The browser is killed and cannot clean up, so its profile and temporary files go in a folder that we remove."""
    folder = tempfile.mkdtemp(prefix="render-", dir=None if len(tempfile.gettempdir()) <= _LONGEST_TMPDIR else "/tmp")
    try:
        async with _running(settings, folder) as chromium:
            yield chromium
    finally:
        await asyncio.shield(asyncio.to_thread(shutil.rmtree, folder, ignore_errors=True))


@asynccontextmanager
async def _running(settings: RetrieverSettings, folder: str) -> AsyncIterator[Chromium]:
    command = [
        *("/bin/sh", "-c", _LAUNCH, str(settings.browser_memory_bytes // 1024)),
        *(_OWN_NETWORK if await asyncio.to_thread(has_own_network) else ()),
        *(str(settings.browser), *_FLAGS, *_NO_NETWORK, f"--user-agent={settings.user_agent}"),
        *(() if settings.browser_sandbox else ("--no-sandbox",)),
    ]
    environment = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    environment |= dict.fromkeys(("TMPDIR", "XDG_CONFIG_HOME", "XDG_CACHE_HOME"), folder)
    ours, theirs = socket.socketpair()
    with theirs, tempfile.TemporaryFile() as log:
        reader, writer = await asyncio.open_connection(sock=ours, limit=4 * settings.max_html_bytes + (1 << 20))
        process = subprocess.Popen(
            command, stdin=theirs.fileno(), stdout=log, stderr=log, env=environment, process_group=0
        )
        theirs.close()
        listening = asyncio.create_task((chromium := Chromium(process, reader, writer, log)).listen())
        try:
            yield chromium
        finally:
            listening.cancel()
            writer.transport.abort()
            with suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)
            await asyncio.to_thread(process.wait)
