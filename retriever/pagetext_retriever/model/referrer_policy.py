"""Referrer policies, as far as they matter when no more than a page's origin is ever sent."""

_NO_DOWNGRADE = {"no-referrer-when-downgrade", "strict-origin", "strict-origin-when-cross-origin"}
POLICIES = {"no-referrer", "same-origin", "origin", "origin-when-cross-origin", "unsafe-url", *_NO_DOWNGRADE}
OLD_NAMES = {
    "never": "no-referrer",
    "always": "unsafe-url",
    "default": "strict-origin-when-cross-origin",
    "origin-when-crossorigin": "origin-when-cross-origin",
}
"""Browsers still take these in a meta tag."""


def allows_referer(policy: str, origin: str, url: str) -> bool:
    """`origin` ends with a slash. With no policy it is always sent, as by a browser that upgrades http pictures."""
    if policy == "same-origin":
        return url.startswith(origin)
    if policy in _NO_DOWNGRADE:
        return url.startswith("https:") or not origin.startswith("https:")
    return policy != "no-referrer"
