"""What gives way when the disk budget is full."""

import io
import random
import re

from PIL import Image

from tests.support.articles import revisions, tale
from tests.support.load import assert_own_stories
from tests.support.origin import Page
from tests.support.pages import PARAGRAPHS, page, paragraphs, story
from tests.support.server import code, until


def evictions(server, share):
    return server.metric("pagetext_store_evictions_total", share=share)


def stored(server, urls):
    return [bool(revisions(server, url)) for url in urls]


def flood(server, origin, hosts):
    """An article of about 45 KB in the store for each, one batch after another."""
    urls = [origin.add(f"/flood/{n}", tale(f"flood {n}", length=170), host) for n, host in enumerate(hosts)]
    for start in range(0, len(urls), 10):
        assert set(map(code, server.batch(urls[start : start + 10], formats=[]))) == {"ok"}
    return urls


def animation(number):
    """About 1 MB."""
    chance, file = random.Random(number), io.BytesIO()
    first, second = (Image.frombytes("L", (600, 600), chance.randbytes(360_000)) for _ in range(2))
    first.save(file, "GIF", save_all=True, append_images=[second])
    return Page(file.getvalue(), headers={"Content-Type": "image/gif"})


def test_one_pages_animations_evict_no_article_and_no_snapshot(launch, origin):
    server = launch("serve", cache_bytes="8MiB")
    assert_own_stories(server.batch(urls := [origin.add(f"/{n}", story(n), "gazette.localhost") for n in range(50)]))
    figures = (
        f'<figure><img src="{origin.add(f"/{n}.gif", animation(n))}" width="600" height="600" alt="View {n}"></figure>'
        f"<p>On day {n}: {PARAGRAPHS[n % 4]}</p>"
        for n in range(8)
    )
    html = server.one(origin.add("/gallery", page(body=paragraphs() + "".join(figures))), pictures="stored")
    assert len(re.findall("/1.0/pictures/", html["article"]["html"])) == 8
    until(lambda: all(origin.hits(f"/{n}.gif") for n in range(8)) and not server.jobs())
    assert all(stored(server, urls))
    assert {server.http.get("/1.0/snapshots", params={"url": url}).status_code for url in urls} == {200}
    assert evictions(server, "pictures")
    assert not evictions(server, "articles")
    addresses = re.findall(r'src="([^"]+)', html["article"]["html"])
    assert [server.http.get(address).status_code for address in addresses] == [200] * 8
    assert sum(origin.hits(f"/{n}.gif") for n in range(8)) > 8


def test_a_large_site_gives_way_first_then_the_least_recently_used_and_gone_pages_last(launch, origin):
    server = launch("serve", cache_bytes="2MiB")
    gone, small = ([origin.add(f"/{k}{n}", story(f"{k}{n}"), f"{k}{n}.localhost") for n in range(3)] for k in "gs")
    assert_own_stories(server.batch(gone))
    origin.routes |= {"/g0": Page(status=404), "/g1": Page(status=410), "/g2": Page(status=404)}
    assert set(map(code, server.batch(gone, refresh=True))) == {"not_found"}
    assert_own_stories(server.batch(small))

    large = flood(server, origin, ["large.localhost"] * 50)
    assert all(stored(server, gone + small))
    assert stored(server, [large[0], large[-1]]) == [False, True]
    assert evictions(server, "articles")

    flood(server, origin, [f"site{n}.localhost" for n in range(50)])
    assert not any(stored(server, small))
    assert all(stored(server, gone))
    until(lambda: any("evicted" in line["message"] for line in server.logged()))


def test_middle_revisions_go_before_any_page(launch, origin):
    server = launch("serve", cache_bytes="2MiB")
    assert_own_stories(server.batch(old := [origin.add(f"/{n}", story(n), f"old{n}.localhost") for n in range(3)]))
    seen = {}
    for number in range(6):
        for day in range(7):
            url = origin.add(f"/daily{number}", tale((number, day), 170, "Gazette"), f"daily{number}.localhost")
            seen.setdefault(url, []).append(server.one(url, refresh=True, formats=[])["article"]["revision"])
    assert evictions(server, "revisions")
    assert not evictions(server, "articles")
    assert all(stored(server, old))
    for url, (first, *_, last) in seen.items():
        assert {first, last} <= {each["revision"] for each in revisions(server, url)}
