import pytest
import yaml

from tests.support.origin import redirect
from tests.support.pages import page, story
from tests.support.server import LOOPBACK, run

TITLE = 'Locks: "a #1" --- \\ guide\x9f'
HEAD = """<meta name="author" content="Ada Quill"><meta property="article:tag" content="no">
<meta property="article:published_time" content="2018-09-11">"""


def parts(markdown):
    _, front, body = markdown.split("---\n", 2)
    return yaml.safe_load(front), body.strip()


def test_markdown_comes_under_front_matter_on_each_single_route_and_in_files(server, origin, tmp_path):
    url, accept = origin.add("/a", page(TITLE, head=HEAD)), {"Accept": "text/markdown, */*"}
    article = server.one(url, formats=["markdown"])["article"]
    answers = [
        server.http.get("/1.0/articles", params={"url": url}, headers=accept),
        server.http.post("/1.0/extractions", params={"url": url}, content=page(TITLE, head=HEAD), headers=accept),
    ]
    assert {answer.headers["Content-Type"] for answer in answers} == {"text/markdown; charset=utf-8"}
    run("get", url, "--front-matter", "--output-dir", tmp_path, "--server", server.url, **LOOPBACK)
    front = {"url": url, "authors": ["Ada Quill"], "date": "2018-09-11", "tags": ["no"]}
    front |= {name: article[name] for name in ("title", "auto_tags", "revision")}
    for markdown in (*(answer.text for answer in answers), next(tmp_path.glob("*.md")).read_text()):
        assert parts(markdown) == (front, article["markdown"].strip())


@pytest.mark.parametrize(
    "accept", ["*/*", "application/json, text/markdown;q=0.5", "text/markdown;q=0", "text/markdown;;=,x"]
)
def test_others_still_get_json(server, origin, accept):
    answer = server.http.get("/1.0/articles", params={"url": origin.add("/a", story("a"))}, headers={"Accept": accept})
    assert "html" in answer.json()["article"]


def test_a_failure_stays_json(server, origin):
    answer = server.http.get("/1.0/articles", params={"url": origin.url("/gone")}, headers={"Accept": "text/markdown"})
    assert (answer.status_code, answer.json()["error"]["code"]) == (422, "not_found")


def test_front_matter_names_the_link_where_it_led_elsewhere(server, origin):
    link = origin.add("/short", redirect(url := origin.add("/a", story("a"))))
    front, _ = parts(server.http.get("/1.0/articles", params={"url": link}, headers={"Accept": "text/markdown"}).text)
    assert (front["link"], front["url"]) == (link, url)
