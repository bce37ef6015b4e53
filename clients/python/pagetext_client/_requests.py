"""One request: its settings, its retries, its body, and its refusal as an error."""

import json
import time
from typing import Any

import httpx

from pagetext_client._errors import CHECK, PagetextError
from pagetext_client._retries import MOST_RETRIES
from pagetext_client._steps import Plan, Read, Send, Sleep

DEFAULT_URL = "http://127.0.0.1:8000"
MOST_IDLE = 20


def http_options(base_url: str, key: str | None) -> dict[str, Any]:
    return {
        "base_url": httpx.URL(base_url.strip()),
        "headers": {"Accept": "application/x-ndjson"} | ({"Authorization": f"Bearer {key.strip()}"} if key else {}),
        "timeout": httpx.Timeout(90, connect=10),
        # A call can hold its connection for a minute, so with a limit, slow pages would hold up every other call.
        "limits": httpx.Limits(max_connections=None, max_keepalive_connections=MOST_IDLE),
    }


def send(method: str, path: str, deadline: float, **request: Any) -> Plan[httpx.Response]:
    """The first response that is not worth another try. Its body is still to be read."""
    retries = 0
    while True:
        response = yield from Send(method, path, request)
        header = response.headers.get("Retry-After", "")
        pause = int(header) if header.isdecimal() else 1
        retries += response.status_code != 429
        if response.status_code not in (429, 503) or retries > MOST_RETRIES or time.monotonic() + pause > deadline:
            return response
        yield from read_body()  # Frees the connection for the pause.
        yield from Sleep(pause)


def read_body() -> Plan[bytes]:
    chunks = []
    while chunk := (yield from Read()):
        chunks.append(chunk)
    return b"".join(chunks)


def refusal(response: httpx.Response, body: bytes) -> PagetextError:
    try:
        answer = json.loads(body)
        if response.status_code == 422 and "results" in answer:
            reasons = (f"{result['url']}: {result['error']['message']}" for result in answer["results"])
            return PagetextError("\n".join(["No link gave an article.", *reasons]), "no_articles", 422)
        return PagetextError(answer["error"]["message"], answer["error"]["code"], response.status_code)
    except (ValueError, LookupError, TypeError):
        return PagetextError(
            f"{response.url} answered {response.status_code}. {CHECK}", "no_answer", response.status_code
        )
