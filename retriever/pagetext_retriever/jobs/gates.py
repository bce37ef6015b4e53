"""Who goes next. Every step here takes constant time, however many jobs wait."""

import asyncio
import time
from collections import OrderedDict
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Literal

Reason = Literal["host_slot", "retry_after", "fetch_slot", "extractor"]


class Ticket:
    """One piece of work's place at the gates."""

    def __init__(self) -> None:
        self.clients = 0
        self.gate: Gate | None = None
        self.activity: Literal["fetching", "extracting"] = "fetching"

    @contextmanager
    def awaited(self) -> Iterator[None]:
        """While a client waits for this work, it goes before handed-off work."""
        self._count(+1)
        try:
            yield
        finally:
            self._count(-1)

    def _count(self, change: int) -> None:
        self.clients += change
        if self.gate:
            self.gate.reorder(self)


class Gate:
    """A semaphore with two lanes. `reserve` slots are kept for work that a client waits for."""

    def __init__(self, slots: int, reason: Reason, reserve: int = 0, on_idle: Callable[[], object] = bool) -> None:
        self._slots, self._reason, self._reserve, self._on_idle = slots, reason, reserve, on_idle
        self._used = 0
        self._awaited: OrderedDict[Ticket, asyncio.Future[None]] = OrderedDict()
        self._handed_off: OrderedDict[Ticket, asyncio.Future[None]] = OrderedDict()
        self._pause: asyncio.TimerHandle | None = None
        self._paused_until = 0.0

    @property
    def paused(self) -> bool:
        return self._pause is not None

    @property
    def reason(self) -> Reason:
        return "retry_after" if self.paused else self._reason

    async def enter(self, ticket: Ticket) -> None:
        turn = asyncio.get_running_loop().create_future()
        ticket.gate = self
        (self._awaited if ticket.clients else self._handed_off)[ticket] = turn
        self._admit()
        try:
            await turn
        except asyncio.CancelledError:
            if not turn.cancelled():
                self.leave()
            elif ticket.gate is self:
                ticket.gate = None
                self._awaited.pop(ticket, None)
                self._handed_off.pop(ticket, None)
            raise

    def leave(self) -> None:
        self._used -= 1
        self._admit()

    @asynccontextmanager
    async def slot(self, ticket: Ticket) -> AsyncIterator[None]:
        await self.enter(ticket)
        try:
            yield
        finally:
            self.leave()

    def reorder(self, ticket: Ticket) -> None:
        old, new = (self._handed_off, self._awaited) if ticket.clients else (self._awaited, self._handed_off)
        if ticket in old:
            new[ticket] = old.pop(ticket)
            if not ticket.clients:
                new.move_to_end(ticket, last=False)  # Its client will soon ask again.
            self._admit()

    def pause(self, seconds: float) -> None:
        if time.monotonic() + seconds > self._paused_until:
            if self._pause:
                self._pause.cancel()
            self._paused_until = time.monotonic() + seconds
            self._pause = asyncio.get_running_loop().call_later(seconds, self._resume)

    def _resume(self) -> None:
        self._pause = None
        self._admit()

    def _admit(self) -> None:
        if self.paused:
            return
        for lane, limit in ((self._awaited, self._slots), (self._handed_off, self._slots - self._reserve)):
            while lane and self._used < limit:
                ticket, turn = lane.popitem(last=False)
                ticket.gate = None
                if not turn.cancelled():
                    self._used += 1
                    turn.set_result(None)
        if not self._used:
            self._on_idle()


class HostGates:
    """A gate for each host that is busy or paused."""

    def __init__(self, slots: int) -> None:
        self._slots = slots
        self._gates: dict[str, Gate] = {}

    def __getitem__(self, host: str) -> Gate:
        if host not in self._gates:
            self._gates[host] = Gate(self._slots, "host_slot", on_idle=lambda: self._gates.pop(host, None))
        return self._gates[host]
