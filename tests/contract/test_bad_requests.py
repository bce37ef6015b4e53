import json

import pytest

from tests.support.server import code

URL = "http://127.0.0.1:9/"


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ({"urls": [URL] * 101}, ["urls", "100"]),
        ({"urls": []}, ["urls", "1 to 100"]),
        ({}, ["urls"]),
        ({"urls": [URL, 7]}, ["urls[1]", "string"]),
        ({"urls": URL}, ["urls", "list"]),
        ({"urls": [URL], "formats": ["pdf"]}, ["formats[0]", "markdown"]),
        ({"urls": [URL], "wait": 61}, ["wait", "60"]),
        ({"urls": [URL], "refresh": "yes"}, ["refresh"]),
        ({"urls": [URL], "format": "text"}, ["format:", "unknown"]),
        ([URL], ["body", "object"]),
        (b'{"urls": [', ["body", "JSON"]),
        (b"\xff\xfe", ["body", "JSON"]),
    ],
)
def test_a_bad_batch_names_its_field(server, body, words):
    answer = server.http.post("/1.0/articles", content=body if isinstance(body, bytes) else json.dumps(body))
    assert answer.status_code == 400
    assert all(word in answer.json()["error"]["message"] for word in words)


def test_json_is_read_as_editors_save_it(server):
    body = b'\xef\xbb\xbf{\r\n"urls": ["nonsense"],\r\n"formats": [" HTML"]}\r\n\r\n'
    answer = server.http.post("/1.0/articles", content=body, headers={"Content-Type": "text/plain"})
    assert code(answer.json()["results"][0]) == "invalid_url"


def test_the_tail_of_an_unencoded_url_gets_a_hint(server):
    answer = server.http.get(f"/1.0/articles?url={URL}?a=1&page=2")
    assert answer.status_code == 400
    assert "--data-urlencode" in answer.json()["error"]["message"]


def test_a_body_past_the_limit_is_refused(server):
    answer = server.http.post("/1.0/articles", content=b" " * (4 * 1024 * 1024 + 1))
    assert (answer.status_code, answer.json()["error"]["code"]) == (413, "request_too_large")


def test_an_unknown_route_or_method_is_json_too(server):
    assert server.http.get("/2.0/articles").json()["error"]["code"] == "unknown_route"
    assert server.http.put("/1.0/articles").json()["error"]["code"] == "method_not_allowed"
