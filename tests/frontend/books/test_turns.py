import asyncio
import threading

import pytest

from pagetext_frontend.books.turns import Turns
from pagetext_frontend.model.refusals import Refusal


def test_endless_books_hold_up_only_their_own_client():
    done = threading.Event()

    def endless():
        while not done.wait(0.01):
            yield

    async def ask():
        turns = Turns(seconds_in_line=0.1)
        long = [asyncio.create_task(turns.run(client, endless())) for client in "aaaabb"]
        try:
            await asyncio.sleep(0)
            with pytest.raises(Refusal, match="this client's other books"):
                await turns.run("a", endless())
            await asyncio.wait_for(turns.run("c", steps := iter([None] * 3)), 30)
            assert (list(steps), any(task.done() for task in long)) == ([], False)
        finally:
            done.set()
            await asyncio.gather(*long)

    asyncio.run(ask())
