"""Reads certificates that anyone may have made, and says which signed which."""

import re
import warnings
from collections.abc import Iterable
from contextlib import suppress

from cryptography import x509
from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives.serialization import Encoding, pkcs7

_PEM = re.compile(rb"-----BEGIN (CERTIFICATE|PKCS7)-----[^-]+-----END \1-----")
_READERS = (
    lambda data: [x509.load_der_x509_certificate(data)],
    x509.load_pem_x509_certificates,
    pkcs7.load_der_pkcs7_certificates,
    pkcs7.load_pem_pkcs7_certificates,
)
# Fields are parsed only when they are asked for, so any use of a certificate can raise these.
_MALFORMED = (
    ValueError,
    TypeError,
    KeyError,
    UnsupportedAlgorithm,
    x509.InvalidVersion,
    x509.DuplicateExtension,
    x509.ExtensionNotFound,
    x509.UnsupportedGeneralNameType,
)


def certificates_in(file: bytes) -> list[x509.Certificate]:
    """From DER, PEM or PKCS#7. What cannot be read is skipped."""
    found: list[x509.Certificate] = []
    # Some authorities' certificates have flaws that the library warns of.
    with warnings.catch_warnings(action="ignore"):
        for part in [block[0] for block in _PEM.finditer(file)] or [file]:
            for read in _READERS:
                with suppress(*_MALFORMED):
                    found += read(part)
                    break
    return found


def as_pem(certificates: Iterable[x509.Certificate]) -> bytes:
    return b"".join(each.public_bytes(Encoding.PEM) for each in certificates)


def issuer_addresses(certificate: x509.Certificate) -> list[str]:
    with suppress(*_MALFORMED):
        access = certificate.extensions.get_extension_for_class(x509.AuthorityInformationAccess).value
        method = x509.oid.AuthorityInformationAccessOID.CA_ISSUERS
        places = [each.access_location.value for each in access if each.access_method == method]
        return [place for place in places if isinstance(place, str) and re.match("https?://", place, re.IGNORECASE)]
    return []


def issuer_among(candidates: Iterable[x509.Certificate], certificate: x509.Certificate) -> x509.Certificate | None:
    for candidate in candidates:
        with suppress(InvalidSignature, *_MALFORMED):
            certificate.verify_directly_issued_by(candidate)
            return candidate
    return None


def is_intermediate(certificate: x509.Certificate) -> bool:
    """OpenSSL would take one that names itself as its issuer for a root, whoever signed it."""
    with suppress(*_MALFORMED):
        may_issue = certificate.extensions.get_extension_for_class(x509.BasicConstraints).value.ca
        return may_issue and _letters(certificate.subject) != _letters(certificate.issuer)
    return False


def _letters(name: x509.Name) -> list[str]:
    """Looser than OpenSSL's comparison of names, which ignores case, spacing and encoding."""
    return sorted(re.sub("[^A-Za-z0-9]", "", str(part.value)).lower() for part in name)
