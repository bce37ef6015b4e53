from base64 import b64encode
from dataclasses import replace

import pytest

from pagetext_common.errors import Code, PageError
from pagetext_retriever.extract.draft import Shell
from tests.support.books import PNG
from tests.support.browser import chromium
from tests.support.drafts import article_of as read
from tests.support.drafts import bare
from tests.support.mail import SAVED_AT, file, html, mail, multi, saved
from tests.support.origin import Page
from tests.support.pages import PARAGRAPHS, page, paragraphs

INLINED = f"data:image/png;base64,{b64encode(PNG).decode()}"


def around(markup):
    return paragraphs(PARAGRAPHS[:2]) + markup + paragraphs(PARAGRAPHS[2:])


def test_a_page_that_chromium_saved_reads_as_its_html(origin):
    picture = origin.add("/lock.png", Page(PNG, headers={"Content-Type": "image/png"}))
    origin.add("/chart", bare("Chart", "<p>Levels</p>"))
    body = around("""<p>The sill was relaid in the spring of 1987<a href="#n1">1</a>,
    says <a href="log">the log</a>.</p>
    <img src="lock.png" alt="The lock" width=600 height=400><img src="gone.png" alt="The weir" width=600 height=400>
    <iframe src="./chart" title="Water levels" width=600 height=400></iframe>
    <div><template shadowrootmode="open">
    <p>The keeper’s café opens before the first barge has come.</p></template></div>""")
    source = page(body=body + '<p id="n1">1. The date is carved on the balance beam.</p>')
    url = origin.add("/a", source)
    with chromium() as browser:
        browser.get(url)
        archive = browser.execute_cdp_cmd("Page.captureSnapshot", {})["data"].encode()

    article, expected = read(archive, "http://localhost/a.mhtml"), read(source.encode(), url)
    assert article.html == expected.html.replace(picture, INLINED)
    assert all(kept in article.html for kept in (INLINED, "gone.png", "/chart", "café", "<sup>"))
    assert article.metadata == replace(expected.metadata, url="http://localhost/a.mhtml", canonical_url=url)


def test_a_large_picture_keeps_its_address():
    picture = file(PNG + bytes(300_000), "image/png", "Content-Location: https://gazette.example/a.png\n")
    article = read(saved(page(body=around('<img src="/a.png" alt="The lock">')), picture))
    assert 'src="https://gazette.example/a.png"' in article.html


def test_a_frame_that_fills_the_page_is_read_from_the_file():
    frame = html(page(), f"Content-ID: <f@blink>\nContent-Location: {SAVED_AT}/inner\n")
    assert read(saved('<frameset><frame src="cid:f@blink"></frameset>', frame)).html == paragraphs()


def test_a_page_saved_before_it_was_drawn_is_not_sent_to_the_browser():
    with pytest.raises(PageError) as raised:
        read(saved(bare("Gazette", '<div id="root">Loading…</div>')))
    assert (raised.value.failure.code, isinstance(raised.value, Shell)) == (Code.NO_CONTENT, False)


def test_a_live_blog_and_a_bot_check_are_known_without_their_scripts():
    places = enumerate(("upper gate", "coast road", "old towpath", "ferry landing", "school", "bridge by the mill"))
    updates = "".join(f"<article><time>1{n}:00</time><p>The {gate} is shut.</p></article>" for n, gate in places)
    blog = page("Live: the flood", f'{paragraphs()}<div class="live-updates">{updates}</div>')
    assert read(saved(blog)).text.count("is shut") == 6
    check = bare("Making sure you are not a bot", paragraphs() * 5, '<meta name="robots" content="noindex">')
    with pytest.raises(PageError) as raised:
        read(saved(check))
    assert raised.value.failure.code is Code.BLOCKED


def test_a_file_cut_short_is_incomplete_or_unreadable():
    whole = saved()
    assert read(whole[: whole.index(b"Most crews")]).metadata.incomplete
    for end in (whole.index(b"<title>"), whole.index(b"boundary")):
        with pytest.raises(PageError) as raised:
            read(whole[:end])
        assert raised.value.failure.code is Code.UNREADABLE


def test_words_file_is_all_article_and_no_path_on_a_disk_shows():
    source = """<html><head><meta name=ProgId content=Word.Document><title>Minutes</title></head>
    <body><p>Present: all</p>
    <p><img src="My%20notes_files/a.png"><img src="file:///C:/b.png" alt="Weir"><a href="old.doc">Last year</a></p>"""
    first = html(source, "Content-Location: file:///C:/1A/My notes.htm\n")
    picture = file(PNG, "image/png", "Content-Location: file:///C:/1A/My notes_files/a.png\n")
    article = read(mail(multi("related", first, picture), ""))
    assert (article.metadata.kind, article.metadata.title, article.metadata.canonical_url) == ("html", "Minutes", None)
    assert article.html == f'<p>Present: all</p><p><img src="{INLINED}">[Picture: Weir]<a>Last year</a></p>'


def test_internet_explorers_file_may_have_one_part():
    fields = "From: <Saved by Windows Internet Explorer 8>\nSubject: A morning at the lock\n"
    article = read(mail(html(page(), f"Content-Location: {SAVED_AT}\n"), fields))
    assert (article.metadata.kind, article.metadata.canonical_url, article.html) == ("html", SAVED_AT, paragraphs())
