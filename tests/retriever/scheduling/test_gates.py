import asyncio
from contextlib import nullcontext

from pagetext_common.exchange import client_name
from pagetext_common.logs import request_id
from pagetext_retriever.scheduling.gates import Gate, SharedGate, Ticket


async def admitted(gate, parties, stay=False):
    """The parties, in the order in which they got a slot. One with no request is handed off."""
    order = []

    async def work(client, request):
        client_name.set(client)
        request_id.set(request)
        ticket = Ticket()
        with ticket.awaited() if request else nullcontext():
            async with gate.slot(ticket):
                order.append(client + request)
                await asyncio.sleep(60 if stay else 0)

    tasks = [asyncio.create_task(work(*party)) for party in parties]
    await asyncio.wait(tasks, timeout=0 if stay else None)
    return order


def test_clients_take_turns_and_so_do_the_requests_of_one():
    parties = [("a", "1")] * 4 + [("a", "2"), ("c", ""), ("b", "1")]
    assert asyncio.run(admitted(Gate(1, "extractor"), parties)) == ["a1", "a1", "b1", "a2", "a1", "a1", "c"]


def test_no_request_takes_every_slot_of_a_shared_gate():
    order = asyncio.run(admitted(SharedGate(12, "fetch_slot", bool), [("a", "1")] * 20 + [("a", "2")], stay=True))
    assert order == ["a1"] * 8 + ["a2"]


def test_handed_off_work_waits_while_the_spool_is_crowded():
    gate = SharedGate(12, "fetch_slot", lambda: True)
    assert asyncio.run(admitted(gate, [("a", "")] * 3 + [("b", "1")], stay=True)) == ["a", "b1"]
