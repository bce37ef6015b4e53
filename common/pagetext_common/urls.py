"""URL normalisation. A normalised URL is both the cache key and the address that is fetched."""

import hashlib
import re
from collections.abc import Collection

import ada_url

from pagetext_common.errors import OPEN_IT, Code, PageError

ASSUMED_SITE = "http://localhost/"
"""Where the commands take a local file to be."""

# In "example.com:8080/a" the colon starts a port, and does not end a scheme.
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:(?!\d+(?:[/?#]|$))", re.IGNORECASE)
_TRACKING = re.compile(
    r"(?:utm_[^=]*|mtm_[^=]*|fbclid|gclid|gclsrc|gad_source|dclid|gbraid|wbraid|msclkid|yclid|twclid|ttclid|igshid|igsh"
    r"|mc_cid|mc_eid|_hsenc|_hsmi|mkt_tok|_ga|_gl|srsltid|vero_id|oly_anon_id|oly_enc_id|li_fat_id|ref_src)(?:=|$)",
    re.IGNORECASE,
)


def normalise(typed: str, max_bytes: int) -> str:
    """The URL as a browser would send it, without tracking parameters. A fragment stays only if it is a route."""
    typed = typed.replace("\ufeff", "").strip()
    has_scheme = _SCHEME.match(typed) is not None
    try:
        url = ada_url.URL(typed if has_scheme else f"https://{typed}")
    except ValueError:
        raise _not_a_url() from None
    if url.protocol not in ("http:", "https:"):
        raise PageError(
            Code.INVALID_URL,
            f"Only http and https URLs can be fetched, not {url.protocol[:20]} URLs. Send a web page's address.",
        )
    if not has_scheme and not re.search(r"[.:]|^localhost$", url.host):
        raise _not_a_url()
    if url.username or url.password:
        raise PageError(Code.INVALID_URL, "The URL holds a user name or password. Remove the part before the @.")
    address, mark, query = url.href.partition("#")[0].partition("?")
    kept = [pair for pair in query.split("&") if not _TRACKING.match(pair)]
    key = (address + mark + "&".join(kept) if kept else address) + route_of(url.href)
    if len(key) > max_bytes:
        raise PageError(
            Code.INVALID_URL,
            f"The URL is {len(key):,} bytes once encoded; the limit is {max_bytes:,}. Use a shorter one.",
        )
    return key


def key_of(address: str) -> str:
    """The key of an address that has passed the checks on a redirect."""
    return normalise(address, len(address))


def address_of(key: str) -> str:
    """A key without the prefix that a kind such as a feed has."""
    return key if key.startswith(("http:", "https:")) else key.partition(":")[2]


def route_of(url: str) -> str:
    """The URL's fragment, if a single-page app uses it as a route."""
    fragment = url.partition("#")[2]
    return f"#{fragment}" if fragment.startswith(("/", "!")) else ""


def _not_a_url() -> PageError:
    return PageError(Code.INVALID_URL, "This is not a URL. Send an address such as https://example.com/story.")


def resolve(base: str, reference: str | None) -> str | None:
    """The absolute form of a page's link, if that is http or https."""
    if not reference or not reference.strip():
        return None
    try:
        url = ada_url.join_url(base, reference.strip())
    except ValueError:
        return None
    return url if url.startswith(("http://", "https://")) else None


def host_of(url: str) -> str:
    """The host of a normalised URL, without its port or a final dot."""
    authority = url.split("/", 3)[2].rpartition("@")[2]
    return (authority if authority.endswith("]") else authority.rsplit(":", 1)[0]).rstrip(".")


def is_front_page(url: str) -> bool:
    return not url.split("/", 3)[3]


def is_within(host: str, domains: Collection[str]) -> bool:
    labels = host.split(".")
    return any(".".join(labels[start:]) in domains for start in range(len(labels)))


def refuse_denied(host: str, denied: Collection[str]) -> None:
    if is_within(host, denied):
        raise PageError(
            Code.FORBIDDEN_ADDRESS, f"This server's operator has denied {host} (PAGETEXT_DENY_HOSTS). {OPEN_IT}"
        )


def digest(url: str) -> str:
    """A short name for a URL, for stores and logs that should not hold the URL itself."""
    return hashlib.blake2b(url.encode(), digest_size=16).hexdigest()
