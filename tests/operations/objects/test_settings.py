import pytest

from tests.support.object_store import KEYS, aws_variables
from tests.support.origin import free_port
from tests.support.server import run

pytestmark = pytest.mark.xdist_group("objects")


def refusal(launch, role, **options):
    server = launch(role, started=False, **options)
    server.spawn()
    assert server.process.wait(30)
    said = server.log.read_text()
    assert "Traceback" not in said
    assert not any(options["env"][name] in said for name in KEYS)
    return said


def doctor(folder, **options):
    return run("doctor", "serve", "--port", free_port(), "--data-dir", folder / "data", **options)


@pytest.mark.parametrize("address", ["s3://", "s3:/articles", "ftp://localhost/articles"])
def test_a_malformed_address_stops_the_start(launch, address):
    assert "PAGETEXT_OBJECT_STORE" in refusal(launch, "serve", object_store=address, env=aws_variables(free_port()))


def test_a_missing_bucket_stops_the_start(launch, mode, bucket):
    """SeaweedFS makes a missing bucket at the first write, but not under this name."""
    assert "no_such_bucket" in refusal(launch, mode, **bucket.options | {"object_store": "s3://no_such_bucket/a"})


@pytest.mark.parametrize(("role", "name"), [("serve", "AWS_ACCESS_KEY_ID"), ("cluster", "AWS_SECRET_ACCESS_KEY")])
def test_a_wrong_key_stops_the_start(launch, bucket, role, name):
    env = bucket.seaweedfs.env | {name: "MISTYPED0KEY"}
    assert name in refusal(launch, role, object_store=bucket.address, env=env)


def test_doctor_tries_the_store_and_leaves_nothing_in_it(objects, tmp_path):
    done = doctor(tmp_path, **objects.options)
    assert (done.returncode, "ok    object store" in done.stdout) == (0, True), done.stdout
    assert not objects.names()


def test_doctor_tells_of_a_wrong_key_without_showing_it(bucket, tmp_path):
    env = bucket.seaweedfs.env | {"AWS_SECRET_ACCESS_KEY": "MISTYPED0KEY"}
    done = doctor(tmp_path, object_store=bucket.address, env=env)
    assert (done.returncode, "FAIL  object store" in done.stdout) == (1, True), done.stdout
    assert not any(env[name] in done.stdout + done.stderr for name in KEYS)
