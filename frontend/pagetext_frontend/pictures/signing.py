"""A stored picture's address: a signature, and the picture's key.

Users keep these addresses, so later releases must open them as they are.
"""

import hmac
from base64 import urlsafe_b64decode, urlsafe_b64encode

PREFIX = "/1.0/pictures/"
_SIGNATURE_BYTES = 18


def path_of(secret: str, key: str) -> str:
    name = urlsafe_b64encode(key.encode()).decode().rstrip("=")
    return f"{PREFIX}{_signature(secret, name)}/{name}"


def key_of(secret: str, signature: str, name: str) -> str | None:
    """None if either part was changed."""
    if not hmac.compare_digest(signature.encode(), _signature(secret, name).encode()):
        return None
    return urlsafe_b64decode(name + "==").decode()


def _signature(secret: str, name: str) -> str:
    digest = hmac.digest(secret.encode(), f"picture\n{name}".encode(), "sha256")
    return urlsafe_b64encode(digest[:_SIGNATURE_BYTES]).decode()
