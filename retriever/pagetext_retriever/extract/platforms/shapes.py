"""Checks a platform's JSON against the fields that its reader uses. Other fields are ignored."""

from typing import TypeVar

from pydantic import BaseModel, ValidationError

from pagetext_common.errors import OPEN_IT, Code, PageError

Shape = TypeVar("Shape", bound=BaseModel)


def changed_shape() -> PageError:
    """The link is then read as a page."""
    return PageError(Code.UNREADABLE, f"The platform answered with something other than a post. {OPEN_IT}")


def parsed(shape: type[Shape], body: bytes) -> Shape:
    try:
        return shape.model_validate_json(body)
    except ValidationError:
        raise changed_shape() from None
