"""Which hosts belong to the public internet, by the Public Suffix List."""

from ipaddress import ip_address

from publicsuffixlist import PublicSuffixList

from pagetext_common.guard import may_dial

# They are on the list, but their names are those of home networks and of hidden services.
_NOT_PUBLIC = (".arpa", ".onion")


class PublicSuffixes:
    def __init__(self) -> None:
        self._list = PublicSuffixList(accept_unknown=False, only_icann=True)

    def is_public(self, host: str) -> bool:
        """Whether it is a public address, or a name under a public suffix."""
        try:
            return may_dial(str(ip_address(host.strip("[]"))), ())
        except ValueError:
            return "." in host and not host.endswith(_NOT_PUBLIC) and bool(self._list.publicsuffix(host))
