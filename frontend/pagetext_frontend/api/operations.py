"""Health, readiness, metrics and the queue."""

import asyncio
from collections.abc import Mapping

import orjson
from falcon.asgi import Request, Response

from pagetext_common import metrics
from pagetext_common.exchange import JobStatus, Unreachable
from pagetext_frontend.access.authentication import Authenticator
from pagetext_frontend.api.routes import Route
from pagetext_frontend.lookup.ring import Member, Ring
from pagetext_frontend.model import schemas

_QUEUE_SECONDS = 3


class Operations:
    def __init__(self, access: Authenticator, ring: Ring, programs: Mapping[str, str]) -> None:
        self._access, self._members, self._programs = access, list(ring.members.values()), programs

    def routes(self) -> list[Route]:
        return [
            Route("GET", "/healthz", self.health, {200: schemas.Health}, key=None),
            Route("GET", "/readyz", self.readiness, {200: schemas.Health, 503: schemas.Health}, key=None),
            Route("GET", "/1.0/queue", self.queue, {200: schemas.Queues}),
            Route("GET", "/metrics", self.metrics, {200: {"text/plain": str}}),
        ]

    async def health(self, _req: Request, resp: Response) -> None:
        """Whether the frontend is alive."""
        resp.data = b'{"status":"alive"}'

    async def readiness(self, _req: Request, resp: Response) -> None:
        """Whether a retriever answers."""
        up = sum(member.answers for member in self._members)
        resp.status = 200 if up else 503
        status = "ready" if up == len(self._members) else "degraded" if up else "unavailable"
        resp.data = orjson.dumps({"status": status})

    async def metrics(self, req: Request, resp: Response) -> None:
        """Prometheus metrics of every program on this host. For operators."""
        self._access.admit_operator(req)
        resp.content_type, resp.data = metrics.MEDIA_TYPE, await metrics.scrape(self._programs)

    async def queue(self, req: Request, resp: Response) -> None:
        """The jobs of each retriever. For operators."""
        self._access.admit_operator(req)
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
