"""The grammars of the attributes that an article may have."""

import re
from urllib.parse import quote

_GRAMMARS = {
    name: re.compile(rf"\s*({grammar})\s*" + (r"(?:\.\d+)?(?:px)?" if name in ("width", "height") else ""), re.ASCII)
    for names, grammar in {
        "width height": r"\d{1,5}",
        "colspan": r"[1-9]\d{0,2}",
        "rowspan": r"\d{1,4}",
        "start value": r"-?\d{1,9}",
        "type": "[1aAiI]",
        "dir": "ltr|rtl|auto",
        "scope": "row|col|rowgroup|colgroup",
        "display": "block|inline",
        "stretchy accent displaystyle": "true|false",
    }.items()
    for name in names.split()
}
_ODD_IN_ADDRESS = re.compile(r"[\x00- \"<>\[\\\]^`{|}\x7f#]|%(?![0-9a-fA-F]{2})")
_ORIGIN = re.compile(r"(?:https?://[^/?#]*)?")


def valid_value(name: str, value: str) -> str | None:
    """An attribute's value as its grammar has it, or None if it cannot be had."""
    if name in ("href", "src", "poster"):
        return _valid_address(value)
    if name in _GRAMMARS:
        match = _GRAMMARS[name].fullmatch(value if name == "type" else value.lower())
        return match[1] if match else None
    if name == "id":
        return "_".join(value.split()) or None
    return "" if name == "reversed" else value


def _valid_address(address: str) -> str:
    """Browsers send a few characters as they are that an address may not hold."""
    if address.startswith("data:") or not _ODD_IN_ADDRESS.search(address):
        return address
    if address.startswith("#"):
        address = re.sub(r"(?:%20|\s)+", "_", address)  # As in the id that it names.
    start = origin.end() if (origin := _ORIGIN.match(address)) else 0
    parts = address[start:].split("#", 1)
    return address[:start] + "#".join(_ODD_IN_ADDRESS.sub(lambda odd: quote(odd[0]), part) for part in parts)
