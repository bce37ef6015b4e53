from tests.support.pages import story
from tests.support.server import LOOPBACK, run

# Also a sample of the first release's format, which every later one must open.
SOURCE = """
[[sources]]
url = "{}"
note = "Lost its last paragraph"
contains = {}
"""


def test_each_source_is_green_or_red_with_its_reason(origin, tmp_path):
    url = origin.add("/a", story("a"))
    sources = (url, '["STORY A", "the  first barge"]'), (url, '"herons"'), (origin.url("/gone"), '"x"')
    (tmp_path / "sources.toml").write_text("".join(SOURCE.format(*source) for source in sources))
    checked = run("check", tmp_path / "sources.toml", **LOOPBACK)
    _, green, lacking, gone, total = checked.stdout.splitlines()
    assert green.split(maxsplit=2) == ["green", url, "Lost its last paragraph"]
    assert (lacking[:3], gone[:3], total, checked.returncode) == ("red", "red", "1 green, 2 red", 1)
    assert 'missing "herons"' in lacking
    assert "not_found" in gone


def test_a_servers_cached_copy_hides_no_fault(server, origin, tmp_path):
    (tmp_path / "sources.toml").write_text(SOURCE.format(origin.add("/a", story("a")), '"boat a"'))
    assert run("check", "--server", server.url, tmp_path / "sources.toml").returncode == 0
    origin.add("/a", story("b"))
    assert run("check", "--server", server.url, tmp_path / "sources.toml").returncode == 1


def test_a_source_that_could_not_fail_is_refused(tmp_path):
    (tmp_path / "sources.toml").write_text(SOURCE.format("x", '"a"') + SOURCE.format("x", "[]"))
    checked = run("check", tmp_path / "sources.toml")
    assert checked.returncode == 2
    assert "sources (entry 2).contains" in checked.stderr
