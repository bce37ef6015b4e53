"""Logs: one JSON object a line, on standard error. None holds a secret, or more of a URL than its host and digest."""

import logging
import re
import traceback
from contextvars import ContextVar
from datetime import UTC, datetime

import orjson

from pagetext_common.urls import digest, host_of

REQUEST_ID_HEADER = "X-Request-Id"
request_id: ContextVar[str] = ContextVar("request_id", default="")
"""Tasks inherit it, so a job is logged under the request that started it."""

_FRAME = re.compile(r'^  File "(/[^"]+)", line (\d+), in (\S+)$', re.MULTILINE)


def fields(url: str | None = None, **values: object) -> dict[str, object]:
    """For a log call's `extra`."""
    return {"fields": ({"host": host_of(url), "key": digest(url)} if url else {}) | values}


def line(program: str, level: str, message: str, **more: object) -> bytes:
    time = datetime.now(UTC).isoformat(timespec="milliseconds")
    return orjson.dumps({"time": time, "level": level, "program": program, "message": message, **more}, default=str)


class _Json(logging.Formatter):
    def __init__(self, program: str) -> None:
        super().__init__()
        self._program = program

    def format(self, record: logging.LogRecord) -> str:
        # What a library adds to its message, and any exception's text, may quote a URL or a page.
        known = record.name.startswith(("pagetext", "gunicorn"))
        message = (record.getMessage() if known else str(record.msg)).partition("\n")[0]
        more = dict(getattr(record, "fields", {}))
        if request := request_id.get():
            more["request_id"] = request
        if record.exc_info and (error := record.exc_info[1]):
            more["exception"] = type(error).__qualname__
            frames = _FRAME.findall("".join(traceback.format_exception(error)))
            more["frames"] = [f"{file}:{number} {function}" for file, number, function in frames]
        return line(self._program, record.levelname.lower(), message.encode(errors="replace").decode(), **more).decode()


def configure(program: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Json(program))
    logging.basicConfig(handlers=[handler], level=logging.INFO, force=True)
    logging.captureWarnings(True)
    logging._srcfile, logging.logThreads, logging.logMultiprocessing = (
        None,
        False,
        False,
    )  # Collecting these is slow, and they are not logged.
    logging.raiseExceptions = False  # logging's own error report would print the record unredacted.
