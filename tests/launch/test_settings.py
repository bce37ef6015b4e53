import pytest

from pagetext.launch.settings import HostSettings
from pagetext_common.errors import SetupError
from pagetext_common.settings import load
from pagetext_retriever.settings import RetrieverSettings
from tests.support.server import certify


@pytest.mark.parametrize(
    "typed", ["a=https://x.example:8100,b=http://[::1]:1", " A = HTTPS://X.example:8100/ ,\r\n\r\n b=http://[::1]:1,\n"]
)
def test_a_list_of_retrievers_is_read_as_typed(monkeypatch, typed):
    monkeypatch.setenv("PAGETEXT_RETRIEVERS", typed)
    assert load(HostSettings).retrievers == {"a": "https://x.example:8100", "b": "http://[::1]:1"}


@pytest.mark.parametrize(
    ("name", "typed", "cause"),
    [
        ("RETRIEVERS", "https://x.example", "entry 1 is not a name and an address"),
        ("RETRIEVERS", "a=https://x.example,b=https://me:hidden@y.example", "entry 2"),
        ("RETRIEVERS", "a=https://x.example:99999", "entry 1"),
        ("RETRIEVERS", "a=https://x.example,A=https://y.example", "a is listed twice"),
        ("RETRIEVERS", "a=https://x.example,b=https://x.example:443", "https://x.example is listed twice"),
        ("RETRIEVERS", "a=http://10.0.0.1:8100", "must be https"),
        ("TIER_TOKEN", "hidden", "16 or more"),
        ("TIER_CA_FILE", __file__, "no PEM certificate"),
        ("TLS_CERT_FILE", "/no/such/file", "cannot be read"),
        ("TLS_CERT_FILE", __file__, "go together"),
        ("FETCH_PROXY", "http://me:hidden@proxy.example", "PAGETEXT_FETCH_PROXY_FILTERS=true"),
        ("FETCH_PROXY", "me:hidden@proxy.example", "must be an http://"),
    ],
)
def test_a_mistake_is_named_and_no_secret_is_quoted(monkeypatch, name, typed, cause):
    monkeypatch.setenv(f"PAGETEXT_{name}", typed)
    with pytest.raises(SetupError, match=f"PAGETEXT_{name}.*{cause}") as refusal:
        load(RetrieverSettings if "PROXY" in name else HostSettings)
    assert "hidden" not in str(refusal.value)


def test_another_certificates_key_is_refused(monkeypatch, authority, tmp_path_factory):
    for name in ("tls_cert_file", "tls_key_file"):
        files = certify(authority, "localhost", tmp_path_factory.mktemp("tls"))
        monkeypatch.setenv(f"PAGETEXT_{name.upper()}", str(files[name]))
    with pytest.raises(SetupError, match="its own key"):
        load(HostSettings)
