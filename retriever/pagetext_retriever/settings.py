"""What an operator can set on a retriever."""

import os
import re
import shutil
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Self
from urllib.parse import quote

from pydantic import AfterValidator, BeforeValidator, ByteSize, Field, SecretStr, model_validator
from pydantic_settings import NoDecode

from pagetext_common.errors import PageError
from pagetext_common.settings import MIB, Hosts, Networks, Seconds, SharedSettings, Size, Switch
from pagetext_common.urls import is_within, normalise
from pagetext_retriever.model.document import Rendering
from pagetext_retriever.model.reader_settings import ReaderSettings
from pagetext_retriever.ocr_languages import installed_languages
from pagetext_retriever.site_rules import SiteRules
from pagetext_retriever.tags.vocabulary import Vocabulary


def _endpoint(typed: str) -> str:
    try:
        return normalise(typed, 2000)
    except PageError as error:
        raise ValueError(error.failure.message) from None


def _web_archive(typed: str) -> str:
    if not (address := typed.replace("\ufeff", "").strip()):
        return ""
    if not re.fullmatch(r"https?://[^\s/?#,*][^\s?#,*]*", address, re.IGNORECASE):
        raise ValueError("must be one http:// or https:// address with no query, such as https://web.archive.org")
    return re.sub(r"(?:(?<!/)/web)?/*$", "", _endpoint(address))


def _rules_folders(typed: object) -> tuple[Path, ...]:
    """Read here too, so that a folder that cannot be read stops the start before any program runs."""
    text = str(typed).strip() if typed else ""
    names = [text] if os.path.isdir(os.path.expanduser(text)) else re.split("[,:]", text)  # noqa: PTH111, PTH112 (Path raises on odd names)
    folders = tuple(Path(name.strip()).expanduser().absolute() for name in names if name.strip())
    SiteRules.load(*folders)
    return folders


def _vocabulary(typed: Path) -> Path:
    """Read here too, so that a mistake stops the start before any program runs."""
    Vocabulary(path := Path(str(typed).strip()).expanduser().absolute())
    return path


def _program(typed: Path) -> Path:
    if not (found := shutil.which(os.path.expanduser(str(typed).strip()))):  # noqa: PTH111
        raise ValueError(f"{typed} is no program. On Debian: apt-get install chromium-headless-shell, and name that.")
    return Path(found).absolute()


def _proxy(typed: SecretStr) -> SecretStr:
    """It may hold a password, so no message quotes it."""
    url = typed.get_secret_value().strip()
    if not re.fullmatch(r"(?:https?|socks5h)://[^\s/]+/?", url, re.IGNORECASE):
        raise ValueError("must be an http://, https:// or socks5h:// address, such as http://proxy.internal:4750")
    return SecretStr(url)


PLAIN_USER_AGENT = f"pagetext/{version('pagetext')}"


def _contact(typed: str) -> str:
    """As it can stand in a header's comment, which a bracket would end."""
    contact = re.sub("^mailto:", "", typed.replace("\ufeff", "").strip(), flags=re.IGNORECASE)
    is_address = re.fullmatch(r"(?i:https?)://[^\s/@]+(?:/\S*)?|[^\s@:/,<>]+@[^\s@:/,<>]+\.\w[\w-]+", contact)
    if contact and not (is_address and contact.isprintable() and len(contact) <= 200):
        raise ValueError("must be one e-mail address or http(s) URL, with no password, such as ops@example.org")
    return quote(contact, safe="!#$%&'*+,/:=?@[]")


def _object_store(typed: str) -> str:
    """It may hold a key by mistake, so no message quotes it."""
    address = typed.replace("\ufeff", "").strip()
    if bucket := re.fullmatch(
        r"(?i:s3)://([A-Za-z0-9][\w.-]{1,254})((?:/(?!\.\.?(?:/|$))[\w.=+-]+)*)/*", address, re.ASCII
    ):
        return f"s3://{bucket[1]}{bucket[2]}"
    folder = re.sub(r"^file://(?=/)", "", address, flags=re.IGNORECASE)
    if re.match(r"[A-Za-z][\w+.-]*(?::|//)", folder):
        raise ValueError(
            "must be s3://bucket/prefix, in letters, digits and ._=+- alone, or a folder. A server's address belongs "
            "in AWS_ENDPOINT_URL, and its keys in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
        )
    return folder and str(Path(folder).expanduser().absolute())


class RetrieverSettings(SharedSettings):
    fetch_allow_networks: Networks = ()
    fetch_proxy: Annotated[SecretStr, AfterValidator(_proxy)] | None = None
    fetch_proxy_filters: Switch = False
    contact: Annotated[str, AfterValidator(_contact)] = ""
    user_agent: str = Field(
        f"Mozilla/5.0 (compatible; {PLAIN_USER_AGENT}; fetches articles for reader apps)",
        pattern=r"^[ -~]+$",
    )
    accept_language: str = Field("en,*;q=0.5", pattern=r"^[ -~]+$")
    connect_seconds: Seconds = 5
    fetch_seconds: Seconds = 15
    max_redirects: int = Field(10, ge=0)
    host_concurrency: int = Field(4, ge=1)
    fetch_concurrency: int = Field(256, ge=1)
    queue_size: int = Field(10_000, ge=1)
    x_oembed_url: Annotated[str, AfterValidator(_endpoint)] = "https://publish.x.com/oembed"
    web_archive: Annotated[str, AfterValidator(_web_archive)] = ""
    web_archive_rate: float = Field(480, ge=1, allow_inf_nan=False)
    site_rules: Annotated[tuple[Path, ...], NoDecode, BeforeValidator(_rules_folders)] = ()
    vocabulary: Annotated[Path, AfterValidator(_vocabulary)] | None = None

    extractors: int = Field(max(2, min(os.cpu_count() or 2, 4)), ge=1)
    extract_html_seconds: Seconds = 30
    extract_pdf_seconds: Seconds = 60
    extractor_memory_bytes: Size = ByteSize(1024 * MIB)
    ocr_languages: Annotated[str, AfterValidator(installed_languages)] = ""
    ocr_pages: int = Field(30, ge=1)

    browser: Annotated[Path, AfterValidator(_program)] | None = None
    browser_sandbox: Switch = True
    browsers: int = Field(2, ge=1)
    browser_memory_bytes: Size = ByteSize(1024 * MIB)
    render_hosts: Hosts = frozenset()
    render_seconds: Seconds = 10

    feed_seconds: int | None = Field(None, ge=1, le=10**8)
    failure_seconds: int = Field(600, ge=1)
    retry_seconds: int = Field(30, ge=1)
    cache_bytes: Size = Field(ByteSize(10 * 1024 * MIB), ge=MIB)
    snapshots: Switch = True
    object_store: Annotated[str, AfterValidator(_object_store)] = ""
    keep_days: int = Field(0, ge=0)

    @model_validator(mode="after")
    def _proxy_is_vouched_for(self) -> Self:
        if self.fetch_proxy and not self.fetch_proxy_filters:
            raise ValueError(
                "PAGETEXT_FETCH_PROXY: pagetext cannot see which addresses a proxy dials. Make the proxy refuse "
                "private addresses, then say so with PAGETEXT_FETCH_PROXY_FILTERS=true."
            )
        return self

    @model_validator(mode="after")
    def _rendering_has_a_browser(self) -> Self:
        if self.render_hosts and not self.browser:
            raise ValueError("PAGETEXT_RENDER_HOSTS: nothing is rendered without a browser. Set PAGETEXT_BROWSER too.")
        return self

    @model_validator(mode="after")
    def _default_user_agent_names_contact(self) -> Self:
        if self.contact and "user_agent" not in self.model_fields_set:
            # Not by assignment: the model is frozen, and the field must still count as unset.
            self.__dict__["user_agent"] = f"{self.user_agent.removesuffix(')')}; {self.contact})"
        return self

    @property
    def plain_user_agent(self) -> str:
        """For proof-of-work walls, which look for a browser's name anywhere in it."""
        fits = self.contact and not re.search("Mozilla|Opera", self.contact)
        return f"{PLAIN_USER_AGENT} ({self.contact})" if fits else PLAIN_USER_AGENT

    @property
    def lacks_contact(self) -> bool:
        return not (self.contact or "user_agent" in self.model_fields_set)

    @cached_property
    def for_readers(self) -> ReaderSettings:
        # Plain values, since extractors are smaller without pydantic.
        return ReaderSettings(**self.model_dump(mode="json", include=set(ReaderSettings.__dataclass_fields__)))

    def rendering_of(self, host: str) -> Rendering:
        return "never" if not self.browser else "always" if is_within(host, self.render_hosts) else "if_thin"
