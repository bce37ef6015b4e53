"""Bluesky, Mastodon, Stack Exchange and Reddit. The answers are invented, in the shapes of the real ones."""

import gzip
import time
from html import escape
from itertools import count
from urllib.parse import parse_qs, urlsplit

import pytest

from pagetext_common.errors import PageError
from pagetext_retriever.model.platforms.row import Answer
from pagetext_retriever.model.platforms.table import platform_of
from tests.support.origin import Page
from tests.support.pages import story
from tests.support.platforms import as_json
from tests.support.server import Server, code, until

MARKUP = "<b>Ada</b> & <script>co</script>"
WALL = Page("<title>Just a moment...</title>", 403, {"Content-Type": "text/html", "cf-mitigated": "challenge"})
NUMBERS = count(1000, 1000)
THREAD = "https://public.api.bsky.app/xrpc/app.bsky.feed.getPostThread"
API = "https://api.stackexchange.com/2.3"
NO_GUESTS = [{"val": "!no-unauthenticated"}]


@pytest.fixture
def n():
    """Gives a test links of its own."""
    return next(NUMBERS)


def article_of(platforms, link):
    result = platforms.server.one(link, formats=["html", "text"])
    assert code(result) == "ok", result
    assert result["article"]["url"] == link
    return result["article"]


def described(article):
    return [article[name] for name in ("title", "authors", "published", "language", "site_name", "incomplete")]


def has_in_order(text, *parts):
    places = [text.index(part) for part in parts]
    return places == sorted(places)


def uri(key, who="ada"):
    return f"at://did:plc:{who}/app.bsky.feed.post/{key}"


def skeet(key, text, who="ada", parent=None, name="Ada", author_labels=(), facets=(), **fields):
    record = {"text": text, "createdAt": f"2025-03-01T10:{key:02}:00.000Z", "langs": ["en"], "facets": facets}
    author = {"did": f"did:plc:{who}", "handle": f"{who}.example", "displayName": name, "labels": author_labels}
    record |= {"reply": {"parent": {"uri": parent}}} if parent else {}
    return {"uri": uri(key, who), "author": author, "record": record, "novelty": 1} | fields


def quoting(post):
    return {"record": {("value" if name == "record" else name): value for name, value in post.items()}}


def link_facet(start, end, url):
    return {"index": {"byteStart": start, "byteEnd": end}, "features": [{"uri": url}]}


class TestBluesky:
    def link(self, platforms, n, answer):
        platforms.add(THREAD, as_json({"thread": answer}) if isinstance(answer, dict) else answer)
        return f"https://bsky.app/profile/ada.example/post/{n}"

    def test_a_thread_has_its_authors_posts_and_nobody_elses(self, platforms, n):
        pictures = {"images": [{"fullsize": "https://cdn.example/a.jpg", "alt": "A full harbour"}]}
        embed = {"media": pictures, "record": quoting(skeet(9, "Quoted words", "bo", name="Bo"))}
        facets = [link_facet(5, 10, "https://tides.example/"), link_facet(1, 3, "https://split.example/"), {}]
        card = {"external": {"uri": "https://news.example/a", "title": "Flood news", "description": "In short"}}
        aside = {"post": skeet(5, "Aside", parent=uri(4, "bo")), "replies": []}
        thread = {
            "post": skeet(2, "🌊 chart", parent=uri(1), facets=facets, embed=embed, labels=[{"val": "nudity"}]),
            "parent": {"post": skeet(1, "First", parent=uri(0, "bo")), "parent": {"post": skeet(0, "Other", "bo")}},
            "replies": [
                {"post": skeet(4, "Heckle", "bo", uri(2)), "replies": [aside]},
                {"uri": uri(7), "notFound": True},
                {"post": skeet(3, "Last", parent=uri(2), embed=card), "replies": []},
            ],
        }
        article = article_of(platforms, self.link(platforms, n, thread))
        when = "2025-03-01T10:01:00+00:00"
        assert described(article) == ["Ada on Bluesky: “First”", ["Ada"], when, "en", "Bluesky", False]
        parts = "First", "warning: nudity", '🌊 <a href="https://tides.example/">chart</a>', 'alt="A full harbour"'
        assert has_in_order(article["html"], *parts, ">Bo<", "Quoted words", "Last", '/a">Flood news')
        assert not any(word in article["html"] for word in ("Other", "Heckle", "Aside", "split"))

    @pytest.mark.parametrize("rest_fails", [False, True])
    def test_a_thread_is_followed_past_the_depth_of_one_answer_or_is_incomplete(self, platforms, n, rest_fails):
        second = skeet(2, "Second", parent=uri(1), replyCount=1)

        def answer(seen):
            if parse_qs(urlsplit(seen.path).query)["uri"] != [uri(2)]:
                return as_json({"thread": {"post": skeet(1, "First"), "replies": [{"post": second}]}})
            rest = {"post": second, "replies": [{"post": skeet(3, "Third", parent=uri(2))}]}
            return Page(status=500) if rest_fails else as_json({"thread": rest})

        article = article_of(platforms, self.link(platforms, n, answer))
        assert article["text"].split() == ["First", "Second", "Third"][: 2 if rest_fails else 3]
        assert article["incomplete"] is rest_fails

    @pytest.mark.parametrize(
        ("answer", "expected"),
        [
            (as_json({"error": "NotFound", "message": "Post not found"}, 400), "not_found"),
            ({"post": skeet(1, "Secret", author_labels=NO_GUESTS)}, "blocked"),
            ({"post": skeet(1, "Secret", labels=NO_GUESTS)}, "blocked"),
            (as_json({"error": "RateLimitExceeded"}, 429), "http_error"),
        ],
    )
    def test_a_refusal_is_final(self, platforms, n, answer, expected):
        assert code(platforms.server.one(self.link(platforms, n, answer))) == expected
        assert platforms.hits("bsky.app") == 0

    def test_a_quoted_post_that_is_not_for_guests_is_withheld(self, platforms, n):
        embed = quoting(skeet(2, "Secret", "bo", author_labels=NO_GUESTS))
        article = article_of(platforms, self.link(platforms, n, {"post": skeet(1, "Look", embed=embed)}))
        assert article["text"].split("\n")[-1].strip() == "The quoted post is not available."
        assert "Secret" not in str(article)

    @pytest.mark.parametrize("thread", [{"post": {"words": "Moved"}}, {"posts": []}, {"replies": 3}])
    def test_a_changed_shape_is_read_as_a_page(self, platforms, n, thread):
        assert article_of(platforms, platforms.add(self.link(platforms, n, thread), story("a")))["kind"] == "html"

    def test_markup_stays_text(self, platforms, n):
        post = skeet(1, MARKUP, name=MARKUP, facets=[link_facet(0, 3, "javascript:go()")])
        post["embed"] = quoting(skeet(2, MARKUP, name=MARKUP))
        article = article_of(platforms, self.link(platforms, n, {"post": post}))
        assert (article["authors"], article["text"].count(MARKUP)) == ([MARKUP], 3)
        assert not any(word in article["html"] for word in ("<b>", "<script", "javascript"))


def toot(number, content, who="1", parent=None, name="Ada", **fields):
    return {
        "id": str(number),
        "uri": f"https://social.example/statuses/{number}",
        "url": f"https://social.example/@ada/{number}",
        "account": {"id": who, "acct": "ada", "display_name": name},
        "content": f"<p>{content}</p>",
        "created_at": f"2025-03-01T10:{number % 1000:02}:00.000Z",
        "visibility": "public",
        "language": "en",
        "in_reply_to_id": parent and parent["id"],
        "in_reply_to_account_id": parent and parent["account"]["id"],
        "card": None,
        "novelty": 1,
    } | fields


class TestMastodon:
    STATUSES = "https://social.example/api/v1/statuses"

    def link(self, platforms, status, ancestors=(), descendants=()):
        platforms.add(f"{self.STATUSES}/{status['id']}", as_json(status))
        context = {"ancestors": ancestors, "descendants": descendants}
        platforms.add(f"{self.STATUSES}/{status['id']}/context", as_json(context))
        return status["url"]

    def test_a_thread_has_its_authors_posts_and_nobody_elses(self, platforms, n):
        first = toot(n, "The ending", spoiler_text="Spoilers")
        picture = {"type": "image", "url": "https://files.example/a.png", "description": "A full harbour"}
        quote = {"state": "accepted", "quoted_status": toot(n + 9, "Quoted words", "2", name="Bo")}
        linked = toot(n + 1, "Middle", parent=first, media_attachments=[picture], quote=quote)
        linked["content"] = '<p class="quote-inline">RE: link</p>' + linked["content"]
        heckle = toot(n + 2, "Heckle", "2", linked)
        revoked = {"state": "revoked", "quoted_status": toot(n + 8, "Revoked", "2")}
        card = {"url": "https://news.example/a", "title": "Flood news"}
        last = toot(n + 4, "Last", parent=linked, card=card, quote=revoked, poll={"options": [{"title": "Ebb"}]})
        link = self.link(platforms, linked, [first], [heckle, toot(n + 3, "Aside", parent=heckle), last])
        article, when = article_of(platforms, link), "2025-03-01T10:00:00+00:00"
        assert described(article) == ["Ada on Mastodon: “Spoilers”", ["Ada"], when, "en", "Mastodon", False]
        assert article["excerpt"] == "Spoilers"
        parts = "warning: Spoilers", "The ending", "Middle", 'alt="A full harbour"', "Quoted words", "Last", "Ebb"
        assert has_in_order(article["html"], *parts, '/a">Flood news')
        assert not any(word in article["html"] for word in ("Heckle", "Aside", "Revoked", "RE:"))

    @pytest.mark.parametrize("rest_fails", [False, True])
    def test_a_thread_is_followed_past_the_depth_of_one_context_or_is_incomplete(self, platforms, n, rest_fails):
        first = toot(n, "First", replies_count=1)
        second = toot(n + 1, "Second", parent=first, replies_count=1)
        if not rest_fails:
            self.link(platforms, second, [first], [toot(n + 2, "Third", parent=second)])
        article = article_of(platforms, self.link(platforms, first, [], [second]))
        assert article["text"].split() == ["First", "Second", "Third"][: 2 if rest_fails else 3]
        assert article["incomplete"] is rest_fails

    def test_a_thread_whose_start_is_missing_is_incomplete(self, platforms, n):
        assert article_of(platforms, self.link(platforms, toot(n + 1, "Second", parent=toot(n, ""))))["incomplete"]

    @pytest.mark.parametrize(("status", "expected"), [(404, "not_found"), (429, "http_error")])
    def test_a_deleted_post_and_a_rate_limit(self, platforms, n, status, expected):
        platforms.add(f"{self.STATUSES}/{n}", as_json({"error": "No"}, status))
        assert code(platforms.server.one(f"https://social.example/@ada/{n}")) == expected

    def test_a_private_post_is_withheld(self, platforms, n):
        assert code(platforms.server.one(self.link(platforms, toot(n, "Secret", visibility="private")))) == "blocked"

    def test_a_changed_shape_is_read_as_a_page(self, platforms, n):
        link = platforms.add(self.link(platforms, toot(n, "Words", created_at=None)), story("a"))
        assert article_of(platforms, link)["kind"] == "html"

    @pytest.mark.parametrize(
        "answer", [as_json({"error": "Not Found"}, 404), Page(status=403), Page(story("b")), as_json({"id": 1})]
    )
    def test_a_page_that_only_looks_like_a_post_costs_one_further_request(self, platforms, n, answer):
        platforms.add(f"https://blog.example/api/v1/statuses/{n}", answer)
        assert article_of(platforms, platforms.add(f"https://blog.example/@ada/{n}", story("a")))["kind"] == "html"
        assert platforms.hits("blog.example") == 2

    def test_such_a_page_costs_no_more_when_it_redirects_to_another_spelling(self, platforms, n):
        target = platforms.add(f"https://blog.example/@ada/{n}/", story("a"))
        link = platforms.add(target[:-1], Page(status=302, headers={"Location": target}))
        assert code(platforms.server.one(link)) == "ok"
        assert platforms.hits("blog.example") == 3

    def test_markup_is_sanitised_in_a_body_and_stays_text_elsewhere(self, platforms, n):
        first = toot(n, '<em onclick="go()">Hi</em><script>go()</script><!--', name=MARKUP, spoiler_text=MARKUP)
        article = article_of(platforms, self.link(platforms, first, [], [toot(n + 1, "Second", parent=first)]))
        assert article["authors"] == [MARKUP]
        assert has_in_order(article["html"], escape(MARKUP), "<em>Hi</em>", "Second")
        assert "go()" not in article["html"]


def wrapper(*items, **fields):
    page = as_json({"items": items, "has_more": False, "quota_remaining": 200} | fields, **{"Content-Encoding": "gzip"})
    page.body = gzip.compress(page.body)
    return page


def item(name, body, **fields):
    return {"owner": {"display_name": escape(name)}, "body": body, "creation_date": 1740823200, "score": 1} | fields


class TestStackExchange:
    def link(self, platforms, n, name="Ada", title="Why tides?", comments=None, **said):
        link = platforms.add(f"https://superuser.com/questions/{n}/why", WALL)
        body = '<p>Asked</p><pre class="lang-py prettyprint-override"><code>a &lt; b</code></pre><script>go()</script>'
        question = item(name, body, question_id=n, title=escape(title), link=link, answer_count=2, tags=["tides"])
        platforms.add(f"{API}/questions/{n}", wrapper(question, **said))
        answers = (
            item("Bo", '<p><a href="/q/5">Popular</a></p>', answer_id=1),
            item(name, "<p>Right</p>", answer_id=2, is_accepted=True),
        )
        platforms.add(f"{API}/questions/{n}/answers", wrapper(*answers))
        remarks = item("Cy", "Unclear", comment_id=7, post_id=n), item("Di", "Thanks", comment_id=8, post_id=2)
        platforms.add(f"{API}/posts/{n};1;2/comments", comments or wrapper(*remarks))
        return link

    @pytest.fixture
    def own_server(self, platforms, tmp_path, monkeypatch):
        """A long pause of the API would hold up the other tests."""
        with Server("serve", tmp_path, env=platforms.env, **platforms.settings) as server:
            monkeypatch.setattr(platforms, "server", server)
            yield

    def test_a_walled_question_has_its_answers_and_comments_under_their_speakers(self, platforms, n):
        article = article_of(platforms, self.link(platforms, n))
        assert described(article)[:3] == ["Why tides?", ["Ada"], "2025-03-01T10:00:00+00:00"]
        assert (article["site_name"], article["tags"], article["incomplete"]) == ("Super User", ["tides"], False)
        parts = "Ada", "Asked", "language-py", "Cy", "Unclear", "(accepted)", "Right", "Di<", "Thanks", "Bo"
        assert has_in_order(article["html"], *parts, '"https://superuser.com/q/5">Popular')
        assert ["site=superuser.com&" in url for url in platforms.seen[1:]] == [True] * 3

    def test_a_link_to_an_answer_gives_its_question(self, platforms, n):
        self.link(platforms, n)
        platforms.add(f"{API}/answers/2", wrapper({"answer_id": 2, "question_id": n}))
        assert article_of(platforms, platforms.add("https://superuser.com/a/2/9", WALL))["title"] == "Why tides?"

    def test_a_page_that_can_be_read_costs_no_call(self, platforms, n):
        assert article_of(platforms, platforms.add(self.link(platforms, n), story("a")))["kind"] == "html"
        assert len(platforms.seen) == 1

    @pytest.mark.parametrize("comments", [wrapper(has_more=True), Page(status=500)])
    def test_unread_comments_make_it_incomplete(self, platforms, n, comments):
        assert article_of(platforms, self.link(platforms, n, comments=comments))["incomplete"]

    @pytest.mark.parametrize(
        ("answer", "expected"),
        [
            (wrapper(), "not_found"),
            (as_json({"error_id": 403, "error_name": "access_denied"}, 400), "blocked"),
            (Page(status=429), "http_error"),
            (as_json({"questions": []}), "blocked"),
            (wrapper({"answer_count": 0, "words": "Moved"}), "blocked"),
        ],
    )
    def test_deleted_private_limited_and_changed(self, platforms, n, answer, expected):
        link = self.link(platforms, n)
        platforms.add(f"{API}/questions/{n}", answer)
        assert code(platforms.server.one(link)) == expected
        assert platforms.hits("superuser.com") == 1

    def test_markup_is_sanitised_in_a_body_and_stays_text_elsewhere(self, platforms, n):
        article = article_of(platforms, self.link(platforms, n, MARKUP, MARKUP))
        assert (article["title"], article["authors"], article["text"].count(MARKUP)) == (MARKUP, [MARKUP], 2)
        assert "go()" not in article["html"]

    def test_the_next_call_waits_for_a_backoff(self, platforms, n):
        link, calls, start = self.link(platforms, n, backoff=1), [], time.monotonic()
        platforms.add(f"{API}/questions/{n}/answers", lambda _: calls.append(time.monotonic()) or wrapper())
        platforms.server.one(link)
        until(lambda: code(platforms.server.one(link)) == "ok")
        assert calls[0] >= start + 1

    def test_no_call_follows_the_last_of_the_quota(self, platforms, n, own_server):
        assert article_of(platforms, self.link(platforms, n, quota_remaining=0))["incomplete"]
        assert code(platforms.server.one(self.link(platforms, n + 1), wait=1)) != "ok"
        assert platforms.hits("api.stackexchange.com") == 1

    def test_a_throttled_call_says_when_to_try_again(self):
        row, link = platform_of("https://math.stackexchange.com/q/1")
        said = "too many requests from this IP, more requests available in 900 seconds"
        answer = Answer(400, "application/json", as_json({"error_id": 502, "error_message": said}).body)
        requests = row.requests(link)
        assert "site=math.stackexchange.com" in next(requests)
        with pytest.raises(PageError) as raised:
            requests.send(answer)
        failure = raised.value.failure
        assert (failure.retryable, failure.retry_after, row.pause(answer)) == (True, 900, 900)


def entry(identity, name, html, title="A comment"):
    return (
        f'<entry><author><name>/u/{escape(name)}</name></author><content type="html">{escape(html)}</content>'
        f'<id>{identity}</id><link href="https://www.reddit.com/r/sea/comments/a/{identity}/"/>'
        f"<updated>2025-03-01T10:00:00+00:00</updated><title>{escape(title)}</title></entry>"
    )


def submission(words, target="https://www.reddit.com/r/sea/comments/a/t3_a/", name="ada", title="Why tides?"):
    frame = f' submitted by <a href="/user/ada">/u/ada</a><br/><span><a href="{target}">[link]</a></span>'
    return entry("t3_a", name, f'<!-- SC_OFF --><div class="md"><p>{words}</p></div><!-- SC_ON -->{frame}', title)


def atom(*entries, status=200):
    feed = f'<?xml version="1.0" encoding="UTF-8"?><feed xmlns="http://www.w3.org/2005/Atom">{"".join(entries)}</feed>'
    return Page(feed, status, {"Content-Type": "application/atom+xml; charset=UTF-8"})


class TestReddit:
    def link(self, platforms, n, feed):
        platforms.add(f"https://www.reddit.com/comments/{n}/.rss", feed)
        return platforms.add(f"https://www.reddit.com/r/sea/comments/{n}/why/", WALL)

    def test_a_walled_thread_has_its_comments_under_their_speakers(self, platforms, n):
        feed = atom(submission("Asked"), entry("t1_b", "bo", '<div class="md"><p><a href="/r/moon">Moon</a></p></div>'))
        article = article_of(platforms, self.link(platforms, n, feed))
        assert described(article) == ["Why tides?", ["u/ada"], "2025-03-01T10:00:00+00:00", None, "Reddit", False]
        assert article["text"].split() == ["u/ada", "Asked", "u/bo", "Moon"]
        assert '"https://www.reddit.com/r/moon"' in article["html"]

    @pytest.mark.parametrize(("target", "start"), [("https://i.example/a.png", "src"), ("https://a.example/", "href")])
    def test_what_a_post_links_to_is_kept(self, platforms, n, target, start):
        article = article_of(platforms, self.link(platforms, n, atom(submission("", target))))
        assert f'{start}="{target}"' in article["html"]

    def test_a_long_thread_is_incomplete(self, platforms, n):
        feed = atom(submission("Asked"), *(entry(f"t1_{each}", "bo", "Yes") for each in range(500)))
        assert article_of(platforms, self.link(platforms, n, feed))["incomplete"]

    def test_a_page_that_can_be_read_costs_no_further_request(self, platforms, n):
        assert article_of(platforms, platforms.add(self.link(platforms, n, atom()), story("a")))["kind"] == "html"
        assert len(platforms.seen) == 1

    @pytest.mark.parametrize(
        ("feed", "expected", "word"),
        [
            (Page(status=404), "not_found", "deleted"),
            (atom(submission("[removed]")), "not_found", "deleted"),
            (atom(status=403), "blocked", "private"),
            (Page(status=429), "http_error", "429"),
            (atom("<item>Moved</item>"), "blocked", "bot"),
            (Page("<html><p>No feed"), "blocked", "bot"),
        ],
    )
    def test_deleted_private_limited_and_changed(self, platforms, n, feed, expected, word):
        error = platforms.server.one(self.link(platforms, n, feed))["error"]
        assert (error["code"], platforms.hits("www.reddit.com")) == (expected, 2)
        assert word in error["message"]

    def test_markup_is_sanitised_in_a_body_and_stays_text_elsewhere(self, platforms, n):
        feed = atom(submission(f"{escape(MARKUP)}<script>go()</script>", name=MARKUP, title=MARKUP))
        article = article_of(platforms, self.link(platforms, n, feed))
        assert (article["title"], article["text"].count(MARKUP)) == (MARKUP, 2)
        assert "go()" not in article["html"]
