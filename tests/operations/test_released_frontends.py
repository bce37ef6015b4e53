"""Tiers of different protocols skip each other, so an upgrade goes as a change of token does."""

import pytest

from pagetext_common.exchange import PROTOCOL, PROTOCOL_HEADER
from pagetext_common.remote import quote_key
from tests.support.load import assert_own_stories, stories
from tests.support.origin import Page
from tests.support.releases import RELEASES, check_out, running_from
from tests.support.server import Server, code, run, until

pytestmark = pytest.mark.xdist_group("released-frontends")


@pytest.fixture(scope="module")
def retriever(tmp_path_factory):
    with Server("retriever", tmp_path_factory.mktemp("retriever")) as running:
        yield running


@pytest.fixture(scope="module")
def releases(tmp_path_factory):
    """One checkout of each, so that it is compiled once."""
    return {version: running_from(check_out(version, tmp_path_factory.mktemp("release"))) for version in RELEASES}


@pytest.fixture
def released(version, releases):
    return releases[version]


@pytest.mark.parametrize("version", RELEASES)
def test_a_released_frontend_gets_nothing_from_todays_retriever(launch, retriever, origin, released):
    front = launch("frontend", started=False, retrievers={"new": retriever}, **released)
    front.spawn()
    until(lambda: "listening on" in front.log.read_text())
    assert (code(front.one(origin.url("/a"))), front.is_ready(), origin.seen) == ("unavailable", False, [])


# The retriever of 0.1.0 needs libraries that are no longer installed.
@pytest.mark.parametrize("version", [version for version in RELEASES if version != "0.1.0"])
def test_each_frontend_uses_only_the_retriever_of_its_own_release(launch, retriever, origin, released):
    ring = {"old": launch("retriever", "old", **released), "new": retriever}
    old = launch("frontend", "old-front", retrievers=ring, **released)
    new = launch("frontend", "new-front", retrievers=ring)
    until(lambda: old.logged("retriever is down") and new.logged("retriever is down"))
    [down] = new.logged("retriever is down")
    assert (down["retriever"], "names no protocol" in down["reason"]) == ("old", True)

    urls = stories(origin, range(24))
    assert_own_stories(old.batch(urls[:12]) + new.batch(urls[12:]))
    origin.fallback = Page(status=404)
    assert list(map(code, old.batch(urls, formats=["text"]))) == ["ok"] * 12 + ["not_found"] * 12
    assert list(map(code, new.batch(urls, formats=["text"]))) == ["not_found"] * 12 + ["ok"] * 12
    examined = run("doctor", retrievers=f"old={ring['old'].url}")
    assert (examined.returncode, "names no protocol" in examined.stdout) == (1, True)


def test_another_number_is_refused_even_for_a_cached_page(retriever, origin):
    [url] = stories(origin, [1])

    def ask(path, number):
        headers = {PROTOCOL_HEADER: str(number)} if number else {}
        answer = retriever.http.get(f"{path}?url={quote_key(url)}", headers=headers)
        assert answer.headers[PROTOCOL_HEADER] == str(PROTOCOL)
        return answer.status_code

    until(lambda: ask("/1.0/articles", PROTOCOL) == ask("/1.0/cached", PROTOCOL) == 200)
    paths = ("/1.0/articles", "/1.0/cached", "/1.0/policy", "/1.0/pulse", "/1.0/revisions")
    assert {ask(path, number) for path in paths for number in (None, PROTOCOL + 1)} == {401}
    assert {ask(path, None) for path in ("/healthz", "/readyz", "/metrics")} == {200}
