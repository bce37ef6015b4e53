from contextlib import closing

from tests.support.origin import Origin, redirect
from tests.support.pages import endless_pdf, pdf, pdf_with_content, repeated, story
from tests.support.server import code


def test_by_default_nothing_reaches_loopback(launch, mode, origin):
    proxies = dict.fromkeys(("http_proxy", "https_proxy", "ALL_PROXY"), f"http://127.0.0.1:{origin.port}")
    server = launch(mode, fetch_allow_networks="", env=proxies)
    hosts = [
        "127.0.0.1",
        "2130706433",
        "0x7f.1",
        "0177.0.0.1",
        "[::ffff:127.0.0.1]",
        "localhost",
        "a.localhost",
        "[::1]",
    ]
    assert {code(result) for result in server.batch([origin.url("/a", host) for host in hosts])} == {
        "forbidden_address"
    }
    assert origin.connections == 0


def test_neither_a_redirect_nor_a_proxy_variable_gets_round_the_guard(launch, mode, origin):
    with closing(Origin(address="127.0.0.2")) as allowed, closing(Origin(address="127.0.0.2")) as proxy:
        env = dict.fromkeys(("http_proxy", "all_proxy"), f"http://127.0.0.2:{proxy.port}")
        server = launch(mode, fetch_allow_networks="127.0.0.2/32", env=env)
        urls = [allowed.add("/a", story("a")), allowed.add("/b", redirect(origin.url("/a"))), origin.url("/a")]
        assert [code(result) for result in server.batch(urls)] == ["ok", "forbidden_address", "forbidden_address"]
        assert origin.connections == proxy.connections == 0


def test_an_extractor_that_hangs_or_runs_out_of_memory_fails_its_own_page(narrow, origin):
    greedy = origin.add("/greedy", pdf_with_content(repeated(b" " * (1 << 20), 700)))
    endless = origin.add("/endless", endless_pdf())
    results = narrow.batch([endless, greedy, *(origin.add(f"/{n}", story(n)) for n in range(8))], wait=60)
    assert [code(result) for result in results] == ["unreadable"] * 2 + ["ok"] * 8
    assert "took over 2 s" in results[0]["error"]["message"]
    assert code(narrow.one(origin.add("/after", pdf()))) == "ok"
