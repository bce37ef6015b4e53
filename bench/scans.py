"""OCR: how well and how cheaply scans are read, and what a long one costs the others."""

import io
import os
import subprocess
import time
from itertools import pairwise

from bench.harness import Report, cpu_seconds, each_mode
from bench.isolation import growth, seconds_for
from pagetext_retriever.extract.pdf.ocr import children
from tests.support.pages import pdf, story
from tests.support.scans import f1, pictures, prose, scan, spoil, typeset, words
from tests.support.server import until

# How it is typeset, its resolution, and how it is spoiled.
SCANS = {
    "clean": ({}, 200, {}),
    "skewed columns": ({"columns": 2}, 200, {"degrees": 4, "noise": 12}),
    "sideways and speckled": ({"font": "Helvetica", "justified": False}, 200, {"degrees": 88, "specks": 0.01}),
    "upside down in shadow": ({"columns": 2, "points": 9}, 300, {"degrees": 183, "noise": 20, "shadow": 0.35}),
}


def tesseract_seconds(picture):
    picture.save(image := io.BytesIO(), "JPEG")
    before, env = children.cpu_seconds(), os.environ | {"OMP_THREAD_LIMIT": "1"}
    command = ["tesseract", "stdin", "stdout", "--psm", "1"]
    subprocess.run(command, input=image.getvalue(), env=env, capture_output=True, check=True)
    return children.cpu_seconds() - before


def reading(report, server, origin):
    ours = alone = 0
    for seed, (name, (layout, dpi, damage)) in enumerate(SCANS.items()):
        text = prose(14, seed)
        pages = [spoil(picture, **damage) for picture in pictures(typeset(text, **layout), dpi)]
        url, before = origin.add(f"/scan{seed}", scan(pages, dpi)), cpu_seconds(server)
        html = server.one(url, wait=60)["article"]["html"]
        ours += cpu_seconds(server) - before
        alone += sum(map(tesseract_seconds, pages))
        found, expected = words(html), words(" ".join(text))
        report.at_least(f"{name}: word F1", 100 * f1(found, expected), 97, "%")
        report.at_least(f"{name}: F1 of word pairs", 100 * f1([*pairwise(found)], [*pairwise(expected)]), 95, "%")
        report.at_most(f"{name}: paragraphs too many or too few", abs(html.count("</p>") - len(text)), 1)
    report.at_most("the whole server's CPU", ours / alone, 1.3, "times Tesseract's alone")


def long_scan(report, server, origin):
    [page] = pictures(typeset(prose(8)))
    seconds = {}
    for count in (3, 300):
        url = origin.add(f"/long{count}", scan([page] * count))
        before = cpu_seconds(server)
        article = server.one(url, wait=60)["article"]
        assert article["incomplete"] == (count > 3) and article["word_count"] > 1000
        seconds[count] = cpu_seconds(server) - before
    report.at_most(f"{server.mode}: 3 pages of 300", seconds[300] / seconds[3], 1.3, "times the CPU of 3 of 3")
    with growth(report, server, "six long scans", 400):
        urls = [origin.add(f"/crowd{n}", scan([page] * 30), f"h{n}.localhost") for n in range(6)]
        server.batch(urls, wait=0)
        until(lambda: any(job.name() == "tesseract" for job in server.family()))
        waits = []
        for n in range(20):
            waits.append(seconds_for(server, origin.add(f"/beside{n}", story(n) if n % 5 else pdf())))
            time.sleep(0.3)
    report.at_most(f"{server.mode}: the slowest of 20 pages and PDFs beside them", max(waits), 5, "s")
    report.at_most(f"{server.mode}: the slowest page", max(x for n, x in enumerate(waits) if n % 5), 1.5, "s")


def measure(report: Report, _pages) -> None:
    for server, origin in each_mode(frontends=1, retrievers=1, extractors=2, ocr_languages="eng", ocr_pages=3):
        server.one(origin.add("/first", scan(pictures(typeset(prose(1))))))
        if server.mode == "serve":
            reading(report, server, origin)
        long_scan(report, server, origin)
