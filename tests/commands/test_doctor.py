from datetime import UTC, datetime

import pytest

from tests.support.origin import free_port
from tests.support.server import certify, run


@pytest.mark.parametrize("role", ["serve", "cluster"])
def test_a_sound_machine_passes_and_is_left_as_it_was(role, tmp_path):
    examined = run("doctor", role, "--data-dir", tmp_path / "new", "--port", free_port(), cache_bytes="10MB")
    assert (examined.returncode, examined.stdout.splitlines()[-1]) == (0, "Nothing to mend.")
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
