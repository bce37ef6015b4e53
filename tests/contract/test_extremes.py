"""Pages at the edges of size and shape get their text or a named error."""

import socket

import pytest

from tests.support.pages import PARAGRAPHS, page, paragraphs
from tests.support.server import code


def extract(server, source):
    query = {"url": "https://gazette.example/a", "formats": "text"}
    return server.http.post("/1.0/extractions", params=query, content=source, headers={"Content-Type": "text/html"})


@pytest.mark.parametrize("source", ["", " \n", "<html></html>", "<!-- -->", "<body><div><p></p></div></body>"])
def test_an_empty_page_has_no_content(server, source):
    assert code(extract(server, source).json()) == "no_content"


@pytest.mark.parametrize("tag", ["div", "span", "blockquote", "ul><li", "table><tr><td"])
def test_deep_nesting_is_read_or_named(server, tag):
    assert PARAGRAPHS[0] in extract(server, page(body=f"<{tag}>" * 200 + paragraphs())).json()["article"]["text"]
    assert code(extract(server, page(body=f"<{tag}>" * 5000 + paragraphs())).json()) == "unreadable"


def test_fifty_thousand_blocks_come_back_whole(server):
    lines = [f"Boat {number} passed the lock, and its crew waved to the keeper." for number in range(50_000)]
    assert extract(server, page(body=paragraphs(lines))).json()["article"]["text"].split("\n\n") == lines


def test_a_large_document_may_follow_right_behind_another_request(server):
    source = page(body=paragraphs() + "<!-- padding -->" * 10_000).encode()
    with socket.create_connection(("127.0.0.1", server.port), timeout=60) as connection:
        connection.sendall(
            b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n"
            b"POST /1.0/extractions?url=https://gazette.example/a HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n"
            b"Content-Type: text/html\r\nContent-Length: %d\r\n\r\n%s" % (len(source), source)
        )
        assert b"".join(iter(lambda: connection.recv(65536), b"")).count(b"HTTP/1.1 200 ") == 2
