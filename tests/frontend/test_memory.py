from tests.support.load import flusher, stories
from tests.support.origin import Page
from tests.support.pages import story


def test_the_local_copy_ends_at_a_refresh_or_a_flush(launch, origin):
    server = launch("cluster", frontends=2)
    urls = stories(origin, range(3))

    def ask_each_frontend():
        return [result for _ in range(2) for result in server.batch(urls)]

    for _ in range(3):
        results = ask_each_frontend()
    assert {result["cache"] for result in results} == {"frontend"}

    origin.routes["/0"] = Page(story("new"))
    server.one(urls[0], refresh=True)
    assert [result["article"]["title"] for result in ask_each_frontend()] == ["Story new", "Story 1", "Story 2"] * 2

    ask_each_frontend()
    for name in ("memcached-1", "memcached-2"):
        with flusher(server, name) as flush:
            flush()
    assert {result["cache"] for result in ask_each_frontend()} == {"retriever"}
