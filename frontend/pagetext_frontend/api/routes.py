"""A route, stated once for both the router and the OpenAPI document."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel

from pagetext_frontend.model.refusals import ErrorShape, Refused


@dataclass(frozen=True)
class Route:
    method: Literal["GET", "POST", "DELETE"]
    path: str
    respond: Callable[..., Awaitable[None]]
    """Its docstring is the route's summary."""
    answers: Mapping[int, Any]
    """The type of the JSON for each status, or a type for each media type."""
    query: type[BaseModel] | None = None
    body: type[BaseModel] | type[bytes] | None = None
    key: Literal["secret", "api_key", "token"] | None = "secret"
    errors: type[ErrorShape] = Refused
