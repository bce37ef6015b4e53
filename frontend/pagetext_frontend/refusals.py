"""Requests that are turned down whole."""

from collections.abc import Mapping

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
    def __init__(self, status: int, message: str, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(message)
        self.status, self.message, self.headers = status, message, headers or {}
        self.code = _CODES.get(status, "bad_request")
