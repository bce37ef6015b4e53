"""The clients file: who may call, from where, and how often."""

from collections.abc import Mapping
from ipaddress import ip_network
from pathlib import Path
from typing import Annotated, Self

from limits import RateLimitItem, parse_many
from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from pagetext_common.files import Table, Text, parse_toml, read_bytes
from pagetext_common.settings import CommaSeparated, Network


def _secret(text: str) -> str:
    if not (text.isascii() and text.isprintable()):
        raise ValueError("must be printable ASCII, since it travels in a header")
    return text


def _network(text: object) -> Network:
    """The library's message would put the text in the log, and it may be a misplaced secret."""
    try:
        return ip_network(str(text).strip(), strict=False)
    except ValueError:
        raise ValueError('must be an IP address or a CIDR, such as "10.0.5.0/24"') from None


def _rates(text: object) -> list[RateLimitItem]:
    try:
        rates = parse_many(str(text))
    except ValueError:
        rates = []
    if not rates or not all(rate.amount for rate in rates):
        raise ValueError('must be a number of requests above 0 and a period, such as "600/minute"')
    return rates


class Client(Table):
    secret: Annotated[Text, AfterValidator(_secret)] = Field(repr=False)
    rate: Annotated[tuple[RateLimitItem, ...], BeforeValidator(_rates)] = ()
    networks: Annotated[tuple[Annotated[Network, BeforeValidator(_network)], ...], CommaSeparated] = ()
    operator: bool = False


class _ClientsFile(Table):
    clients: dict[Annotated[str, Field(pattern=r"^[^/]+$")], Client] = Field(min_length=1)

    @model_validator(mode="after")
    def _refuse_shared_credentials(self) -> Self:
        owners: dict[object, str] = {}
        for name, client in self.clients.items():
            for mark in (client.secret, *client.networks):
                if (other := owners.setdefault(mark, name)) != name:
                    shared = "secret" if mark is client.secret else f"network {mark}"
                    raise ValueError(f"clients.{other} and clients.{name} have the same {shared}")
        return self


def load_clients(path: Path | None) -> Mapping[str, Client]:
    """With no file there are no clients, and the server is open."""
    return parse_clients(read_bytes(path), path) if path else {}


def parse_clients(text: bytes, path: Path) -> Mapping[str, Client]:
    return parse_toml(text, path, _ClientsFile).clients
