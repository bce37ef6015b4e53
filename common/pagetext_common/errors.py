"""Why a page has no article, or a command cannot run."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Self

import orjson


class Code(StrEnum):
    UNREACHABLE = "unreachable"
    TIMEOUT = "timeout"
    UNAVAILABLE = "unavailable"
    INTERNAL = "internal"
    HTTP_ERROR = "http_error"
    INVALID_URL = "invalid_url"
    FORBIDDEN_ADDRESS = "forbidden_address"
    TLS_ERROR = "tls_error"
    NOT_FOUND = "not_found"
    BLOCKED = "blocked"
    TOO_MANY_REDIRECTS = "too_many_redirects"
    TOO_LARGE = "too_large"
    UNSUPPORTED_TYPE = "unsupported_type"
    UNREADABLE = "unreadable"
    NO_CONTENT = "no_content"
    WORSE_COPY = "worse_copy"


_PASSING = {Code.UNREACHABLE, Code.TIMEOUT, Code.UNAVAILABLE, Code.INTERNAL}

OPEN_IT = "Open it in your browser instead."
NO_SUCH_NAME = "was not found. Check its spelling."
TRY_LATER = "Try again later."
REPORT_IT = "Try again, and if it lasts, ask the operator to look in the server's log."


@dataclass(frozen=True, slots=True)
class Failure:
    code: Code
    message: str
    origin_status: int | None = None
    retry_after: int | None = None

    @property
    def retryable(self) -> bool:
        if self.code is Code.HTTP_ERROR and self.origin_status is not None:
            return self.origin_status in (408, 429) or 500 <= self.origin_status < 600
        return self.code in _PASSING

    def to_json(self) -> bytes:
        return orjson.dumps(self.to_fields())

    def to_fields(self) -> dict[str, object]:
        fields = {
            "code": self.code,
            "message": self.message,
            "retryable": self.retryable,
            "origin_status": self.origin_status,
            "retry_after": self.retry_after,
        }
        return {name: value for name, value in fields.items() if value is not None}

    @classmethod
    def from_json(cls, data: bytes) -> Self:
        return cls.from_fields(orjson.loads(data))

    @classmethod
    def from_fields(cls, fields: Mapping[str, Any]) -> Self:
        return cls(Code(fields["code"]), fields["message"], fields.get("origin_status"), fields.get("retry_after"))


class PageError(Exception):
    """Carries a Failure out of a stage. Its arguments survive pickling, so it crosses processes too."""

    def __init__(self, code: Code, message: str, origin_status: int | None = None, retry_after: int | None = None):
        super().__init__(code, message, origin_status, retry_after)
        self.failure = Failure(code, message, origin_status, retry_after)


class SetupError(Exception):
    """A configuration mistake that the operator can fix. The command line prints the message alone."""
