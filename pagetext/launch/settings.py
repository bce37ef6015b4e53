"""What an operator sets to join hosts together, and to put TLS on a port."""

import os
import re
import ssl
from difflib import get_close_matches
from ipaddress import ip_address
from pathlib import Path
from typing import Annotated, Self

import ada_url
from pydantic import AfterValidator, BeforeValidator, model_validator
from pydantic_settings import BaseSettings, NoDecode

from pagetext_common.connections import Address
from pagetext_common.remote import RemoteRetriever
from pagetext_common.settings import Secret, SharedSettings
from pagetext_frontend.settings import FrontendSettings
from pagetext_retriever.settings import RetrieverSettings

_ENTRY = re.compile(r"([a-z0-9][\w.-]*)=(https?://[^/?#@]+)/?", re.ASCII)


def _readable(typed: Path) -> Path:
    path = Path(str(typed).strip()).expanduser().absolute()
    try:
        path.open("rb").close()
    except OSError as error:
        raise ValueError(f"{path} cannot be read: {error.strerror}.") from None
    return path


def _authorities(path: Path) -> Path:
    try:
        ssl.create_default_context(cafile=path)
    except ssl.SSLError:
        raise ValueError(f"{path} holds no PEM certificate.") from None
    return path


def _retrievers(typed: object) -> object:
    if not isinstance(typed, str):
        return typed
    named: dict[str, str] = {}
    for number, entry in enumerate(re.sub(r"\s*=\s*", "=", typed).lower().replace(",", " ").split(), 1):
        if not ((match := _ENTRY.fullmatch(entry)) and ada_url.check_url(match[2])):
            raise ValueError(f"entry {number} is not a name and an address, such as r1=https://10.0.0.5:8100.")
        name, url = match[1], ada_url.URL(match[2]).origin
        if name in named or url in named.values():
            raise ValueError(f"{name if name in named else url} is listed twice.")
        if url.startswith("http:") and not _is_loopback(_host(url)):
            raise ValueError(f"{name} is beyond loopback, so its address must be https.")
        named[name] = url
    return named


def _host(url: str) -> str:
    return ada_url.URL(url).hostname.strip("[]")


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


File = Annotated[Path, AfterValidator(_readable)]


class HostSettings(BaseSettings):
    model_config = SharedSettings.model_config

    tls_cert_file: File | None = None
    tls_key_file: File | None = None
    tier_token: Secret | None = None
    tier_ca_file: Annotated[File, AfterValidator(_authorities)] | None = None
    retrievers: Annotated[dict[str, str], NoDecode, BeforeValidator(_retrievers)] = {}

    @property
    def token(self) -> str | None:
        return self.tier_token.get_secret_value() if self.tier_token else None

    def remote_retrievers(self) -> dict[str, RemoteRetriever]:
        tls = ssl.create_default_context(cafile=self.tier_ca_file) if self.tier_ca_file else None
        if tls:  # From Python 3.13 on, the default refuses an authority with no keyUsage, as `openssl req -x509` makes.
            tls.verify_flags &= ~ssl.VERIFY_X509_STRICT

        def address(url: str) -> Address:
            secure = url.startswith("https:")
            return Address(_host(url), int(ada_url.URL(url).port or (443 if secure else 80)), tls if secure else None)

        return {name: RemoteRetriever(address(url), self.token) for name, url in self.retrievers.items()}

    @model_validator(mode="after")
    def _certificate_has_its_key(self) -> Self:
        names = "PAGETEXT_TLS_CERT_FILE and PAGETEXT_TLS_KEY_FILE"
        if self.tls_cert_file and self.tls_key_file:
            try:
                ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(self.tls_cert_file, self.tls_key_file, "")
            except ssl.SSLError:
                raise ValueError(f"{names} must be a PEM certificate and its own key, with no passphrase.") from None
        elif self.tls_cert_file or self.tls_key_file:
            raise ValueError(f"{names} go together. Set both.")
        return self


def unknown_variables() -> list[str]:
    """An error message for each environment variable that looks like a setting but is unknown."""
    kinds = (HostSettings, FrontendSettings, RetrieverSettings)
    known = {"KEY", *(name.upper() for kind in kinds for name in kind.model_fields)}
    complaints = []
    for variable in sorted(os.environ):
        prefix, _, name = variable.upper().partition("_")
        if prefix == "PAGETEXT" and name not in known:
            guesses = [f" Did you mean PAGETEXT_{guess}?" for guess in get_close_matches(name, known, 1)]
            complaints.append(f"{variable} is not a setting, and is ignored.{''.join(guesses)}")
    return complaints
