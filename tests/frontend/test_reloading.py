"""The ways in which a clients file changes. Ten polls are the 5 s that are promised."""

import os
import tempfile

import pytest

from pagetext_common.errors import SetupError
from pagetext_frontend.access.reloading import ClientsFile, LastGood


def text(*names):
    return "".join(f'[clients.{name}]\nsecret = "hush-{name}"\n' for name in names)


def polled(file, times=9):
    """The names in each set of clients that these polls gave."""
    return [list(clients) for _ in range(times) if (clients := file.poll()) is not None]


@pytest.fixture
def path(tmp_path):
    """Laid out as Kubernetes mounts a secret."""
    (tmp_path / "first").mkdir()
    (tmp_path / "first/clients.toml").write_text(text("old"))
    (tmp_path / "..data").symlink_to("first")
    (tmp_path / "clients.toml").symlink_to("..data/clients.toml")
    return tmp_path / "clients.toml"


@pytest.fixture
def last_good():
    with tempfile.TemporaryFile() as file:
        yield LastGood(file)


@pytest.fixture
def file(path, last_good):
    started = ClientsFile(path, last_good)
    assert list(started.load()) == ["old"]
    return started


def with_the_same_size_and_time(path):
    before = path.stat()
    path.write_text(text("new"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def by_rename(path):
    path.with_suffix(".new").write_text(text("new").replace("\n", "\r\n"), "utf-8-sig")
    path.with_suffix(".new").replace(path)


def by_swapping_a_link(path):
    path.with_name("second").mkdir()
    (path.with_name("second") / path.name).write_text(text("new"))
    path.with_name("..next").symlink_to("second")
    path.with_name("..next").replace(path.with_name("..data"))


@pytest.mark.parametrize("change", [with_the_same_size_and_time, by_rename, by_swapping_a_link])
def test_a_change_is_taken_once(file, path, change):
    assert polled(file) == []
    change(path)
    assert [polled(file), polled(file)] == [[["new"]], []]


def test_a_valid_half_of_a_file_is_not_taken(file, path):
    path.write_text(text("new"))
    assert polled(file, 4) == []
    path.write_text(text("new", "old"))
    assert polled(file) == [["new", "old"]]


def test_a_file_that_never_rests_is_taken_all_the_same(file, path):
    taken = []
    for number in range(9):
        path.write_text(text(f"app{number}"))
        taken += polled(file, 1)
    assert len(taken) == 1


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (None, "No such file"),
        ("a folder", "Is a directory"),
        (b"", "clients: Field required"),
        (b"[clients]", "at least 1"),
        (b'[clients.new]\nsecret = "hush', "not valid TOML"),
        (text("new").encode("utf-16"), "not UTF-8"),
        (text("new").encode() + b'rate = "5/fortnight"', "clients.new.rate"),
        (b"a = " + b"[" * 5000, "RecursionError"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_broken_file_changes_nothing_and_is_logged_once(file, path, last_good, caplog, content, reason):
    path.unlink()
    if content == "a folder":
        path.mkdir()
    elif content is not None:
        path.write_bytes(content)
    assert polled(file, 30) == [["old"]]
    [record] = caplog.records
    assert reason in record.fields["reason"]
    assert "hush" not in record.fields["reason"]
    assert list(ClientsFile(path, last_good).load()) == ["old"]


def test_frontends_agree_when_one_missed_the_last_valid_text(file, path, last_good):
    other = ClientsFile(path, last_good)
    other.load()
    path.write_text(text("a"))
    assert polled(other) == [["a"]]
    path.write_text("")
    assert polled(file) == [["a"]]


def test_a_frontend_with_no_valid_text_does_not_start(path, last_good):
    path.write_text("")
    with pytest.raises(SetupError, match="clients: Field required"):
        ClientsFile(path, last_good).load()
