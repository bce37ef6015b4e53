"""The options that a client may give with a URL."""

from functools import cached_property
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from pagetext_common.article import FORMATS, Format


def _tidy(name: object) -> object:
    return name.strip().lower() if isinstance(name, str) else name


TypedFormat = Annotated[Format, BeforeValidator(_tidy)]
PictureSource = Annotated[
    Literal["original", "stored", "none"],
    BeforeValidator(_tidy),
    Field(
        description="With `stored`, pictures are kept on this server, and the article points at them there. "
        "With `none`, only their alt texts and captions are left."
    ),
]


class Formats(BaseModel):
    model_config = ConfigDict(extra="forbid")

    formats: list[TypedFormat] = Field(["html"], description="The forms of the body. With none, the metadata alone.")

    @cached_property
    def wanted(self) -> tuple[Format, ...]:
        return tuple(name for name in FORMATS if name in self.formats)


class Options(Formats):
    wait: float = Field(20, ge=0, le=60, description="Seconds to wait. What is not done by then is `pending`.")
    refresh: bool = Field(False, description="Fetch again, in full, before answering.")


class ArticleOptions(Options):
    pictures: PictureSource = "original"
