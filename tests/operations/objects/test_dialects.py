import re
from contextlib import closing

import pytest

from pagetext_common.errors import SetupError
from pagetext_retriever.objects.check import check_object_store
from tests.support.articles import assert_served, long_story, publish
from tests.support.object_store import until_written
from tests.support.origin import free_port, redirect
from tests.support.s3_dialects import Proxy, ceph, denying, error, full, google
from tests.support.server import code, run

PERMISSIONS = ("s3:GetObject", "s3:ListBucket", "s3:PutObject", "s3:DeleteObject")


@pytest.fixture
def proxy(bucket):
    with closing(Proxy(bucket)) as running:
        yield running


@pytest.fixture
def check(proxy, bucket, monkeypatch):
    """Gives whether a start would go on, and what it would say. Fails if anything is left in the store."""
    for name, value in proxy.options["env"].items():
        monkeypatch.setenv(name, value)

    def outcome(dialect):
        proxy.dialect = dialect
        try:
            return True, check_object_store(bucket.address)
        except SetupError as refusal:
            return False, str(refusal)
        finally:
            assert not bucket.names()

    return outcome


@pytest.fixture
def kept(launch, origin, proxy, bucket):
    """A page that only the object store has."""
    pages = publish(origin, ["kept"])
    assert_served(server := launch("serve", "filling", **proxy.options), pages, "miss")
    until_written(server, bucket, 1)
    server.kill()
    origin.routes.clear()
    return pages


@pytest.mark.parametrize(
    ("dialect", "env"),
    [(ceph, {}), (google(), {"AWS_DISABLE_BULK_DELETE": "false"}), (denying(), {"AWS_CONDITIONAL_PUT": "disabled"})],
    ids=["ceph", "google", "no conditional put"],
)
def test_pages_are_written_changed_and_purged(launch, origin, proxy, bucket, dialect, env):
    proxy.dialect, options = dialect, proxy.options | {"env": proxy.options["env"] | env}
    first, (edited,) = launch("serve", "first", **options), publish(origin, ["edited"])
    assert "refuses" not in first.log.read_text()
    purged = list(publish(origin, ["a", "b"], "herald.localhost"))
    purged.append(origin.add("/short", redirect(purged[0]), "short.localhost"))
    assert set(map(code, first.batch([edited, *purged]))) == {"ok"}
    until_written(first, bucket, 4)

    origin.add("/edited", changed := long_story("edited").replace("seven", "eight"))
    assert "eight" in first.one(edited, refresh=True)["article"]["html"]
    assert first.http.delete("/1.0/articles", params={"host": "herald.localhost"}).status_code == 200
    until_written(first, bucket, 1)
    assert not first.metric("pagetext_object_store_faults_total")
    first.kill()

    origin.routes.clear()
    second = launch("serve", "second", **options)
    assert "eight" in assert_served(second, {edited: changed}, "retriever")[0]["article"]["html"]
    assert list(map(code, second.batch(purged))) == ["not_found"] * 3


def test_a_purge_whose_deletes_are_denied_fails_until_they_are_allowed(launch, proxy, bucket, kept):
    proxy.dialect = denying("s3:DeleteObject")
    server, host = launch("serve", **proxy.options), {"host": "gazette.localhost"}
    assert server.http.delete("/1.0/articles", params=host).status_code == 503
    assert bucket.names("pages/")
    proxy.dialect = denying()
    assert server.http.delete("/1.0/articles", params=host).status_code == 200
    assert not bucket.names("pages/")


@pytest.mark.parametrize(
    "dialect",
    [denying("s3:GetObject", under="/pages/"), lambda *_: error(404, "NoSuchBucket")],
    ids=["403", "no bucket"],
)
def test_a_refused_read_is_not_taken_for_a_missing_page(launch, proxy, kept, dialect):
    server = launch("serve", **proxy.options)
    proxy.dialect = dialect
    assert list(map(code, server.batch(list(kept)))) == ["unavailable"]


@pytest.mark.parametrize("dialect", [denying("s3:PutObject", "s3:DeleteObject"), full], ids=["read-only", "full"])
def test_a_store_that_only_refuses_writes_is_read_with_a_warning(launch, origin, proxy, kept, dialect, tmp_path):
    proxy.dialect = dialect
    server = launch("serve", **proxy.options)
    assert any(line["level"].lower() == "warning" and " refuses " in line["message"] for line in server.logged())
    assert_served(server, publish(origin, ["new"]), "miss")
    assert_served(server, kept, "retriever")
    done = run("doctor", "serve", "--port", free_port(), "--data-dir", tmp_path / "data", **proxy.options)
    assert re.search(r"FAIL  object store: .*(s3:PutObject|has room).* would start", done.stdout), done.stdout


@pytest.mark.parametrize("under", ["", "/purges/"], ids=["anywhere", "under one prefix"])
@pytest.mark.parametrize("permission", PERMISSIONS)
def test_the_check_names_a_missing_permission(check, permission, under):
    starts, said = check(denying(permission, under=under))
    assert f"Allow {permission} for" in said
    assert starts == (permission in ("s3:PutObject", "s3:DeleteObject"))


def test_the_check_needs_no_key_outside_the_servers_prefixes(check):
    outside = denying("s3:GetObject", "s3:PutObject", "s3:DeleteObject", under="/pagetext/(?!pages/|links/|purges/)")
    assert check(outside) == (True, None)


def test_the_check_finds_a_store_that_ignores_an_overwrite(check):
    written = set()

    def write_once(call, forward):
        if call.method == "PUT" and call.keys[0] in written:
            return 200, {"ETag": '"1"'}, b""
        written.update(call.keys * (call.method == "PUT"))
        return forward()

    starts, said = check(write_once)
    assert (starts, "it does not give back what was written" in said) == (False, True)
