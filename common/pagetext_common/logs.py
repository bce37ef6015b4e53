"""Logs: one JSON object a line, on standard error."""

import logging
import traceback
from datetime import UTC, datetime

import orjson


class _Json(logging.Formatter):
    def __init__(self, program: str) -> None:
        super().__init__()
        self._program = program

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "program": self._program,
            "message": record.getMessage(),
        }
        if record.exc_info and record.exc_info[0]:
            line["exception"] = "".join(traceback.format_exception(*record.exc_info))
        return orjson.dumps(line).decode()


def configure(program: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Json(program))
    logging.basicConfig(handlers=[handler], level=logging.INFO, force=True)
