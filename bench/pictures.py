"""What a picture costs, and what a crowd of them costs another client."""

import socket
import time
from contextlib import ExitStack
from functools import partial

import pyvips

from bench.harness import Report, cpu_seconds, each_mode
from bench.isolation import growth, seconds_for
from pagetext_retriever.model.document import Document
from pagetext_retriever.site_rules import Rule
from pagetext_retriever.workers.task import Task
from tests.contract.test_picture_addresses import illustrated, sources, stored
from tests.support.illustrated import animation, stalled_reader
from tests.support.origin import Page
from tests.support.pages import page, paragraphs, story

_ARTICLES, _EACH, _HOSTS = 100, 6, 20
_READERS, _LARGE_PICTURES, _REVALIDATIONS = 40, 8, 500


def photo():
    """A 4-megapixel JPEG of about 1 MB: soft shapes under a fine grain."""
    shapes = [pyvips.Image.perlin(2448, 1632, cell_size=90 + 40 * band, seed=band) * 120 + 128 for band in range(3)]
    image = shapes[0].bandjoin(shapes[1:]) + pyvips.Image.gaussnoise(2448, 1632, mean=0, sigma=6, seed=1)
    return image.cast("uchar").copy(interpretation="srgb").jpegsave_buffer(Q=88)


def least_cpu_ms(work):
    def once():
        start = time.process_time()
        work()
        return time.process_time() - start

    return 1000 * min(once() for _ in range(10))


def one_picture(report, jpeg):
    url = "https://example.com/photo.jpg"
    ours = least_cpu_ms(Task(url, Document(url, "image/jpeg", jpeg, kind="picture"), Rule()))
    thumbnail = partial(pyvips.Image.thumbnail_buffer, jpeg, 1600, height=10_000)
    alone = least_cpu_ms(lambda: thumbnail().jpegsave_buffer(Q=82))
    report.note("a 4-megapixel JPEG, in libvips alone", alone, "ms")
    report.at_most("a 4-megapixel JPEG, from bytes to envelope", ours, max(60, 2 * alone), "ms")


def crowd(report, server, origin, jpeg):
    def article(number):
        host = f"site{number % _HOSTS}.localhost"
        urls = [origin.add(f"/{number}-{n}.jpg", Page(jpeg, headers={}), host) for n in range(_EACH)]
        body = "".join(f'{paragraphs()}<figure><img src="{url}" alt="A boat"></figure>' for url in urls)
        return origin.add(f"/{number}", page(f"Boat {number}", body), host)

    urls, waits = list(map(article, range(_ARTICLES))), []
    server.batch(urls, wait=60)
    with growth(report, server, "100 articles with 600 pictures", 300):
        server.batch(urls, pictures="stored")
        while server.jobs():
            mark = len(waits)
            waits.append(seconds_for(server, origin.add(f"/other{mark}", story(mark), "site0.localhost")))
            time.sleep(0.5)
    assert sum(seen.path.endswith(".jpg") for seen in origin.seen) == _ARTICLES * _EACH
    assert server.metric("pagetext_extract_seconds_count", kind="picture") >= _ARTICLES * _EACH
    report.at_most(f"{server.mode}: another client's slowest page meanwhile", max(waits), 1, "s")


def readers(report, server, origin, gif):
    urls = [origin.add(f"/large{n}.gif", Page(gif, headers={})) for n in range(_LARGE_PICTURES)]
    addresses = sources(stored(server, illustrated(origin, urls)))
    heads = [server.http.head(address, timeout=60) for address in addresses]
    assert {int(head.headers["Content-Length"]) for head in heads} == {len(gif)}
    time.sleep(2)  # The store writes its log back.
    condition, before = {"If-None-Match": heads[0].headers["ETag"]}, cpu_seconds(server)
    assert {server.http.get(addresses[0], headers=condition).status_code for _ in range(_REVALIDATIONS)} == {304}
    report.at_most(f"{server.mode}: a 304", 1000 * (cpu_seconds(server) - before) / _REVALIDATIONS, 2, "ms of CPU")
    for count in (1, _LARGE_PICTURES):
        name = f"{_READERS} stalled readers of {count} pictures of {len(gif) / 1e6:.0f} MB"
        with ExitStack() as connections, growth(report, server, name, 100):
            for each in [connections.enter_context(stalled_reader(addresses[n % count])) for n in range(_READERS)]:
                assert each.recv(12, socket.MSG_WAITALL) == b"HTTP/1.1 200"
            time.sleep(4)


def measure(report: Report, _pages) -> None:
    one_picture(report, jpeg := photo())
    for server, origin in each_mode():
        crowd(report, server, origin, jpeg)
        readers(report, server, origin, animation(19))
