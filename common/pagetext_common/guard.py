"""Which addresses may be dialled."""

from collections.abc import Iterable
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from pagetext_common.settings import Network

_GLOBAL_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
# `is_global` passes these in some or all Python versions.
_NOT_PUBLIC = [
    ip_network(cidr)
    for cidr in (
        "192.0.0.0/24",  # protocol assignments
        "192.88.99.0/24",  # 6to4 relays
        "168.63.129.16/32",  # Azure's host services
        "224.0.0.0/4",  # multicast
        "2001::/23",  # Teredo and other protocol assignments
        "2002::/16",  # 6to4
        "3fff::/20",  # documentation
    )
]


def may_dial(text: str, allowed: Iterable[Network]) -> bool:
    return is_listed(text, allowed) or _is_public(_unmapped(text))


def is_listed(text: str, allowed: Iterable[Network]) -> bool:
    return any(_unmapped(text) in network for network in allowed)


def may_name(host: str, allowed: Iterable[Network]) -> bool:
    """What can be told without resolving the name, which a proxy does."""
    try:
        return may_dial("127.0.0.1" if host.rpartition(".")[2] == "localhost" else host.strip("[]"), allowed)
    except ValueError:
        return True


def _unmapped(text: str) -> IPv4Address | IPv6Address:
    address = ip_address(text)
    return address.ipv4_mapped or address if isinstance(address, IPv6Address) else address


def _is_public(address: IPv4Address | IPv6Address) -> bool:
    if address in _NAT64:
        return _is_public(IPv4Address(address.packed[-4:]))
    if address.version == 6 and address not in _GLOBAL_UNICAST:
        return False
    return address.is_global and not any(address in network for network in _NOT_PUBLIC)
