"""The routes that say how the server itself is doing."""

import asyncio

import orjson
from falcon.asgi import App, Request, Response

from pagetext_common.exchange import JobStatus, Unreachable
from pagetext_frontend.ring import Member, Ring

_QUEUE_SECONDS = 3


class Operations:
    def __init__(self, ring: Ring) -> None:
        self._members = list(ring.members.values())

    def add_to(self, app: App[Request, Response]) -> None:
        app.add_route("/healthz", self, suffix="health")
        app.add_route("/readyz", self, suffix="ready")
        app.add_route("/1.0/queue", self, suffix="queue")

    async def on_get_health(self, _req: Request, resp: Response) -> None:
        resp.data = b'{"status":"alive"}'

    async def on_get_ready(self, _req: Request, resp: Response) -> None:
        up = sum(member.up and member.seen for member in self._members)
        resp.status = 200 if up else 503
        status = "ready" if up == len(self._members) else "degraded" if up else "unavailable"
        resp.data = orjson.dumps({"status": status})

    async def on_get_queue(self, _req: Request, resp: Response) -> None:
        queues = await asyncio.gather(*map(_jobs, self._members))
        retrievers = [
            {"name": member.name, "up": jobs is not None, "jobs": jobs or []}
            for member, jobs in zip(self._members, queues, strict=True)
        ]
        resp.data = orjson.dumps({"retrievers": retrievers})


async def _jobs(member: Member) -> list[JobStatus] | None:
    try:
        return await asyncio.wait_for(member.retriever.jobs(), _QUEUE_SECONDS) if member.up else None
    except (Unreachable, TimeoutError):
        return None
