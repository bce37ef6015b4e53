import asyncio
import ssl
from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from typing import NamedTuple

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, pkcs7

from pagetext_common.errors import PageError
from pagetext_retriever.scheduling.gates import Ticket
from pagetext_retriever.settings import RetrieverSettings
from pagetext_retriever.sources.visit import Fetcher
from tests.support.origin import Origin, redirect

pytestmark = pytest.mark.filterwarnings("ignore:unclosed <socket:ResourceWarning")  # pycurl duplicates ours.
UNKNOWN = "authority is unknown"


class Issued(NamedTuple):
    certificate: x509.Certificate
    key: ec.EllipticCurvePrivateKey

    @property
    def der(self):
        return self.certificate.public_bytes(Encoding.DER)

    @property
    def pem(self):
        return self.certificate.public_bytes(Encoding.PEM)


def issue(name, by=None, at=None, address=None, days=1, signed_as=None):
    """A site's certificate if it has an `address`. `at` is where it says that its issuer is."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    subject = x509.Name.from_rfc4514_string(f"CN={name}")
    issuer = x509.Name.from_rfc4514_string(f"CN={signed_as}") if signed_as else by and by.certificate.subject
    draft = x509.CertificateBuilder(
        issuer or subject,
        subject,
        key.public_key(),
        x509.random_serial_number(),
        now - timedelta(9),
        now + timedelta(days),
    ).add_extension(x509.BasicConstraints(not address, None), True)
    if address:
        draft = draft.add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address(address))]), False)
    if at:
        access = x509.AccessDescription(x509.OID_CA_ISSUERS, x509.UniformResourceIdentifier(at))
        draft = draft.add_extension(x509.AuthorityInformationAccess([access]), False)
    return Issued(draft.sign(by.key if by else key, hashes.SHA256()), key)


ROOT = issue("Root")
MIDDLE = issue("Middle", ROOT)


@pytest.fixture
def site(tmp_path, monkeypatch):
    """Gives the URL of a site whose certificate is from `by`. Only ROOT is trusted."""
    (tmp_path / "ca.pem").write_bytes(ROOT.pem)
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))

    def start(by, at, sends=b"", address="127.0.0.1", days=1):
        leaf, context = issue("Site", by, at, address, days), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        key = leaf.key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
        (tmp_path / "site.pem").write_bytes(key + leaf.pem + sends)
        context.load_cert_chain(tmp_path / "site.pem")
        start.last = stack.enter_context(closing(Origin(context)))
        return start.last.add("/a", "read")

    with ExitStack() as stack:
        yield start


def visit(*urls, **settings):
    """Each page's body, or its error's message."""

    async def run():
        fetcher, found = Fetcher(RetrieverSettings(fetch_allow_networks="127.0.0.1", **settings)), []
        with fetcher.visit(Ticket()) as visiting:
            for url in urls:
                try:
                    found.append((await visiting.request(url)).body.read().decode())
                except PageError as error:
                    found.append(error.failure.message)
        await fetcher.transfers.close()
        return found

    return asyncio.run(run())


BUNDLE = [ROOT.certificate, MIDDLE.certificate]
FILES = [MIDDLE.der, MIDDLE.pem, *(pkcs7.serialize_certificates(BUNDLE, form) for form in (Encoding.DER, Encoding.PEM))]


@pytest.mark.parametrize("file", FILES, ids=["DER", "PEM", "PKCS7", "PKCS7 in PEM"])
def test_a_missing_intermediate_is_fetched_once(site, origin, file):
    origin.add("/ca", file)
    at = origin.add("/moved", redirect("ca"))
    whole = site(other := issue("Other", ROOT), None, other.pem)
    first, second = site(MIDDLE, at), site(MIDDLE, at)
    assert visit(first, second, second, whole) == ["read"] * 4
    assert (origin.hits("/ca"), site.last.connections) == (1, 4)


def test_two_are_fetched_and_no_more(site, origin):
    second = issue("Second", MIDDLE, origin.add("/1", MIDDLE.der))
    third = issue("Third", second, origin.add("/2", second.der))
    assert UNKNOWN in visit(site(third, origin.add("/3", third.der)))[0]
    assert origin.hits("/1") == 0
    assert visit(site(second, origin.url("/2")), site(third, None, third.pem)) == ["read", "read"]


def test_an_issuer_that_no_trusted_authority_signed_opens_nothing(site, origin):
    stranger, not_an_authority = issue("Stranger"), issue("Shop", ROOT, address="127.0.0.9")
    issuers = [
        stranger,
        issue("Root"),
        issue("Middle", stranger, origin.add("/stranger", stranger.der)),
        issue("Middle", stranger, signed_as="Root"),
        issue("Own", signed_as="OWN"),
        not_an_authority,
        issue("Middle", not_an_authority, origin.add("/shop", not_an_authority.der)),
        issue("MIDDLE", MIDDLE, origin.add("/middle", MIDDLE.der)),
    ]
    for number, issuer in enumerate(issuers):
        url = site(issuer, origin.add(f"/{number}", issuer.der))
        assert all("No secure connection" in message for message in visit(url, url)), number
        assert not site.last.seen


def test_the_issuers_address_meets_the_guard_and_the_deny_list(site, origin):
    with closing(Origin(address="127.0.0.2")) as private:
        hidden, denied = private.add("/ca", MIDDLE.der), origin.add("/ca", MIDDLE.der, "denied.localhost")
        places = [hidden, denied, origin.add("/1", redirect(hidden)), origin.add("/2", redirect(denied))]
        assert all(
            UNKNOWN in each for each in visit(*(site(MIDDLE, at) for at in places), deny_hosts="denied.localhost")
        )
        assert (private.connections, [seen.path for seen in origin.seen]) == (0, ["/1", "/2"])


@pytest.mark.parametrize("file", [b"", MIDDLE.der[:-9], MIDDLE.pem + b"\n" * 70_000], ids=["empty", "cut", "large"])
def test_a_useless_file_is_remembered(site, origin, file):
    url = site(MIDDLE, origin.add("/ca", file))
    assert ([UNKNOWN in each for each in visit(url, url)], origin.hits("/ca")) == ([True, True], 1)


def test_a_completed_chain_is_checked_like_any_other(site, origin):
    at, lapsed = origin.add("/ca", MIDDLE.der), issue("Lapsed", ROOT, days=-1)
    urls = (
        site(MIDDLE, at, address="127.0.0.9"),
        site(MIDDLE, at, days=-1),
        site(lapsed, origin.add("/old", lapsed.der)),
    )
    for message, cause in zip(visit(*urls), ("another name", "has expired", "has expired"), strict=True):
        assert cause in message
