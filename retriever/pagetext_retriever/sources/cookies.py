"""Cookies in curl's jar, and their way to a browser and back. A site gets back the bytes that it sent."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

import pycurl

_HTTP_ONLY = "#HttpOnly_"
_NAME_OR_VALUE = re.compile(r"[^=; ]+")


class Cookie(NamedTuple):
    """Its bytes are held as Latin-1, as a header's are."""

    domain: str
    """With a leading dot if it holds for subdomains too."""
    path: str
    name: str
    value: str
    secure: bool
    http_only: bool


def cookies_of(curl: pycurl.Curl) -> list[Cookie]:
    lines = (line.decode("latin-1").split("\t") for line in curl.getinfo_raw(pycurl.INFO_COOKIELIST))
    return [
        Cookie(domain.removeprefix(_HTTP_ONLY), path, name, value, secure == "TRUE", domain.startswith(_HTTP_ONLY))
        for domain, _, path, secure, _, name, value, *_ in lines
    ]


def add_cookies(curl: pycurl.Curl, cookies: Iterable[Cookie]) -> None:
    for domain, path, name, value, secure, http_only in cookies:
        subdomains = str(domain.startswith(".")).upper()
        fields = _HTTP_ONLY * http_only + domain, subdomains, path, str(secure).upper(), "0", name, value
        curl.setopt(pycurl.COOKIELIST, "\t".join(fields).encode("latin-1"))


class BrowserCookies:
    """Chromium takes and gives cookies as Unicode, so words that were not UTF-8 are remembered."""

    def __init__(self) -> None:
        self._not_utf8: set[str] = set()

    def text(self, header: str) -> str:
        return _NAME_OR_VALUE.sub(self._decoded, header)

    def header(self, text: str) -> str:
        return _NAME_OR_VALUE.sub(self._encoded, text)

    def to_browser(self, cookie: Cookie) -> dict[str, object]:
        texts = {field: self.text(getattr(cookie, field)) for field in ("domain", "path", "name", "value")}
        return {**texts, "secure": cookie.secure, "httpOnly": cookie.http_only}

    def from_browser(self, cookie: dict[str, Any]) -> Cookie:
        domain, path, name, value = (self.header(cookie[field]) for field in ("domain", "path", "name", "value"))
        return Cookie(domain, path, name, value, cookie["secure"], cookie["httpOnly"])

    def _decoded(self, word: re.Match[str]) -> str:
        try:
            return word[0].encode("latin-1").decode()
        except UnicodeDecodeError:
            self._not_utf8.add(word[0])
            return word[0]

    def _encoded(self, word: re.Match[str]) -> str:
        return word[0] if word[0] in self._not_utf8 else word[0].encode(errors="replace").decode("latin-1")
