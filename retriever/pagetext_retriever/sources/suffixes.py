"""Which names belong to the public internet, by the Public Suffix List that curl carries for its cookies."""

import ctypes
from ipaddress import ip_address

from pycurl import _pycurl

from pagetext_common.errors import SetupError
from pagetext_common.guard import may_dial

# libpsl's PSL_TYPE_ANY and PSL_TYPE_NO_STAR_RULE. Without the second, any last label counts as a suffix.
_LISTED_ONLY = 0b111
# They are on the list, but their names are those of home networks and of hidden services.
_NOT_PUBLIC = {"arpa", "onion"}


class PublicSuffixes:
    def __init__(self) -> None:
        try:
            library = ctypes.CDLL(_pycurl.__file__)
            library.psl_builtin.restype = ctypes.c_void_p
            self._list, self._has = ctypes.c_void_p(library.psl_builtin()), library.psl_is_public_suffix2
        except AttributeError:
            raise SetupError("PAGETEXT_WEB_ARCHIVE needs a curl that has libpsl. Install pycurl's wheel.") from None

    def is_public(self, host: str) -> bool:
        """Whether it is a public address, or a name under a public suffix."""
        try:
            return may_dial(str(ip_address(host.strip("[]"))), ())
        except ValueError:
            labels = host.split(".")
        suffixes = (".".join(labels[start:]).encode() for start in range(1, len(labels)))
        return labels[-1] not in _NOT_PUBLIC and any(self._has(self._list, each, _LISTED_ONLY) for each in suffixes)
