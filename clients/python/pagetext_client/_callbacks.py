"""Callbacks, which are signed as Standard Webhooks says."""

import base64
import hmac
import json
import time
from collections.abc import Mapping
from contextlib import suppress
from email.message import Message
from typing import TypedDict

from pagetext_client._errors import PagetextError
from pagetext_client._results import Event, read_event

_TOLERANCE_SECONDS = 300
_HEADERS = ("webhook-id", "webhook-timestamp", "webhook-signature")


class Callback(TypedDict):
    url: str
    secret: str
    """`whsec_` and then random bytes in base64."""


def verify_callback(body: bytes | str, headers: Mapping[str, str] | Message, secret: str) -> Event:
    """The event in a callback's raw body. Raises PagetextError unless `secret` signed it within five minutes of now."""
    key, raw = _key(secret), body.encode() if isinstance(body, str) else body
    given = {name.lower(): str(value).strip() for name, value in headers.items()}
    if missing := [name for name in _HEADERS if not given.get(name)]:
        raise _refusal(f"has no {missing[0]} header")
    message_id, sent, signatures = (given[name] for name in _HEADERS)
    if not sent.isdecimal() or abs(time.time() - float(sent)) > _TOLERANCE_SECONDS:
        raise _refusal("has a webhook-timestamp that is not within five minutes of this machine's clock")
    signed = f"{message_id}.{sent}.".encode(errors="replace") + raw
    expected = b"v1," + base64.b64encode(hmac.digest(key, signed, "sha256"))
    if not any(hmac.compare_digest(expected, each) for each in signatures.encode(errors="replace").split()):
        raise _refusal("has no matching signature. Check the secret, and pass the body exactly as it came")
    try:
        return read_event(json.loads(raw), message_id)
    except (ValueError, LookupError, TypeError):
        raise _refusal("is signed, but is not an event of pagetext") from None


def _key(secret: str) -> bytes:
    encoded = secret.strip().removeprefix("whsec_")
    with suppress(ValueError):
        if key := base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True):
            return key
    raise PagetextError("A callback's secret is whsec_ and then base64.", "bad_secret")


def _refusal(reason: str) -> PagetextError:
    return PagetextError(f"The callback {reason}.", "bad_callback")
