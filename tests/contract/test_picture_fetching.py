"""A stored picture is no worse than what a browser would have shown, or than what a web archive has."""

from contextlib import closing

from tests.contract.test_picture_addresses import drawing, sources, stored
from tests.support.origin import Origin, Page, redirect
from tests.support.pages import page, paragraphs
from tests.support.server import until
from tests.support.web_archive import StandIn


def showing(*pictures, head=""):
    figures = "".join(f'<figure><img {each} alt="View {n}" width="400"></figure>' for n, each in enumerate(pictures))
    return page(body=paragraphs() + figures + paragraphs(["The gates close at dusk."]), head=head)


def root(origin):
    return f"http://{origin.address}:{origin.port}/"


def referers(origin, path):
    return [seen.headers["Referer"] for seen in origin.seen if seen.path == path]


def test_the_pages_referrer_policy_is_obeyed(server, origin):
    never, same = '<meta name="Referrer" content="never">', '<meta name="referrer" content="same-origin">'
    cases = [
        ("", "", 'src="{}"', True),
        ("origin, No-Referrer, unknown", "", 'src="{}"', False),
        ("no-referrer", '<meta name="referrer" content="origin">', 'src="{}"', True),
        ("", '<meta name="referrer" content="no-referrer">', 'src="{}"', False),
        ("", never, 'src="{}"', False),
        ("", same, 'src="{}"', False),
        ("", never, 'src="{}" referrerpolicy="origin"', True),
        ("", "", 'src="{}" referrerpolicy="no-referrer"', False),
        ("", "", 'data-src="{}" referrerpolicy="no-referrer"', False),
        ("", "", 'srcset="small.svg 100w,{} 900w" referrerpolicy="no-referrer"', False),
    ]
    for number, (header, head, attributes, is_sent) in enumerate(cases):
        picture = attributes.format(origin.add(f"/{number}.svg", drawing(), "cdn.localhost"))
        headers = {"Content-Type": "text/html", "Referrer-Policy": header}
        url = origin.add(f"/{number}", Page(showing(picture, head=head), headers=headers))
        assert server.http.get(*sources(stored(server, url))).status_code == 200
        assert referers(origin, f"/{number}.svg") == [root(origin) if is_sent else None], number

    origin.add("/hop.svg", redirect(origin.add("/far.svg", drawing(), "cdn.localhost")))
    url = origin.add("/same", showing('src="hop.svg"', head=same))
    assert server.http.get(*sources(stored(server, url))).status_code == 200
    assert referers(origin, "/hop.svg") + referers(origin, "/far.svg") == [root(origin), None]


def test_a_403_is_tried_once_with_no_referer(server, origin):
    origin.add("/shy.svg", lambda seen: Page(status=403) if "Referer" in seen.headers else drawing())
    origin.add("/shut.svg", Page(status=403))
    addresses = sources(stored(server, origin.add("/story", showing('src="shy.svg"', 'src="shut.svg"'))))
    assert [server.http.get(address).status_code for address in addresses] == [200, 422]
    assert referers(origin, "/shy.svg") == referers(origin, "/shut.svg") == [root(origin), None]


def test_only_an_archived_articles_lost_pictures_come_from_the_archive(launch, mode):
    """The origin is the proxy, so that its sites count as public."""
    site = "http://locks.example.com"
    with closing(StandIn(address="127.0.0.2")) as archive, closing(Origin()) as origin:
        lost, parked, kept, other = (f"{site}/{name}.svg" for name in ("lost", "parked", "kept", "other"))
        hidden = origin.url("/hidden.svg")
        for url in (lost, parked, kept, other, hidden):
            archive.add(url, drawing('<circle r="19"/>'), "20190305000000")
            archive.add(url, drawing('<circle r="25"/>'), "20250101000000")
        gone = archive.add(f"{site}/gone", showing(*(f'src="{url}"' for url in (lost, parked, kept, hidden))))
        origin.routes |= {parked: Page("For sale"), kept: drawing(), f"{site}/live": Page(showing(f'src="{other}"'))}
        settings = {"fetch_proxy": root(origin).rstrip("/"), "fetch_proxy_filters": True}
        server = launch(mode, web_archive=archive.url, web_archive_rate=60_000, **settings)

        addresses = sources(stored(server, gone)) + sources(stored(server, f"{site}/live"))
        answers = [server.http.get(address) for address in addresses]
        assert [answer.status_code for answer in answers] == [200, 200, 200, 422, 404]
        assert ['r="19"' in answer.text for answer in answers[:3]] == [True, True, False]
        assert {url for _, _, url in archive.calls} == {gone, lost, parked}
        assert archive.origin.hits(f"/web/20190304050607im_/{lost}") == 1

        server.http.delete("/1.0/articles", params={"url": gone}).raise_for_status()
        until(lambda: server.http.get(addresses[0]).status_code == 404)
