import feedparser

from tests.support.feeds import rss, served
from tests.support.origin import redirect
from tests.support.server import run
from tests.support.subjects import BEES, FOOTBALL, about


def test_every_way_to_an_article_gives_its_tags_beside_the_publishers(server, origin):
    source = about(FOOTBALL, '<meta property="article:tag" content="Town FC">')
    article = server.one(url := origin.add("/a", source))["article"]
    assert (article["tags"], article["auto_tags"][0]) == (["Town FC"], "sports")
    supplied = server.http.post("/1.0/extractions", params={"url": url}, content=source).json()["article"]
    assert supplied["auto_tags"] == article["auto_tags"]
    feed = origin.add("/feed", served(rss([url], item="<category>Own</category>")))
    for asked, added in ((False, []), (True, article["auto_tags"])):
        [entry] = feedparser.parse(
            server.http.get("/1.0/feeds", params={"url": feed, "auto_tags": asked}).content
        ).entries
        assert [tag.term for tag in entry.tags] == ["Own", *added]


def test_a_changed_vocabulary_reaches_stored_articles_with_no_visit_and_no_extraction(launch, mode, origin, tmp_path):
    urls = [origin.add("/a", about(FOOTBALL)), origin.add("/b", about(FOOTBALL)), origin.add("/bees", about(BEES))]
    urls.append(origin.add("/short", redirect(urls[0])))
    server = launch(mode, snapshots=False)
    assert "football" in server.batch(urls)[0]["article"]["auto_tags"]
    server.stop()
    (tmp_path / "v.toml").write_text(
        f"""shelves.sports.name = "Sport"
        topics.football.remove_from = ["{urls[0]}"]
        topics.bees = {{shelf = "home", words = ["bees", "hive", "honey"]}}"""
    )
    server.env["PAGETEXT_VOCABULARY"], visits = str(tmp_path / "v.toml"), len(origin.seen)
    server.start()
    a, b, bees, short = (result["article"]["auto_tags"] for result in server.batch(urls))
    assert (a[0], "football" in a, "football" in b, "bees" in bees, short) == ("Sport", False, True, True, a)
    assert (len(origin.seen), server.metric("pagetext_extract_seconds_count")) == (visits, 0)
    assert server.one(urls[0], refresh=True)["article"]["auto_tags"] == a


def test_a_mistake_in_the_vocabulary_stops_the_start(mode, tmp_path):
    (tmp_path / "v.toml").write_text('topics.footbal.name = "Soccer"')
    started = run(mode, "--data-dir", tmp_path, vocabulary=tmp_path / "v.toml")
    assert (started.returncode, "topics.footbal" in started.stderr) == (2, True)


def test_explain_names_the_words_behind_each_tag(tmp_path):
    (tmp_path / "a.html").write_text(about(FOOTBALL))
    lines = run("explain", tmp_path / "a.html", "--report", tmp_path / "report.html").stdout.splitlines()
    assert any(line.startswith("tags     football") and "goalkeeper" in line for line in lines)
