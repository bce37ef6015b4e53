import os

import pytest

from tests.support.articles import assert_served, publish
from tests.support.object_store import KEYS, Folder, aws_variables, until_written
from tests.support.origin import free_port
from tests.support.server import PAGETEXT, run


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


def test_doctor_leaves_no_folder_that_the_servers_user_might_not_own(tmp_path):
    folder = Folder(tmp_path / "objects")
    assert "ok    object store" in doctor(tmp_path, **folder.options).stdout
    assert not list(folder.path.iterdir())


def test_a_read_only_folder_is_read_with_a_warning(launch, origin, tmp_path):
    folder, pages = Folder(tmp_path / "objects"), publish(origin, ["kept"])
    assert_served(first := launch("serve", "first", **folder.options), pages, "miss")
    until_written(first, folder, 1)
    first.kill()
    origin.routes.clear()
    for path in (folder.path, *folder.path.rglob("*")):
        path.chmod(0o555)
    # Root writes anywhere, unless it gives that up.
    command = ("setpriv", "--bounding-set=-dac_override", PAGETEXT) if os.geteuid() == 0 else (PAGETEXT,)
    server = launch("serve", "second", command=command, **folder.options)
    assert "refuses a write under pages/, links/, purges/ (Permission denied)" in server.log.read_text()
    assert_served(server, pages, "retriever")
