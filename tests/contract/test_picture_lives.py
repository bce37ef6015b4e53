"""A stored picture from its page's hand-off to its page's purge."""

import threading
from concurrent.futures import ThreadPoolExecutor

from tests.contract.test_picture_addresses import drawing, illustrated, sources, stored
from tests.support.callbacks import Receiver
from tests.support.origin import Page
from tests.support.server import until


def purge(server, **what):
    server.http.delete("/1.0/articles", params=what).raise_for_status()


def held_page(origin, hold):
    illustrated(origin, [origin.add(f"/{n}.svg", drawing()) for n in range(4)])
    return origin.add("/story", Page(origin.routes["/story"].body, hold=hold))


def test_a_handed_off_page_hands_off_its_pictures(server, origin):
    url = held_page(origin, hold := threading.Event())
    receiver = Receiver(origin)
    assert server.batch([url], wait=0, pictures="stored", callback=receiver.callback)[0]["status"] == "pending"
    hold.set()
    assert receiver.told(1)[url]["type"] == "article.ready"
    until(lambda: all(origin.hits(f"/{n}.svg") == 1 for n in range(4)))


def test_a_shared_picture_goes_with_the_last_of_its_pages(server, origin):
    own = [origin.add(f"/{n}.svg", drawing()) for n in range(4)]
    pages = [illustrated(origin, own, path) for path in ("/a", "/b")]
    for visits, order in enumerate((pages, pages[::-1]), 1):
        addresses, _ = (sources(stored(server, url)) for url in pages)
        assert {server.http.get(address).status_code for address in addresses} == {200}
        for url, status in zip(order, (200, 404), strict=True):
            purge(server, url=url)
            assert {server.http.get(address).status_code for address in addresses} == {status}
        assert {origin.hits(f"/{n}.svg") for n in range(4)} == {visits}


def test_a_dead_picture_is_visited_once_however_often_it_is_asked_for_and_again_by_a_refresh(server, origin):
    url = illustrated(origin, [origin.add("/a.svg", drawing()), origin.add("/dead.svg", Page(status=404))])
    good, dead = sources(stored(server, url))
    with ThreadPoolExecutor(8) as pool:
        assert {answer.status_code for answer in pool.map(server.http.get, [dead] * 1000)} == {404}
    assert (server.http.get(good).status_code, origin.hits("/dead.svg")) == (200, 1)
    origin.add("/dead.svg", drawing())
    stored(server, url, refresh=True)
    assert (server.http.get(dead).status_code, origin.hits("/a.svg")) == (200, 1)


def test_a_hand_off_outlasts_a_restart_and_an_address_heals_until_its_page_is_purged(launch, mode, origin):
    url = held_page(origin, hold := threading.Event())
    origin.add("/0.svg", Page(status=404))
    server = launch(mode, failure_seconds=1)
    assert server.batch([url], wait=0, pictures="stored")[0]["status"] == "pending"
    server.stop()
    hold.set()
    server = launch(mode, failure_seconds=1)
    until(lambda: all(origin.hits(f"/{n}.svg") for n in range(4)))
    address = sources(stored(server, url))[0]
    assert server.http.get(address).status_code == 404
    origin.add("/0.svg", drawing())
    until(lambda: server.http.get(address).status_code == 200)
    purge(server, url=url)
    visits = origin.hits("/0.svg")
    assert (server.http.get(address).status_code, origin.hits("/0.svg")) == (404, visits)
