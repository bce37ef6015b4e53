"""A batch's `callback`. Its address may hold a token, so no message quotes that or the secret."""

import base64
import re
from typing import Annotated

import ada_url
from pydantic import AfterValidator, BaseModel, ConfigDict, Field

_LONGEST_URL = 2000
_FEWEST_KEY_BYTES, _MOST_KEY_BYTES = 16, 256
_MAKE_ONE = "Make one with: echo whsec_$(openssl rand -base64 32)"


def _address(typed: str) -> str:
    """Unlike a page's, it keeps every parameter."""
    try:
        url = ada_url.URL(typed.replace("\ufeff", "").strip())
    except ValueError:
        url = None
    if url is None or url.protocol not in ("http:", "https:"):
        raise ValueError("must be a whole http or https address, such as https://app.example/hooks/pagetext")
    if url.username or url.password:
        raise ValueError("must hold no user name or password. The signature shows who sent a callback")
    if len(address := url.href.partition("#")[0]) > _LONGEST_URL:
        raise ValueError(f"must be at most {_LONGEST_URL:,} bytes once encoded")
    return address


def _secret(typed: str) -> str:
    """Spelled in one way, with its padding."""
    secret = typed.replace("\ufeff", "").strip()
    if not secret.startswith("whsec_"):
        raise ValueError(f"must start with whsec_. {_MAKE_ONE}")
    digits = secret.removeprefix("whsec_").rstrip("=")
    if not re.fullmatch(r"[A-Za-z0-9+/]*", digits) or len(digits) % 4 == 1:
        raise ValueError(f"must be standard base64 after whsec_. {_MAKE_ONE}")
    key = base64.b64decode(digits + "==")
    if not _FEWEST_KEY_BYTES <= len(key) <= _MOST_KEY_BYTES:
        raise ValueError(f"must decode to {_FEWEST_KEY_BYTES} to {_MOST_KEY_BYTES} bytes, not {len(key)}. {_MAKE_ONE}")
    return f"whsec_{base64.b64encode(key).decode()}"


class Callback(BaseModel):
    """Each URL that is answered `pending` gets one POST when its work has ended, signed as in Standard Webhooks."""

    model_config = ConfigDict(extra="forbid")

    url: Annotated[str, AfterValidator(_address)] = Field(description="The receiver's address.", repr=False)
    secret: Annotated[str, AfterValidator(_secret)] = Field(description="`whsec_` and a key in base64.", repr=False)
