"""Errors that refuse a whole request, as opposed to one page's failure."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Self

from pydantic import BaseModel

_CODES = {
    400: "bad_request",
    401: "unauthorized",
    403: "forbidden",
    404: "unknown_route",
    405: "method_not_allowed",
    413: "request_too_large",
    429: "rate_limited",
    500: "internal",
    503: "unavailable",
}


class Refusal(Exception):
    def __init__(self, status: int, message: str, headers: Mapping[str, str] | None = None, code: str = "") -> None:
        super().__init__(message)
        self.status, self.message, self.headers = status, message, headers or {}
        self.code = code or _CODES.get(status, "bad_request")


class ErrorShape(BaseModel):
    """How one protocol words a refusal."""

    @classmethod
    @abstractmethod
    def of(cls, refusal: Refusal) -> Self: ...

    @staticmethod
    def status(usual: int) -> int:
        return usual


class Reason(BaseModel):
    code: str
    message: str


class Refused(ErrorShape):
    error: Reason

    @classmethod
    def of(cls, refusal: Refusal) -> Self:
        return cls(error=Reason(code=refusal.code, message=refusal.message))
