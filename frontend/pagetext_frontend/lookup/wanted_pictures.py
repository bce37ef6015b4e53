"""Hands off the pictures of pages whose jobs have ended since their asks were answered."""

from contextlib import suppress

from pagetext_common import entry
from pagetext_common.errors import Code
from pagetext_common.exchange import Unreachable, client_name, has_several_clients
from pagetext_common.listing import Listing
from pagetext_frontend.lookup.pictures import Pictures
from pagetext_frontend.lookup.replies import found_in
from pagetext_frontend.lookup.ring import Member


async def collect_wanted(pictures: Pictures, several_clients: bool, member: Member) -> None:
    """A page that is not reported as done, as when the queue is full, is offered again."""
    has_several_clients.set(several_clients)
    done: list[str] = []
    with suppress(Unreachable):
        while pages := await member.retriever.take_wanted(done):
            done = []
            for page, stored in zip(pages, await member.retriever.stored([page.url for page in pages]), strict=True):
                if stored and entry.is_whole(page.url, stored):
                    client_name.set(page.client)
                    found = found_in("retriever", page.url, stored, ())
                    refused = await pictures.hand_off(page.url, found, Listing.unpack(found.pictures).keys().values())
                    if any(failure.code is Code.UNAVAILABLE for failure in refused.values()):
                        continue
                done.append(page.url)
