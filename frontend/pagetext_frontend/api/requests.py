"""Request validation, and its error messages."""

import codecs
from collections.abc import Mapping
from typing import Annotated, TypeVar

from falcon.asgi import Request
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from pydantic_core import ErrorDetails

from pagetext_frontend.api.bodies import read_body
from pagetext_frontend.model.callback import Callback
from pagetext_frontend.model.options import ArticleOptions, Formats, PictureSource
from pagetext_frontend.model.refusals import Refusal

MOST_URLS = 100
MOST_JSON_BYTES = 4 * 1024 * 1024

M = TypeVar("M", bound=BaseModel)


class BatchRequest(ArticleOptions):
    urls: list[str] = Field(min_length=1, max_length=MOST_URLS)
    callback: Callback | None = None


class PageQuery(BaseModel):
    model_config = ConfigDict(extra="forbid")

    url: str = Field(description="The page's address.")


def _tidy_revision(typed: object) -> object:
    return "".join(typed.split()).lower() if isinstance(typed, str) else typed


class OneArticleOptions(ArticleOptions):
    revision: Annotated[str, Field(min_length=1, max_length=64), BeforeValidator(_tidy_revision)] | None = Field(
        None, description="That stored copy in place of the current one. The page is not fetched."
    )


class ArticleQuery(OneArticleOptions):
    url: str = Field(description="The page's address.")


class ExtractionQuery(Formats):
    url: str = Field(description="The document's address, against which its links are resolved. It is not fetched.")
    pictures: PictureSource = "original"


_EXPECTED = {
    "urls": f"a list of 1 to {MOST_URLS} strings",
    "title": "a text of at most 500 characters",
    "url": "one URL",
    "formats": "a list of any of html, text and markdown",
    "host": "one host name",
    "wait": "a number of seconds from 0 to 60",
    "max": "a whole number from 1 to 100",
    "auto_tags": "true or false",
    "follow": "outbound, or leave it out",
    "items": "a CSS selector such as article h2 a",
    "pictures": "original, stored or none",
    "refresh": "true or false",
    "revision": "one article's revision, or leave it out",
}


async def from_json(model: type[M], req: Request, limit: int = MOST_JSON_BYTES) -> M:
    """The body is JSON whatever its Content-Type says, so that `curl -d` works."""
    body = (await read_body(req, limit)).read()
    try:
        return model.model_validate_json(body.removeprefix(codecs.BOM_UTF8), strict=True)
    except ValidationError as error:
        raise _refusal(error, model, "") from None


def from_query(model: type[M], req: Request, url_in_path: str | None = None) -> M:
    fields: dict[str, str | list[str]] = dict(req.params)
    if "formats" in fields and "formats" in model.model_fields:
        listed = ",".join(req.get_param_as_list("formats") or [])
        fields["formats"] = listed.split(",") if listed.strip() else []
    if url_in_path:
        if "url" in fields:
            raise Refusal(400, "url: given both in the path and in the query. Percent-encode the whole URL.")
        fields["url"] = url_in_path
    return from_fields(model, fields)


def from_fields(model: type[M], fields: Mapping[str, object]) -> M:
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        hint = " If it is part of the page's URL, percent-encode that URL: curl -G --data-urlencode url=..."
        raise _refusal(error, model, hint) from None


def _refusal(error: ValidationError, model: type[BaseModel], unknown_hint: str) -> Refusal:
    def describe(mistake: ErrorDetails) -> str:
        if mistake["type"] == "json_invalid":
            return f"body: not valid JSON ({mistake['msg'].removeprefix('Invalid JSON: ')})."
        if not mistake["loc"]:
            return f"body: must be a JSON object with the fields {', '.join(model.model_fields)}."
        name = str(mistake["loc"][0])[:80]
        if name == "callback" and name in model.model_fields:
            place, cause = ".".join(map(str, mistake["loc"]))[:80], mistake["msg"]
            if mistake["type"] == "value_error":
                return f"{place}: {cause.removeprefix('Value error, ')}."
            return f"{place}: {cause}. Send an object with the fields url and secret."
        if mistake["type"] == "extra_forbidden":
            return f"{name}: unknown option; the options are {', '.join(model.model_fields)}.{unknown_hint}"
        place = name + "".join(f"[{index}]" for index in mistake["loc"][1:])
        return f"{place}: {mistake['msg']}." + (f" Send {_EXPECTED[name]}." if name in _EXPECTED else "")

    return Refusal(400, " ".join(map(describe, error.errors()[:3])))
