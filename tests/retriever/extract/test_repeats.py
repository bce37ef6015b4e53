"""Threads, readers' comments, teasers and live blogs, each in the markup of several platforms."""

import pytest

from tests.support.drafts import URL, draft, furnished

TITLE = "Die Pumpe bleibt nachts stehen"
STORY = [
    "Seit dem letzten Update bleibt die Pumpe jede Nacht gegen drei Uhr stehen, obwohl der Pegel weiter steigt.",
    "Im Protokoll steht dazu nichts, und nach einem Neustart von Hand läuft sie bis zum nächsten Abend ohne Fehler.",
]
SAID = {
    "reiher": "Bei uns passiert das auch, allerdings nur, wenn der zweite Fühler am selben Kabel hängt wie der erste.",
    "kiebitz": "Geht mir genauso.",
    "dommel": "Mit einer längeren Wartezeit in den Einstellungen läuft sie durch, bis es eine neue Fassung gibt.",
    "ralle": "Danke, das hat geholfen. Der Keller ist seit einer Woche trocken, und die Nachbarn sind zufrieden.",
}
PARAGRAPHS = "".join(f"<p>{text}</p>" for text in STORY)


def each(template, said=SAID):
    return "".join(template.format(n=n, name=name, text=text) for n, (name, text) in enumerate(said.items(), 1))


def read(body, url=URL, head=""):
    return draft(furnished(TITLE, f"<h1>{TITLE}</h1>{body}", head), url).html


# The address, the opening post, and one reply.
THREADS = {
    "bugzilla": (
        "/show_bug.cgi?id=4411",
        '<div class="bz_comment bz_first_comment"><div class="bz_first_comment_head"><span class="vcard">'
        '<span class="fn">amsel</span></span> 2024-03-01 08:00 UTC</div>'
        '<pre class="bz_comment_text">{plain}</pre></div>',
        '<div class="bz_comment"><div class="bz_comment_head"><a href="#c{n}">Kommentar {n}</a> <span class="vcard">'
        '<span class="fn">{name}</span></span> 2024-03-0{n} 09:10 UTC</div>'
        '<pre class="bz_comment_text">{text}</pre></div>',
    ),
    "trac": (
        "/ticket/88",
        '<div id="ticket"><table class="properties"><tr><th>Priorität:</th><td>hoch</td></tr></table>'
        '<div class="description"><h3>Beschreibung</h3><div class="searchable">{story}</div></div></div>',
        '<div class="change"><h3 class="change"><a href="#comment:{n}">comment:{n}</a> vor {n} Jahren von <span '
        'class="trac-author">{name}</span></h3><div class="comment searchable"><p>{text}</p></div>'
        '<a href="?replyto={n}">Antworten</a></div>',
    ),
    "redmine": (
        "/issues/301",
        '<div class="issue details"><div class="description"><div class="wiki">{story}</div></div></div>',
        '<div class="journal has-notes"><h4><a href="#note-{n}">#{n}</a> Von '
        '<a class="user" href="/users/{n}">{name}</a> aktualisiert</h4><div class="wiki"><p>{text}</p></div></div>',
    ),
    "jira": (
        "/browse/PUMP-12",
        '<div id="description-val"><div class="user-content-block">{story}</div></div>',
        '<div class="issue-data-block activity-comment"><div class="action-details"><a class="user-hover" '
        'href="/secure/ViewProfile.jspa?name={name}">{name}</a> schrieb - <time>0{n}/Mar/24</time></div>'
        '<div class="action-body flooded"><p>{text}</p></div></div>',
    ),
    "launchpad": (
        "/pumpe/+bug/1900",
        '<div class="yui3-editable_text-text">{story}</div>',
        '<div class="boardComment"><div class="boardCommentDetails"><table><tr><td><a href="/~{name}">{name}</a> am '
        '2024-03-0{n}:</td><td><a href="comments/{n}">#{n}</a></td></tr></table></div>'
        '<div class="boardCommentBody"><div class="comment-text"><p>{text}</p></div></div></div>',
    ),
    "tables": (
        "/viewtopic.php?t=7",
        '<table><tr><td><b class="postauthor">amsel</b></td><td><div class="postbody">{plain}</div></td></tr></table>',
        '<table><tr><td><b class="postauthor">{name}</b><div>Beiträge: {n}7</div></td><td><div class="postbody">{text}'
        '</div><div class="sig">Wer anderen eine Grube gräbt, braucht früher oder später selbst eine Pumpe, Nr. {n}.'
        '</div><a href="posting.php?p={n}">Antworten</a></td></tr></table>',
    ),
    "replies": (
        "/2024/pumpe.html",
        '<div class="opening">{story}</div>',
        '<div class="reply-wrapper"><div>Von <a href="/space-uid-{n}.html">{name}</a></div>'
        '<div class="reply-text">{text}</div></div>',
    ),
    "unannounced": (
        "/p/7",
        '<div class="bloc"><a href="/profile/amsel">amsel</a><div class="txt">{story}</div></div>',
        '<div class="bloc"><a href="/profile/{name}">{name}</a><div class="txt"><p>{text}</p></div>'
        '<a href="/r/{n}">Antworten</a></div>',
    ),
}


def thread(platform, said=SAID):
    path, opening, reply = THREADS[platform]
    body = opening.format(story=PARAGRAPHS, plain=" ".join(STORY)) + f"<div>{each(reply, said)}</div>"
    return read(body, f"https://werk.example{path}")


@pytest.mark.parametrize("platform", THREADS)
def test_a_thread_gives_every_post_under_its_speaker(platform):
    html = thread(platform)
    places = [html.index(text) for text in (*STORY, *(part for post in SAID.items() for part in post))]
    assert places == sorted(places)
    assert [text for text in ("Antworten", "Grube", "Beiträge", "<table", "Herons") if text in html] == []


def test_a_speaker_who_signs_below_comes_before_the_post_and_its_editor_does_not():
    answer = (
        '<div class="answer"><div class="prose"><p>{text}</p></div><div class="user-time">edited Mar {n} at 8:05</div>'
        '<div><a href="/users/9">lektor</a></div><div class="user-time">answered Mar {n} at 7:00</div>'
        '<div><a href="/users/{n}">{name}</a></div></div>'
    )
    html = read(f"<div>{PARAGRAPHS}</div><div>{each(answer)}</div>", "https://werk.example/questions/7")
    places = [html.index(words) for post in SAID.items() for words in post]
    assert places == sorted(places)
    assert "lektor" not in html
    assert "edited" not in html


@pytest.mark.parametrize("count", [1, 2, 3])
def test_short_posts_that_are_marked_as_messages_stay_and_their_signatures_go(count):
    said = dict([("水獭", "水泵半夜自己停了，有人遇到过吗？"), ("白鹭", "顶一下"), ("夜猫", "感谢分享")][:count])
    post = (
        '<table><tr><td><a href="home.php?mod=space&amp;uid={n}">{name}</a></td><td><div>发表于 2024-3-{n} 10:11</div>'
        '<div id="postmessage_{n}">{text}</div><div class="sign">生活就像一盒巧克力，你永远不知道下一颗，{name}。</div>'
        "</td></tr></table>"
    )
    html = read(each(post, said), "https://werk.example/thread-7-1-1.html")
    assert all(name in html and text in html for name, text in said.items())
    assert "巧克力" not in html


def test_an_unanswered_question_does_not_gain_the_related_ones():
    related = '<div class="row"><div class="votes">{n}</div><div class="link"><a href="/q/{n}">{text}</a></div></div>'
    html = read(f"<div>{PARAGRAPHS}</div><div>{each(related)}</div>", "https://werk.example/questions/7")
    assert STORY[0] in html
    assert SAID["reiher"] not in html


@pytest.mark.parametrize("platform", ["bugzilla", "trac", "redmine", "jira", "launchpad"])
def test_a_report_keeps_its_only_comment(platform):
    html = thread(platform, {"reiher": SAID["reiher"]})
    assert [text for text in (*STORY, "reiher", SAID["reiher"]) if text not in html] == []


def test_a_report_keeps_comments_that_are_only_a_word_or_an_address():
    said = {"reiher": "Bestätigt.", "dommel": '<a href="https://code.example/c/1">https://code.example/c/1</a>'}
    html = thread("bugzilla", said | {"ralle": "Erledigt."})
    assert [text for text in ("Bestätigt", "code.example", "Erledigt", "dommel") if text not in html] == []


def test_a_quotation_stays_only_if_it_is_from_elsewhere():
    manual = "Die Wartezeit darf zehn Sekunden nicht unterschreiten."
    quoting = f"<blockquote>{SAID['reiher']}</blockquote><blockquote>{manual}</blockquote>Daran liegt es."
    html = thread("tables", SAID | {"star": quoting})
    assert html.count(SAID["reiher"]) == 1
    assert manual in html


COMMENTS = {
    "marked": '<div class="k" itemscope itemtype="http://schema.org/Comment"><b>{name}</b><p>{text}</p></div>',
    "profiles": '<section><div><a href="/user/{name}">{name}</a></div><p>{text}</p></section>',
    "controls": '<div class="mt-4"><span>{name}</span><p>{text}</p><a href="?r={n}">Responder</a></div>',
    "headed": '<div class="x"><h4>{name}</h4><p>{text}</p><a href="#f{n}">Répondre</a></div>',
}


@pytest.mark.parametrize("count", [3, 500])
@pytest.mark.parametrize("markup", COMMENTS)
def test_comments_under_a_story_are_dropped_whole(markup, count):
    said = {f"gast{n}": f"{SAID['reiher']} Die Pumpe Nummer {n} steht nachts im Keller still." for n in range(count)}
    html = read(f'<div class="prose">{PARAGRAPHS}</div><div>{each(COMMENTS[markup], said)}</div>')
    assert all(text in html for text in STORY)
    assert "Keller" not in html


TEASERS = {
    "bold": '<div class="c"><p><b>Neues vom {name} am Deich</b> <a href="/a/{n}">weiter</a></p><p>{text}</p></div>',
    "broken": '<li><strong>Neues vom {name} am Deich</strong> <a href="/a/{n}">→</a><br>{text}</li>',
    "linked": '<div><a href="/a/{n}">Neues vom {name} am Deich</a><div>{text}</div></div>',
}


@pytest.mark.parametrize("markup", TEASERS)
def test_teasers_after_a_story_are_dropped(markup):
    said = {name: f"{text} Die Pumpe im Keller bleibt nachts nicht mehr stehen." for name, text in SAID.items()}
    html = read(f'<div class="prose">{PARAGRAPHS}</div><ul>{each(TEASERS[markup], said)}</ul>')
    assert all(text in html for text in STORY)
    assert "Keller" not in html


def test_the_sections_of_a_guide_are_neither_comments_nor_teasers():
    section = (
        '<div class="s"><h2>Modell {name}</h2><p>{text} {text}</p><a href="https://shop.example/{n}">Kaufen</a></div>'
    )
    html = read(f"<article>{PARAGRAPHS}{each(section)}</article>")
    assert SAID["reiher"] in html
    assert SAID["ralle"] in html


def test_a_story_at_a_forums_address_does_not_gain_its_comments():
    story = "".join(f"<p>{STORY[0]} {STORY[1]} So war es am {n}. Tag.</p>" for n in range(9))
    head = '<script type="application/ld+json">{"@type": "NewsArticle"}</script>'
    html = read(f"<div>{story}</div>{each(COMMENTS['profiles'])}", "https://blatt.example/forum/2024/pumpe", head)
    assert "am 8. Tag" in html
    assert SAID["reiher"] not in html


UPDATES = {
    "list": '<li><span class="h">1{n}h05</span><div><p>{text}</p></div><a href="/s/{n}">Partager</a></li>',
    "microdata": '<div itemprop="liveBlogUpdate"><p><time>1{n}h05</time></p><p>{text}</p>'
    '<a href="#{n}">Partager</a></div>',
    "inline": '<div class="e"><b>1{n}h05</b> {text}</div>',
}


@pytest.mark.parametrize("markup", UPDATES)
def test_a_live_blog_gives_every_update_with_its_time(markup):
    html = read(
        f'<div itemscope itemtype="https://schema.org/LiveBlogPosting">{PARAGRAPHS}<ol>{each(UPDATES[markup])}</ol></div>'
    )
    assert [text for text in (*STORY, *SAID.values(), "11h05", "12h05", "14h05") if html.count(text) != 1] == []
    assert "Partager" not in html
