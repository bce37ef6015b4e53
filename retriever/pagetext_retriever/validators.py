"""The origin's validators, carried in our own ETag: the cache hands them back, so the retriever keeps no state."""

from dataclasses import dataclass, replace
from urllib.parse import quote_plus, unquote_plus

from pagetext_common.urls import digest

_LONGEST_ETAG = 128  # nginx drops a longer one.


@dataclass(frozen=True, slots=True)
class Validators:
    place: str = ""
    """Names the URL that they belong to, which a redirect may no longer lead to."""
    etag: str = ""
    last_modified: str = ""

    @classmethod
    def of(cls, url: str, headers: dict[str, str]) -> "Validators":
        return cls(digest(url)[:6], headers.get("etag", ""), headers.get("last-modified", ""))

    @classmethod
    def unwrap(cls, etag: str | None, version: str) -> "Validators":
        """None survive a change of version: the copy must be extracted again."""
        made_by, *fields = (etag or "").removeprefix("W/").strip('"').split("|")
        if made_by != version or len(fields) != 3 or not any(fields[1:]):
            return cls()
        return cls(*(unquote_plus(field, "latin-1") for field in fields))

    def wrap(self, version: str) -> str:
        def spell(kept: Validators) -> str:
            fields = (quote_plus(f, "/:,=", "latin-1") for f in (kept.place, kept.etag, kept.last_modified))
            return '"' + "|".join([version, *fields]) + '"'

        choices = (self, replace(self, last_modified=""), replace(self, etag=""), Validators())
        return next(etag for etag in map(spell, choices) if len(etag) <= _LONGEST_ETAG)

    def headers_for(self, url: str) -> list[str]:
        if not self.place or digest(url)[:6] != self.place:
            return []
        pairs = (("If-None-Match", self.etag), ("If-Modified-Since", self.last_modified))
        return [f"{name}: {value}" for name, value in pairs if value and value.isprintable()]
