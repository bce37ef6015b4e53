import threading

from tests.support.origin import HTML, Page, redirect
from tests.support.pages import page, paragraphs, story
from tests.support.server import code, key, run, until


def purge(server, **target):
    return server.http.delete("/1.0/articles", params=target)


def snapshot(server, url):
    return server.http.get("/1.0/snapshots", params={"url": url})


def test_no_formats_gives_the_metadata_and_a_remembered_failure_says_so(server, origin):
    urls = [origin.add("/a", story("a")), origin.url("/none")]
    first, again = (server.batch(urls, formats=[]) for _ in range(2))
    assert first[0]["article"]["title"] == "Story a"
    assert not first[0]["article"].keys() & {"html", "text", "markdown"}
    assert [(code(results[1]), results[1]["cache"]) for results in (first, again)] == [
        ("not_found", "miss"),
        ("not_found", "retriever"),
    ]


def test_a_snapshot_is_the_fetched_bytes_made_inert_and_is_never_fetched(server, origin):
    url = origin.add("/a", story("a"))
    assert snapshot(server, url).status_code == 404
    assert not origin.seen
    server.one(url)
    answer = snapshot(server, f" {url}#top")
    assert answer.text == story("a")
    names = ("Content-Disposition", "Content-Security-Policy", "X-Content-Type-Options")
    assert [answer.headers[name] for name in names] == ["attachment", "sandbox", "nosniff"]


def test_only_operators_purge_or_read_snapshots(keyed):
    for method, path in (("DELETE", "/1.0/articles"), ("GET", "/1.0/snapshots")):
        statuses = [
            keyed.http.request(method, path, params={"url": "http://a.localhost/"}, headers=headers).status_code
            for headers in ({}, key("secret"), key("operator's secret"))
        ]
        assert statuses == [401, 403, 200 if method == "DELETE" else 404]


def test_a_purge_takes_a_page_its_short_links_and_its_snapshot_from_every_cache(server, origin):
    url, other = origin.add("/a", story("a")), origin.add("/b", story("b"))
    short = origin.add("/s", redirect(url), "short.localhost")
    for _ in range(4):
        server.batch([url, short, other])
    origin.add("/a", Page(status=404))
    assert purge(server, url=url).json()["purged"] >= 2
    assert snapshot(server, url).status_code == snapshot(server, short).status_code == 404
    for _ in range(4):
        assert list(map(code, server.batch([url, short, other]))) == ["not_found", "not_found", "ok"]
    assert origin.hits("/b") == 1


def test_a_purge_of_a_host_takes_its_subdomains_and_cancels_their_jobs(server, origin):
    hosts = ["gone.localhost", "www.gone.localhost", "bygone.localhost"]
    urls = [origin.add(f"/{n}", story(n), host) for n, host in enumerate(hosts)]
    server.batch(urls)
    slow = origin.add("/slow", Page(story("slow"), hold=threading.Event()), hosts[0])
    server.one(slow, wait=0)
    command = run("purge", "--host", " Gone.localhost", "--server", server.url)
    assert (command.returncode, command.stdout.strip()) == (0, "Gone.localhost: 3 purged"), command.stderr
    assert slow not in [job["url"] for job in server.jobs()]
    assert [result["cache"] for result in server.batch(urls)] == ["miss", "miss", "retriever"]
    for wrong in ({}, {"url": urls[0], "host": hosts[0]}, {"host": urls[0]}):
        assert purge(server, **wrong).status_code == 400


def test_a_purge_names_the_retriever_that_it_missed(launch):
    server = launch("cluster", retrievers=2)
    server.supervisorctl("stop", "retriever-2")
    answer = purge(server, host="a.example")
    assert answer.status_code == 503
    assert "retriever-2" in answer.text and "retriever-1" not in answer.text


def test_short_links_share_a_visit_but_cannot_plant_a_page(narrow, origin):
    target = origin.add("/a", story("a"))
    shorts = [origin.add(f"/s{n}", redirect(target), f"s{n}.localhost") for n in range(50)]
    assert {result["article"]["url"] for result in narrow.batch(shorts)} == {target}
    assert narrow.one(target)["cache"] == "retriever"
    assert origin.hits("/a") == 1
    narrow.one(shorts[0], refresh=True)
    assert origin.hits("/a") == 2

    victim = origin.add("/b", lambda seen: Page(story("planted" if seen.headers["Cookie"] else "true")))
    assert "planted" in narrow.one(origin.add("/set", redirect(victim, **{"Set-Cookie": "a=1"})))["article"]["title"]
    assert narrow.one(victim)["article"]["title"] == "Story true"


def test_a_new_rule_reaches_a_stored_page_with_no_visit_and_so_does_a_lower_freshness(launch, mode, origin, tmp_path):
    (rules := tmp_path / "rules").mkdir()
    source = page(body=paragraphs() + '<p id="tide">The tide turns at noon, and the keeper goes home for lunch.</p>')
    url = origin.add("/a", Page(source, headers=HTML | {"ETag": '"1"'}), "ruled.localhost")
    other = origin.add("/b", story("b"))
    server = launch(mode, site_rules=rules)
    assert "tide" in server.batch([url, other])[0]["article"]["html"]
    server.stop()
    (rules / "ruled.localhost.txt").write_text("strip_id_or_class: tide")
    assert [result["cache"] for result in server.start().batch([url, other])] == ["stale", "retriever"]
    until(lambda: "tide" not in server.one(url)["article"]["html"])
    assert len(origin.seen) == 2
    server.stop()
    server.env["PAGETEXT_FRESH_SECONDS"] = "1"
    assert server.start().one(other)["cache"] == "stale"


def test_claims_outlast_a_stop_and_a_kill(launch, mode, origin):
    server, hold = launch(mode), threading.Event()
    urls = [origin.add(f"/{n}", Page(story(n), hold=hold)) for n in range(40)]
    for some, end in ((urls[:20], server.stop), (urls[20:], server.kill)):
        assert set(map(code, server.batch(some, wait=0))) == {"pending"}
        end()
        server.start()
    hold.set()
    until(lambda: sum(line["outcome"] == "ok" for line in server.logged("job")) == 40)
    assert {result["cache"] for result in server.batch(urls, wait=0)} == {"retriever"}
