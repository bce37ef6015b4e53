"""What a server must answer for the pages of any release's samples."""

FORMATS = ["html", "text", "markdown"]


def revisions(server, url):
    return server.http.get("/1.0/revisions", params={"url": url}).raise_for_status().json()["revisions"]


def assert_revision_is(server, url, revision, old):
    asked = {"url": url, "revision": revision, "formats": ",".join(FORMATS)}
    article = server.http.get("/1.0/articles", params=asked).raise_for_status().json()["article"]
    assert (article["revision"], article["confidence"]) == (revision, old.get("confidence"))
    assert {name: article[name] for name in ("title", *FORMATS)} == {name: old[name] for name in ("title", *FORMATS)}


def assert_each_is_a_revision(server, articles):
    """Gives the revisions by URL. It starts no visit, and no new extraction."""
    found = {}
    for url, old in articles.items():
        (only,) = revisions(server, url)
        assert (only["title"], only["word_count"], only["current"]) == (old["title"], old["word_count"], True)
        assert_revision_is(server, url, only["revision"], old)
        found[url] = only["revision"]
    return found


def assert_snapshots(server, snapshots):
    for url, (content_type, body) in snapshots.items():
        answer = server.http.get("/1.0/snapshots", params={"url": url})
        assert (answer.headers["Content-Type"], answer.content.decode("latin-1")) == (content_type, body)
