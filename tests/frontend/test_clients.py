import pytest

from pagetext_common.errors import SetupError
from pagetext_frontend.access.clients import load_clients
from tests.support.server import CLIENTS


def load(tmp_path, text, encoding="utf-8"):
    (tmp_path / "clients.toml").write_bytes(text.encode(encoding))
    return load_clients(tmp_path / "clients.toml")


def test_the_file_as_people_save_it_reads_the_same(tmp_path):
    text = CLIENTS.read_text().replace("secret =", "Secret  =").replace("5/minute", " 5 per Minute ")
    text = text.replace('["127.0.0.2/32", "10.1.0.0/16"]', '"127.0.0.2, 10.1.0.0/16"').replace('"secret"', '" secret "')
    assert load(tmp_path, text.replace("\n", "\r\n\r\n"), "utf-8-sig") == load_clients(CLIENTS)


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("", "clients: Field required"),
        ("[clients]", "clients: Dictionary should have at least 1"),
        ('[client.a]\nsecret = "hush"', "'client' is unknown"),
        ('[clients]\na = "hush"', "clients.a: must be a table"),
        ("[clients.a]", "clients.a.secret"),
        ('[clients.a]\nsecret = " "', "clients.a.secret"),
        ('[clients.a]\nsecret = "hushé"', "clients.a.secret: must be printable"),
        ("[clients.a]\nsecret = hush", "line 2"),
        ('[clients.a]\nsecret = "hush"\nrates = "1/day"', "clients.a: 'rates' is unknown"),
        ('[clients.a]\nsecret = "hush"\nrate = 600', "clients.a.rate"),
        ('[clients.a]\nsecret = "hush"\nrate = "0/day"', "clients.a.rate"),
        ('[clients.a]\nsecret = "hush"\nrate = "1,000/day"', "clients.a.rate"),
        ('[clients.a]\nsecret = "hush"\nnetworks = ["lan"]', "clients.a.networks (entry 1)"),
        ('[clients.a]\nsecret = "s"\nnetworks = "::1, hush"', "clients.a.networks (entry 2)"),
        ('[clients.a]\nsecret = "hush"\n[clients.b]\nsecret = "hush"', "clients.a and clients.b have the same secret"),
    ],
)
def test_a_mistake_is_named_and_the_secret_is_not(tmp_path, text, named):
    with pytest.raises(SetupError) as raised:
        load(tmp_path, text)
    assert named in str(raised.value)
    assert "hush" not in str(raised.value)
