import asyncio
import ssl
from contextlib import closing
from datetime import UTC, datetime

import pytest
import trustme

from pagetext_common.errors import PageError
from pagetext_retriever.settings import RetrieverSettings
from pagetext_retriever.sources.faults import ExpiredCertificate, RefusedConnection, UnknownIssuer
from pagetext_retriever.sources.transfer import Transfers
from tests.support.origin import Origin, free_port

pytestmark = pytest.mark.filterwarnings("ignore:unclosed <socket:ResourceWarning")  # pycurl duplicates ours.


def error_of(url):
    async def get():
        transfers = Transfers(RetrieverSettings(fetch_allow_networks="127.0.0.0/8"))
        try:
            with transfers.session() as curl:
                await transfers.get(curl, url, [], 10)
        finally:
            await transfers.close()

    with pytest.raises(PageError) as caught:
        asyncio.run(get())
    return caught.value


def test_a_refused_connection_is_told_from_other_failures():
    error = error_of(f"http://127.0.0.1:{free_port()}/")
    assert type(error) is RefusedConnection
    assert "it refused the connection (" in error.failure.message


def test_a_site_without_tls_fails_the_handshake(origin):
    error = error_of(origin.url("/").replace("http:", "https:"))
    assert (type(error), "handshake (" in error.failure.message) == (PageError, True)


@pytest.mark.parametrize(
    ("name", "dates", "is_trusted", "kind", "cause"),
    [
        ("127.0.0.1", {"not_after": datetime(2020, 1, 1, tzinfo=UTC)}, True, ExpiredCertificate, "has expired ("),
        ("127.0.0.1", {"not_before": datetime(2999, 1, 1, tzinfo=UTC)}, True, PageError, "not valid yet ("),
        ("other.localhost", {}, True, PageError, "for another name ("),
        ("127.0.0.1", {}, False, UnknownIssuer, "authority is unknown"),
    ],
)
def test_a_bad_certificate_is_told_in_plain_words(name, dates, is_trusted, kind, cause, authority, monkeypatch):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    (authority if is_trusted else trustme.CA()).issue_cert(name, **dates).configure_cert(context)
    with authority.cert_pem.tempfile() as file, closing(Origin(context)) as site:
        monkeypatch.setenv("SSL_CERT_FILE", file)
        error = error_of(site.url("/"))
    assert (type(error), error.failure.code) == (kind, "tls_error")
    assert cause in error.failure.message
