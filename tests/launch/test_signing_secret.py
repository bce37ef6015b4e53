import pytest

from pagetext.launch.signing_secret import secret_file, with_secret
from pagetext_common.errors import SetupError
from pagetext_common.settings import load
from pagetext_frontend.settings import FrontendSettings


def secret_in(data_dir, **settings):
    settings = FrontendSettings(**settings)
    return with_secret(settings, secret_file(settings, data_dir)).signing_secret.get_secret_value()


def test_each_data_dir_keeps_its_own_secret_unless_one_is_set(tmp_path_factory):
    first, second = tmp_path_factory.mktemp("first"), tmp_path_factory.mktemp("second")
    assert secret_in(first) == secret_in(first) != secret_in(second)
    assert secret_in(first, signing_secret=(second / "signing-secret").read_text()) == secret_in(second)


def test_a_restored_file_is_read_as_saved_and_an_empty_one_stops_the_start(tmp_path):
    (tmp_path / "signing-secret").write_bytes(b"\xef\xbb\xbf 0123456789abcdef\r\n\r\n")
    assert secret_in(tmp_path) == "0123456789abcdef"
    (tmp_path / "signing-secret").write_bytes(b"")
    with pytest.raises(SetupError, match="signing-secret is damaged"):
        secret_in(tmp_path)


@pytest.mark.parametrize("typed", ["read.example", "ftp://a.example", "https://a.example/?b", "https://me:x@a.example"])
def test_a_public_url_is_a_plain_web_address(monkeypatch, typed):
    monkeypatch.setenv("PAGETEXT_PUBLIC_URL", typed)
    with pytest.raises(SetupError, match="PAGETEXT_PUBLIC_URL: must be an address such as"):
        load(FrontendSettings)
