import subprocess
from datetime import UTC, datetime

import pytest

from tests.support.origin import free_port
from tests.support.server import certify, run


@pytest.mark.parametrize("role", ["serve", "cluster"])
def test_a_sound_machine_passes_and_is_left_as_it_was(role, tmp_path):
    examined = run("doctor", role, "--data-dir", tmp_path / "new", "--port", free_port(), cache_bytes="10MB")
    assert (examined.returncode, examined.stdout.splitlines()[-1]) == (0, "Nothing to mend.")
    assert "Set PAGETEXT_CONTACT" in examined.stdout
    assert not list(tmp_path.iterdir())


def test_every_mistake_is_named_at_once():
    examined = run("doctor", deny_host="a.example", fresh_seconds="soon", extractors=0, clients_file="/no/such/file")
    assert examined.returncode == 1
    for hint in ("Did you mean PAGETEXT_DENY_HOSTS?", "PAGETEXT_FRESH_SECONDS", "PAGETEXT_EXTRACTORS"):
        assert hint in examined.stdout


def test_it_looks_at_the_certificate_the_disk_and_the_extractor(authority, tmp_path):
    files = certify(authority, "localhost", tmp_path, not_after=datetime(2020, 1, 2, tzinfo=UTC))
    report = run(
        "doctor", "retriever", "--data-dir", tmp_path, cache_bytes="1PB", extractor_memory_bytes="1MB", **files
    )
    for hint in ("until 2020-01-02. Renew it.", "Lower PAGETEXT_CACHE_BYTES", "PAGETEXT_EXTRACTOR_MEMORY_BYTES"):
        assert hint in report.stdout


def test_it_goes_on_where_memory_cannot_be_limited_and_names_a_plain_authority(tmp_path):
    refusing = "import resource\ndef refuse(*_): raise ValueError\nresource.setrlimit = refuse\n"
    (tmp_path / "sitecustomize.py").write_text(refusing)
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=ca -keyout key -out ca.pem"
    subprocess.run(make.split(), cwd=tmp_path, capture_output=True, check=True)
    env = {"PYTHONPATH": str(tmp_path), "XDG_DATA_HOME": "", "HOME": str(tmp_path)}
    report = run("doctor", "serve", env=env, tier_ca_file=tmp_path / "ca.pem", cache_bytes="10MB")
    for finding in ("refuses RLIMIT_AS", "a sample page is read", "no key usage", f"{tmp_path}/.local/share/pagetext"):
        assert finding in report.stdout
