"""Dead links, against a stand-in for a web archive."""

import io
import uuid
import zipfile
from contextlib import closing

import pytest

from tests.support.dns import name_server
from tests.support.namespace import _ip, in_namespace
from tests.support.origin import Origin, Page, redirect
from tests.support.pages import PARAGRAPHS, front_page, page, paragraphs, pdf, story
from tests.support.server import Server, code, run, until
from tests.support.web_archive import StandIn

CAPTURED = "2019-03-04T05:06:07Z"
SOFT_404 = page("Page not found", "<p>Sorry, the page you are looking for could not be found.</p>")
PARKED = page("locks.example", paragraphs(["This domain is for sale. Make an offer today.", *PARAGRAPHS[:2]]))
WALL = Page("Wait", 404, {"cf-mitigated": "challenge"})


@pytest.fixture(scope="session")
def archive():
    with closing(StandIn(address="127.0.0.2")) as running:
        yield running


@pytest.fixture(scope="session", params=["serve", "cluster"])
def archiving(request, tmp_path_factory, archive):
    """The archive's address is not among the allowed ones. What is stored is stale after a second."""
    folder = tmp_path_factory.mktemp("archiving")
    (rules := folder / "rules").mkdir()
    (rules / "global.txt").write_text("http_header(cookie): member=1\nhttp_header(x-pass): 2\n")
    settings = {"web_archive": archive.url, "web_archive_rate": 60_000, "fetch_allow_networks": "127.0.0.1"}
    settings |= {"site_rules": rules, "deny_hosts": "denied.localhost", "fresh_seconds": 1, "extractors": 1}
    with Server(request.param, folder, retrievers=2, **settings) as running:
        yield running


def test_a_dead_link_comes_from_its_newest_capture_under_its_own_address(archiving, archive, origin):
    body = paragraphs([*PARAGRAPHS, 'See <a href="next">the next lock</a> on the river, a mile further down.'])
    url = archive.add(origin.url("/gone"), page(body=body))
    archive.add(url, story("older"), "20100101000000")
    article = archiving.one(url)["article"]
    assert (article["archived_at"], article["url"], article["last_error"]["origin_status"]) == (CAPTURED, url, 404)
    assert f'href="{origin.url("/next")}"' in article["html"]
    assert origin.seen[0].headers["X-Pass"] == "2"
    assert not [seen for seen in archive.origin.seen if seen.headers["Cookie"] or seen.headers["X-Pass"]]
    assert code(archiving.one(f"{archive.url}/web/20190304050607id_/{url}")) == "forbidden_address"
    assert archiving.metric("pagetext_web_archive_calls_total", api="playback", outcome="answered") >= 2


@pytest.mark.only_in("serve")
def test_a_story_that_leads_to_a_list_gets_neither_the_stored_list_nor_its_capture(archiving, archive, origin):
    news = archive.add(origin.add("/news/", front_page()), front_page())
    assert archiving.one(news)["status"] == "ok"
    captured, lost = (origin.add(f"/2015/{slug}", redirect(news, 301)) for slug in ("new-gates", "old-gates"))
    archive.add(captured, story("captured"))
    assert archiving.one(captured)["article"]["title"] == "Story captured"
    assert code(archiving.one(lost)) == "not_found"


@pytest.mark.only_in("serve")
def test_every_way_of_being_gone_leads_to_the_archive(archiving, archive, origin):
    dead = [origin.add("/410", Page(status=410)), origin.add("/soft", SOFT_404), origin.url("/target")]
    dead.append(origin.add("/to-error-page", redirect(archive.add(origin.url("/error"), story("unrelated")))))
    for number, url in enumerate(dead):
        archive.add(url, story(number))
    dead[2] = origin.add("/short", redirect(dead[2]))
    articles = [result["article"] for result in archiving.batch(dead)]
    assert [article["title"] for article in articles] == [f"Story {number}" for number in range(4)]
    assert articles[2]["url"] == origin.url("/target")


@pytest.mark.only_in("serve")
def test_nothing_else_is_told_to_the_archive(archiving, archive, origin):
    urls = [origin.add(f"/{status}", Page(status=status)) for status in (401, 402, 403, 451, 500)]
    urls += [origin.add("/wall", WALL), origin.url("/x", "denied.localhost"), origin.url("/app#/route")]
    urls.append(origin.add("/to-denied", redirect(origin.url("/y", "denied.localhost"))))
    before = len(archive.calls)
    assert {result["status"] for result in archiving.batch(urls)} == {"error"}
    assert archiving.http.get("/1.0/feeds", params={"url": origin.url("/feed")}).is_error
    assert len(archive.calls) == before


@pytest.mark.only_in("serve")
def test_what_is_no_capture_leaves_the_sites_failure(archiving, archive, origin):
    none, excluded, error, denied, away = urls = [origin.url(f"/{number}") for number in range(5)]
    archive.excluded.add(excluded)
    archive.add(error, Page(story("error"), 500))
    archive.add(denied, redirect(hidden := archive.add(origin.url("/z", "denied.localhost"), story("denied"))))
    archive.answers[away] = [redirect(origin.add("/live", story("live")))]
    errors = [result["error"] for result in archiving.batch(urls)]
    assert {(error["code"], error["origin_status"]) for error in errors} == {("not_found", 404)}
    assert archive.calls_for(none) == archive.calls_for(excluded) == ["playback"]
    assert (archive.calls_for(hidden), origin.hits("/live")) == ([], 0)


@pytest.mark.only_in("serve")
@pytest.mark.parametrize("newest", [Page(status=404), Page(status=429), SOFT_404, PARKED, redirect("/")])
def test_a_bad_capture_leads_to_an_earlier_one(archiving, archive, origin, newest):
    url = archive.add(origin.url("/gone"), story("kept"))
    archive.add(url.partition(origin.prefix)[0] + "/", story("front page"))
    for year in range(2020, 2026):
        archive.add(url, newest, f"{year}0101000000")
    article = archiving.one(url)["article"]
    assert (article["title"], article["archived_at"]) == ("Story kept", CAPTURED)
    assert archive.calls_for(url).count("cdx") == 1


@pytest.mark.only_in("serve")
def test_later_pages_captured_redirects_and_pdfs_are_read(archiving, archive, origin):
    onward = f'<a rel="next" href="{origin.url("/long?page=2")}">Next page</a>'
    long = archive.add(origin.url("/long"), page(body=paragraphs() + onward))
    second = paragraphs([text[::-1] for text in PARAGRAPHS])
    archive.add(origin.url("/long?page=2"), page(body=second), "20190401000000")
    archive.add(origin.url("/long?page=2"), PARKED, "20250101000000")
    moved = archive.add(origin.url("/old"), redirect(archive.add(origin.url("/new"), story("moved"))))
    report = archive.add(origin.url("/report"), Page(pdf(), headers={"Content-Type": "application/pdf"}))
    long, moved, report = (result["article"] for result in archiving.batch([long, moved, report]))
    assert (long["page_count"], long["archived_at"], PARAGRAPHS[0][::-1] in long["html"]) == (2, CAPTURED, True)
    assert (moved["url"], report["kind"], report["archived_at"]) == (origin.url("/new"), "pdf", CAPTURED)


@pytest.mark.only_in("serve")
def test_a_stale_copy_tries_only_the_site_which_may_come_back(archiving, archive, origin):
    url = archive.add(origin.url("/gone"), story("archived"))
    until(lambda: archiving.one(url)["article"]["archived_at"] and origin.hits("/gone") >= 2 and not archiving.jobs())
    assert len(archive.calls_for(url)) == 2
    archive.add(url, story("newer"), "20200101000000")
    assert archiving.one(url, refresh=True)["article"]["title"] == "Story newer"
    origin.add("/gone", story("back"))
    article = until(lambda: (found := archiving.one(url)["article"])["title"] == "Story back" and found)
    assert (article["archived_at"], article["last_error"]) == (None, None)
    origin.add("/gone", Page(status=404))
    assert code(archiving.one(url, refresh=True)) == "not_found"
    assert (archiving.one(url)["article"]["title"], len(archive.calls_for(url))) == ("Story back", 4)


@pytest.mark.only_in("serve")
def test_a_link_to_a_dead_page_gets_that_pages_stored_copy(archiving, archive, origin):
    url = archive.add(origin.add("/gone", story("real")), story("archived"))
    archiving.one(url)
    origin.add("/gone", Page(status=404))
    until(lambda: archiving.one(url)["article"]["last_error"])
    article = archiving.one(short := origin.add("/short", redirect(url)), refresh=True)["article"]
    assert (article["title"], article["archived_at"], article["last_error"]["code"]) == (
        "Story real",
        None,
        "not_found",
    )
    assert archive.calls_for(url) == archive.calls_for(short) == []


def test_a_link_waits_out_the_archives_pause(archiving, archive, origin):
    url = archive.add(origin.url("/gone"), story("late"))
    archive.answers[url] = [Page(story("refusal"), 429, {"Retry-After": "1"})] * 1000
    assert code(archiving.one(url, wait=0)) == "pending"
    until(lambda: archive.calls_for(url))
    waiting = archiving.one(url, wait=0)
    assert (waiting["status"], waiting["last_error"]["code"]) == ("pending", "not_found")
    assert code(archiving.one(origin.add("/live", story("live")))) == "ok"
    archive.answers.clear()
    until(lambda: not archiving.jobs())
    assert archiving.one(url, wait=0)["article"]["title"] == "Story late"
    first, second, *_ = (time for time, _, each in archive.calls if each == url)
    assert second - first >= 1


@pytest.mark.only_in("serve")
def test_a_capture_that_always_fails_is_given_up_once_others_are_answered(archiving, archive, origin):
    archive.answers[broken := origin.url("/broken")] = [Page(status=503, headers={"Retry-After": "1"})] * 1000
    archiving.one(broken, wait=0)
    until(lambda: archiving.one(origin.url(f"/{uuid.uuid4()}")) and code(archiving.one(broken, wait=0)) != "pending")
    error = archiving.one(broken)["error"]
    assert (error["code"], "web archive gave no answer" in error["message"]) == ("not_found", True)


@pytest.mark.only_in("serve")
def test_users_are_told_of_the_archive(archiving, archive, origin):
    url, told = archive.add(origin.url("/gone"), story("told")), "a web archive's copy from 2019-03-04"
    got = run("get", url, "--server", archiving.url, "--format", "markdown", "--front-matter")
    assert (f'archived_at: "{CAPTURED}"' in got.stdout, told in got.stderr, got.returncode) == (True, True, 0)
    assert told in archiving.http.post("/v2/scrape", json={"url": url}).json()["data"]["warning"]
    with zipfile.ZipFile(io.BytesIO(archiving.http.post("/1.0/books", json={"urls": [url]}).content)) as book:
        assert any(told.encode() in book.read(name) for name in book.namelist())


@pytest.mark.only_in("cluster")
def test_a_neighbours_own_copy_goes_before_the_archives(archiving, archive, origin):
    urls = [origin.add(f"/{number}", story("real")) for number in range(16)]
    archiving.supervisorctl("stop", "retriever-1")
    try:
        assert set(map(code, archiving.batch(urls))) == {"ok"}
    finally:
        archiving.supervisorctl("start", "retriever-1")
    until(lambda: archiving.http.get("/readyz").json()["status"] == "ready")
    origin.routes.clear()
    for url in urls:
        archive.add(url, story("archived"))
        archive.answers[url] = [Page(status=429, headers={"Retry-After": "1"})] * 1000
    until(lambda: set(map(code, archiving.batch(urls, wait=0))) == {"ok"} and any(map(archive.calls_for, urls)))
    archive.answers.clear()
    until(lambda: not archiving.jobs())
    articles = [result["article"] for result in archiving.batch(urls)]
    assert {(each["title"], each["archived_at"]) for each in articles} == {("Story real", None)}


@in_namespace
def test_a_public_archive_is_told_only_of_public_pages_that_are_gone(launch, tmp_path):
    """In the namespace, these two public addresses are on loopback."""
    _ip("address add 11.0.0.1/32 dev lo", "address add 11.0.0.2/32 dev lo")
    with (
        closing(StandIn(address="11.0.0.1")) as archive,
        closing(Origin()) as private,
        closing(Origin(address="11.0.0.2")) as public,
        name_server(tmp_path, "inside", missing="gone", failing="outage"),
    ):
        told = ["http://gone.locks.com/a", "http://gone.locks.co.uk/a", public.url("/a")]
        untold = [f"http://gone.{name}/a" for name in ("internal", "locks.test", "home.arpa")]
        untold += ["http://outage.locks.com/a", private.url("/a"), private.url("/a", "inside.locks.com")]
        untold.append(private.add("/out", redirect(public.url("/b")), "inside.locks.com"))
        for url in told + untold:
            archive.add(url, story("archived"))
        server = launch("serve", web_archive=archive.url, extractors=1)
        results = server.batch(told + untold)
        assert list(map(code, results)) == ["ok"] * 3 + ["unreachable"] * 4 + ["not_found"] * 3
        assert results[0]["article"]["last_error"]["code"] == "unreachable"
        assert {url for _, _, url in archive.calls} == set(told)
        refused = [archive.add(f"http://{host}:9/a", story("archived")) for host in ("inside.locks.com", "11.0.0.2")]
        # A refresh takes a retry at once.
        rounds = [list(map(code, server.batch(refused, refresh=True))) for _ in range(4)]
        assert rounds == [["unreachable"] * 2] * 3 + [["unreachable", "ok"]]
        assert archive.calls_for(refused[0]) == []
