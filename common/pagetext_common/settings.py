"""The settings that both tiers read, and how any setting is read from the environment."""

import ipaddress
from typing import Annotated, TypeVar

from pydantic import AfterValidator, BeforeValidator, ByteSize, Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from pagetext_common.errors import PageError, SetupError
from pagetext_common.urls import host_of, normalise

MIB = 1024 * 1024
_SHORTEST_SECRET = 16
Network = ipaddress.IPv4Network | ipaddress.IPv6Network


def _split(value: object) -> object:
    return value.replace(",", " ").split() if isinstance(value, str) else value


def _network(value: object) -> Network:
    return ipaddress.ip_network(str(value).strip(), strict=False)


def host_name(typed: str) -> str:
    try:
        url = normalise(f"http://{typed.removeprefix('*').lstrip('.')}", 300)
    except PageError:
        url = ""
    if url != f"http://{url and host_of(url)}/" and not (url.endswith("./") and url.count("/") == 3):
        raise ValueError(f"{typed!r} is not a host name; give it without a scheme, port or path")
    return host_of(url)


def checked_secret(typed: SecretStr) -> SecretStr:
    secret = typed.get_secret_value().strip()
    if len(secret) < _SHORTEST_SECRET or not (secret.isascii() and secret.isprintable()):
        raise ValueError(f"must be {_SHORTEST_SECRET} or more printable ASCII characters. Try: openssl rand -hex 24")
    return SecretStr(secret)


CommaSeparated = BeforeValidator(_split)
Hosts = Annotated[frozenset[Annotated[str, AfterValidator(host_name)]], NoDecode, CommaSeparated]
Networks = Annotated[tuple[Annotated[Network, BeforeValidator(_network)], ...], NoDecode, CommaSeparated]
Seconds = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Secret = Annotated[SecretStr, AfterValidator(checked_secret)]
Switch = Annotated[bool, BeforeValidator(lambda value: str(value).strip())]
Size = Annotated[ByteSize, Field(gt=0)]


class SharedSettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="PAGETEXT_", env_ignore_empty=True, frozen=True)

    deny_hosts: Hosts = frozenset()
    callback_networks: Networks = ()
    fresh_seconds: int = Field(86400, ge=1, le=10**8)
    # Encoded for the hop between the tiers, a URL may triple, and must fit nginx's 64 KB buffers.
    max_url_bytes: int = Field(8000, ge=100, le=16000)
    max_html_bytes: Size = ByteSize(15 * MIB)
    max_pdf_bytes: Size = ByteSize(50 * MIB)
    max_picture_bytes: Size = ByteSize(20 * MIB)

    @property
    def max_document_bytes(self) -> int:
        return max(self.max_html_bytes, self.max_pdf_bytes)


S = TypeVar("S", bound=BaseSettings)


def load(kind: type[S]) -> S:
    try:
        return kind()
    except ValidationError as error:
        mistakes = (
            (f"PAGETEXT_{str(e['loc'][0]).upper()}: " if e["loc"] else "") + e["msg"].removeprefix("Value error, ")
            for e in error.errors()
        )
        raise SetupError("\n".join(mistakes)) from None
