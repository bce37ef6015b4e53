"""Listing a page's revisions, and reading one."""

from urllib.parse import quote

import pytest
from pydantic import TypeAdapter

from pagetext_frontend.model import schemas
from tests.support.illustrated import publish_illustrated
from tests.support.origin import Page, redirect
from tests.support.pages import PARAGRAPHS, page, paragraphs, story
from tests.support.server import code, key, until

READER, OPERATOR = key("secret"), key("operator's secret")
LONG = page(body=paragraphs(f"{text} Day {day}." for day in range(6) for text in PARAGRAPHS))
SHORT = page(body=paragraphs(PARAGRAPHS[:3]))


def listed(server, url, **request):
    answer = server.http.get("/1.0/revisions", params={"url": url}, **request).raise_for_status().json()
    assert TypeAdapter(schemas.Revisions).validate_python(answer, strict=True) == answer
    return answer["revisions"]


def get(server, url, headers=None, **options):
    return server.http.get("/1.0/articles", params={"url": url, "wait": 40, **options}, headers=headers)


def test_a_pages_one_copy_is_listed_and_read_with_no_visit(server, origin):
    url = origin.add("/a", story("a"))
    article = server.one(url, formats=["html", "text"])["article"]
    revision = article["revision"]
    about = {name: article[name] for name in ("revision", "fetched_at", "title", "word_count")}
    assert listed(server, f" {url}?utm_source=x#top") == [about | {"current": True}]
    for typed in (revision, revision.upper(), f" {revision[:4]} {revision[4:]}\n"):
        result = get(server, url, revision=typed, formats="html,text").json()
        assert result == {"url": url, "status": "ok", "cache": "retriever", "article": article}
    in_path = server.http.get(f"/1.0/articles/{quote(url, safe='')}", params={"revision": revision, "formats": ""})
    assert in_path.json()["article"].keys() == article.keys() - {"html", "text"}
    assert PARAGRAPHS[0] in get(server, url, {"Accept": "text/markdown"}, revision=revision).text
    assert len(origin.seen) == 1


def test_what_is_not_stored_is_not_fetched(server, origin):
    known, unknown, gone = origin.add("/a", story("a")), origin.add("/b", story("b")), origin.url("/gone")
    revision = server.batch([known, gone])[0]["article"]["revision"]
    assert listed(server, unknown) == listed(server, gone) == []
    for url, typed in ((unknown, revision), (gone, revision), (known, "0" * 16), (known, "é&url=/../%0d%0a")):
        answer = get(server, url, revision=typed)
        assert (answer.status_code, code(answer.json())) == (422, "not_found")
    assert len(origin.seen) == 2


@pytest.mark.parametrize(
    ("target", "named"),
    [
        ("articles?url=a.localhost&revision=ab&refresh=true", "Leave out revision or refresh"),
        ("articles?url=a.localhost&revision=%20", "revision:"),
        ("articles?url=a.localhost&revision=a&revision=b", "revision:"),
        (f"articles?url=a.localhost&revision={'a' * 65}", "revision:"),
        ("revisions", "url:"),
        ("revisions?url=ftp://a.localhost", "url:"),
        ("revisions?url=a.localhost&refresh=true", "refresh: unknown option"),
    ],
)
def test_a_bad_request_names_its_mistake(server, target, named):
    answer = server.http.get(f"/1.0/{target}")
    assert (answer.status_code, named in answer.json()["error"]["message"]) == (400, True), answer.text


def test_a_revision_points_at_stored_pictures(server, origin):
    url = publish_illustrated(origin)
    revision = server.one(url)["article"]["revision"]
    article = get(server, url, revision=revision, pictures="stored", formats="markdown").json()["article"]
    assert (article["revision"], article["markdown"].count("/1.0/pictures/")) == (revision, 3)
    until(lambda: server.http.get(article["image"]).status_code == 200)


def test_an_earlier_revision_is_read_and_never_served_as_the_page(server, origin):
    url = origin.add("/a", story("old"))
    old = server.one(url)["article"]
    origin.add("/a", story("new"))
    new = server.one(url, refresh=True)["article"]
    revisions = [(each["revision"], each["current"]) for each in listed(server, url)]
    assert revisions == [(new["revision"], True), (old["revision"], False)]
    for _ in range(4):
        assert get(server, url, revision=old["revision"]).json()["article"]["html"] == old["html"]
        assert server.one(url)["article"] == new
    server.http.delete("/1.0/articles", params={"url": url}).raise_for_status()
    assert (listed(server, url), code(get(server, url, revision=old["revision"]).json())) == ([], "not_found")


def refresh_in_a_batch(server, url, headers):
    answer = server.http.post("/1.0/articles", json={"urls": [url], "refresh": True, "wait": 40}, headers=headers)
    return answer.json()["results"][0]["article"]["html"]


def refresh_one(server, url, headers):
    return get(server, url, headers, refresh=True, pictures="stored").json()["article"]["html"]


def refresh_as_firecrawl(server, url, headers):
    asked = {"url": url, "maxAge": 0, "formats": ["html"], "timeout": 40_000}
    return server.http.post("/v2/scrape", json=asked, headers=headers).json()["data"]["html"]


@pytest.mark.parametrize("refresh", [refresh_in_a_batch, refresh_one, refresh_as_firecrawl])
def test_only_an_operators_refresh_makes_a_worse_copy_current(keyed, origin, refresh):
    def served():
        return {get(keyed, url, READER, formats=form).json()["article"]["revision"] for form in ("html", "", "html")}

    url = origin.add("/a", LONG)
    [whole] = served()
    origin.add("/a", SHORT)
    assert "Day 5" not in refresh(keyed, url, READER)
    assert served() == {whole}
    short, first = listed(keyed, url, headers=READER)
    assert (short["current"], first["current"], first["revision"]) == (False, True, whole)

    origin.add("/a", page("Closed", paragraphs(PARAGRAPHS[1:])))
    assert "Day 5" not in refresh(keyed, url, OPERATOR)
    newest = listed(keyed, url, headers=READER)[0]
    assert (newest["title"], newest["current"], served()) == ("Closed", True, {newest["revision"]})


def test_on_an_open_server_only_loopback_is_an_operator(launch, mode, origin):
    server, url = launch(mode, trusted_proxies="127.0.0.1"), origin.add("/a", LONG)
    whole = server.one(url)["article"]["revision"]
    origin.add("/a", SHORT)
    assert "Day 5" not in refresh_one(server, url, {"X-Forwarded-For": "192.0.2.7"})
    assert server.one(url)["article"]["revision"] == whole
    origin.add("/a", page("Closed", paragraphs(PARAGRAPHS[1:])))
    refresh_one(server, url, None)
    assert server.one(url)["article"]["title"] == "Closed"


def test_the_deny_list_hides_the_revisions_that_were_read_through_its_hosts(launch, mode, origin):
    server = launch(mode)
    target = origin.add("/target", story("old"), "denied.localhost")
    url = origin.add("/a", redirect(target))
    old = server.one(url)["article"]["revision"]
    origin.add("/a", story("new"))
    new = server.one(url, refresh=True)["article"]["revision"]
    origin.add("/a", Page(status=404))
    server.stop()
    server.env["PAGETEXT_DENY_HOSTS"] = "denied.localhost"
    server.start()
    assert [each["revision"] for each in listed(server, url)] == [new]
    asked = [(url, new), (url, old), (target, old)]
    codes = [code(get(server, link, revision=revision).json()) for link, revision in asked]
    assert codes == ["ok", "forbidden_address", "forbidden_address"]
    refused = server.http.get("/1.0/revisions", params={"url": target})
    assert (refused.status_code, refused.json()["error"]["code"]) == (403, "forbidden_address")
