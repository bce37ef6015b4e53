"""Files that people write, and messages that name the place of a mistake."""

import tomllib
from pathlib import Path
from typing import Annotated, TypeVar

from pydantic import BaseModel, ConfigDict, StringConstraints, ValidationError, model_validator
from pydantic_core import ErrorDetails

from pagetext_common.errors import SetupError

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class Table(BaseModel):
    """A TOML table with fixed keys, in any letter case."""

    model_config = ConfigDict(extra="forbid", frozen=True, arbitrary_types_allowed=True)

    @model_validator(mode="before")
    @classmethod
    def _fold_keys(cls, table: object) -> object:
        if not isinstance(table, dict):
            raise ValueError(f"must be a table with the keys {', '.join(cls.model_fields)}")
        folded = {key.lower(): value for key, value in table.items()}
        if len(folded) < len(table):
            raise ValueError("has a key twice, in different letter case")
        if unknown := sorted(folded.keys() - cls.model_fields.keys()):
            raise ValueError(f"{unknown[0]!r} is unknown; the keys are {', '.join(cls.model_fields)}")
        return folded


T = TypeVar("T", bound=Table)


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise SetupError(f"{path} cannot be read: {error.strerror}.") from None


def decode(content: bytes, name: object) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise SetupError(f"{name}: line {line} is not UTF-8. Save the file as UTF-8.") from None


def read_toml(path: Path, model: type[T]) -> T:
    return parse_toml(read_bytes(path), path, model)


def parse_toml(content: bytes, path: Path, model: type[T]) -> T:
    try:
        return model.model_validate(tomllib.loads(decode(content, path)))
    except tomllib.TOMLDecodeError as error:
        raise SetupError(f"{path} is not valid TOML: {error}.") from None
    except ValidationError as error:
        raise SetupError("\n".join(f"{path}: {_describe(mistake)}." for mistake in error.errors())) from None


def _describe(mistake: ErrorDetails) -> str:
    """Describes a mistake without quoting the value, which may be a secret."""
    place = "".join(f" (entry {part + 1})" if isinstance(part, int) else f".{part}" for part in mistake["loc"])
    return ": ".join(filter(None, (place.removeprefix("."), mistake["msg"].removeprefix("Value error, "))))
