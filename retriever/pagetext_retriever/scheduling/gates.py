"""Gates: semaphores that choose fairly who goes next, in constant time however many jobs wait."""

import asyncio
import math
import time
from collections import Counter
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import replace
from typing import NamedTuple

from pagetext_common.errors import Failure
from pagetext_common.exchange import JobState, WaitingFor, client_name
from pagetext_common.logs import request_id
from pagetext_retriever.scheduling.lane import Lane, Party

# At a shared gate, a client and a group take no more once they hold this many slots for each that is free.
_CLIENT_SHARE, _GROUP_SHARE = 32, 2


class Ticket:
    """One piece of work's place at the gates."""

    def __init__(self, host: str = "", client: str | None = None) -> None:
        self.clients = 0
        """How many asks wait for the work."""
        self.gate: Gate | None = None
        self.activity: JobState = "fetching"
        self._host, self._client, self._request = host, client_name.get() if client is None else client, ""
        self._listeners: set[Callable[[Failure], None]] = set()

    @property
    def party(self) -> Party:
        """Awaited work is grouped by the request that waits for it, and handed-off work by its host."""
        return self._client, self._request if self.clients else self._host

    @contextmanager
    def awaited(self) -> Iterator[None]:
        """While a client waits for this work, it goes before handed-off work."""
        self._client, self._request = client_name.get(), request_id.get()
        self._count(+1)
        try:
            yield
        finally:
            self._count(-1)

    @contextmanager
    def on_pause(self, listener: Callable[[Failure], None]) -> Iterator[None]:
        """Meanwhile, `listener` is called whenever the work has to wait at a paused gate."""
        self._listeners.add(listener)
        try:
            if self.gate and (pause := self.gate.paused_by):
                listener(pause)
            yield
        finally:
            self._listeners.discard(listener)

    def tell(self, pause: Failure) -> None:
        for listener in self._listeners:
            listener(pause)

    def _count(self, change: int) -> None:
        self.clients += change
        if self.gate:
            self.gate.reorder(self)


class _Place(NamedTuple):
    lane: Lane[Ticket]
    party: Party
    turn: asyncio.Future[None]


class Gate:
    """A semaphore with two lanes: for work that a client waits for, and for handed-off work."""

    def __init__(self, slots: int, reason: WaitingFor, on_idle: Callable[[], object] | None = None) -> None:
        self._slots, self._reason, self._on_idle = slots, reason, on_idle
        self._holders: dict[Ticket, Party] = {}
        self._places: dict[Ticket, _Place] = {}
        self._awaited, self._handed_off = Lane[Ticket](), Lane[Ticket]()
        self._pause: tuple[asyncio.TimerHandle, Failure] | None = None
        self._paused_until = 0.0

    @property
    def reason(self) -> WaitingFor:
        return "retry_after" if self._pause else self._reason

    @property
    def waiting(self) -> int:
        return len(self._places)

    @property
    def is_full(self) -> bool:
        return len(self._holders) >= self._slots

    @property
    def paused_by(self) -> Failure | None:
        """With the seconds that are left as its `retry_after`."""
        left = max(1, math.ceil(self._paused_until - time.monotonic()))
        return replace(self._pause[1], retry_after=left) if self._pause else None

    def is_held_by(self, ticket: Ticket) -> bool:
        return ticket in self._holders

    async def enter(self, ticket: Ticket) -> None:
        turn = asyncio.get_running_loop().create_future()
        self._line_up(ticket, turn)
        try:
            await turn
        except asyncio.CancelledError:
            if not turn.cancelled():
                self.leave(ticket)
            elif ticket in self._places and self._places[ticket].turn is turn:
                self._step_out(ticket)
            raise

    def leave(self, ticket: Ticket) -> None:
        """Does nothing if the ticket holds no slot."""
        if party := self._holders.pop(ticket, None):
            self._count(party, -1)
            self._admit()

    @asynccontextmanager
    async def slot(self, ticket: Ticket) -> AsyncIterator[None]:
        await self.enter(ticket)
        try:
            yield
        finally:
            self.leave(ticket)

    def reorder(self, ticket: Ticket) -> None:
        # A client that has stopped waiting will soon ask again.
        self._line_up(ticket, self._step_out(ticket), first=not ticket.clients)

    def pause(self, seconds: float, cause: Failure) -> None:
        if time.monotonic() + seconds > self._paused_until:
            if self._pause:
                self._pause[0].cancel()
            self._paused_until = time.monotonic() + seconds
            self._pause = asyncio.get_running_loop().call_later(seconds, self._resume), cause
            self._tell(self._places)

    def _resume(self) -> None:
        self._pause = None
        self._admit()

    def _line_up(self, ticket: Ticket, turn: asyncio.Future[None], first: bool = False) -> None:
        place = self._places[ticket] = _Place(self._awaited if ticket.clients else self._handed_off, ticket.party, turn)
        place.lane.add(ticket, place.party, first=first)
        ticket.gate = self
        self._tell([ticket])
        self._admit()

    def _tell(self, tickets: Iterable[Ticket]) -> None:
        if pause := self.paused_by:
            for ticket in tickets:
                ticket.tell(pause)

    def _step_out(self, ticket: Ticket) -> asyncio.Future[None]:
        place, ticket.gate = self._places.pop(ticket), None
        place.lane.remove(ticket, place.party)
        return place.turn

    def _admit(self) -> None:
        if self._pause:
            return
        while self._places and not self.is_full and (ticket := self._next()):
            if not (turn := self._step_out(ticket)).cancelled():
                self._holders[ticket] = ticket.party
                self._count(ticket.party, +1)
                turn.set_result(None)
        if self._on_idle and not self._holders:
            self._on_idle()

    def _next(self) -> Ticket | None:
        return self._awaited.next() or self._handed_off.next()

    def _count(self, party: Party, change: int) -> None:
        """A plain gate does not care who holds its slots."""


class SharedGate(Gate):
    """No party takes every slot, and a quarter is kept for awaited work. While `is_crowded`, all are kept for it."""

    def __init__(self, slots: int, reason: WaitingFor, is_crowded: Callable[[], bool]) -> None:
        super().__init__(slots, reason)
        self._is_crowded = is_crowded
        self._held: Counter[str | Party] = Counter()

    def _next(self) -> Ticket | None:
        free = self._slots - len(self._holders)
        spare = 0 if self._holders and self._is_crowded() else free - self._slots // 4
        return self._next_of(self._awaited, free) or self._next_of(self._handed_off, spare)

    def _next_of(self, lane: Lane[Ticket], free: int) -> Ticket | None:
        def may_go(party: Party) -> bool:
            return self._held[party[0]] < _CLIENT_SHARE * free and self._held[party] < _GROUP_SHARE * free

        return lane.next(may_go) if free > 0 else None

    def _count(self, party: Party, change: int) -> None:
        for holder in (party[0], party):
            self._held[holder] += change
            if not self._held[holder]:
                del self._held[holder]


class HostGates:
    """A gate for each host that is busy or paused."""

    def __init__(self, slots: int) -> None:
        self._slots = slots
        self._gates: dict[str, Gate] = {}

    def __getitem__(self, host: str) -> Gate:
        if host not in self._gates:
            self._gates[host] = Gate(self._slots, "host_slot", on_idle=lambda: self._gates.pop(host, None))
        return self._gates[host]

    def paused_by(self, host: str) -> Failure | None:
        return self._gates[host].paused_by if host in self._gates else None
