import gzip
import json

import pytest

from tests.support.origin import Page
from tests.support.pages import PARAGRAPHS, padded_pdf, page, pdf, story
from tests.support.server import code, until

QUERY = {"url": "https://gazette.example/a", "formats": "text"}
GZIPPED = {"Content-Type": "text/html", "Content-Encoding": "gzip"}


@pytest.mark.parametrize("coding", ["gzip", "identity"])
def test_a_large_answer_is_streamed_whole(server, origin, coding):
    text = " ".join(f"word{number}" for number in range(60_000))
    url = origin.add("/long", Page(text, headers={"Content-Type": "text/plain"}))
    body, headers = {"urls": [url] * 12, "formats": ["text"]}, {"Accept-Encoding": coding}
    answer = server.http.post("/1.0/articles", json=body, headers=headers)
    assert "Content-Length" not in answer.headers
    assert [result["article"]["text"] for result in answer.json()["results"]] == [text] * 12
    lines = server.http.post("/1.0/articles", json=body, headers=headers | {"Accept": "application/x-ndjson"})
    assert lines.headers.get("Content-Encoding", "identity") == coding
    assert [json.loads(line)["article"]["text"] for line in lines.iter_lines()] == [text] * 12


def test_a_document_that_waits_on_disk_is_read_whole(server, origin):
    source = page(head=f"<!-- {'padding ' * 400_000} -->")
    uploaded = server.http.post("/1.0/extractions", params=QUERY, content=source).json()
    fetched = server.one(url := origin.add("/large", source), formats=["text"])
    assert uploaded["article"]["text"] == fetched["article"]["text"] == "\n\n".join(PARAGRAPHS)
    assert server.http.get("/1.0/snapshots", params={"url": url}).text == source


def test_an_extractor_frees_a_pdfs_bytes_once_it_is_read(launch):
    server, size = launch("serve", extractors=1), 40 << 20

    def extract(document):
        assert code(server.http.post("/1.0/extractions", params=QUERY, content=document).json()) == "ok"

    extract(pdf())
    [extractor] = [process for process in server.family() if process.nice() > server.process.nice()]
    before = extractor.memory_info().rss
    for _ in range(2):
        extract(padded_pdf(size))
        until(lambda: extractor.memory_info().rss < before + size / 2, 10)


@pytest.mark.parametrize("chunked", [False, True])
def test_an_upload_past_the_limit_is_told_so(server, chunked):
    body = (b" " * (1 << 20) for _ in range(60))
    answer = server.http.post("/1.0/extractions", params=QUERY, content=body if chunked else b"".join(body))
    assert (answer.status_code, answer.json()["error"]["code"]) == (413, "request_too_large")


def test_a_gzipped_upload_is_read_within_the_same_limit(server):
    def upload(content):
        return server.http.post("/1.0/extractions", params=QUERY, content=content, headers=GZIPPED)

    source = story("a").encode()
    assert code(upload(gzip.compress(source[:300]) + gzip.compress(source[300:])).json()) == "ok"
    assert upload(gzip.compress(b" " * (51 << 20), 1)).status_code == 413
    assert [upload(body).status_code for body in (gzip.compress(source)[:-9], source)] == [400, 400]


def test_bytes_after_a_gzip_stream_are_ignored_and_408_is_retryable(server, origin):
    trailing = origin.add("/trailing", Page(gzip.compress(story("t").encode()) + b"\n<!-- cached -->", headers=GZIPPED))
    read, timed_out = server.batch([trailing, origin.add("/408", Page(status=408))])
    assert (code(read), timed_out["error"]["retryable"]) == ("ok", True)
