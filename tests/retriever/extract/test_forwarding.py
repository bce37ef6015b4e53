import pytest

from tests.support.drafts import URL, bare, draft, furnished, verdict
from tests.support.pages import page

TARGET = "https://gazette.example/river/weir"


def refresh(content):
    return f'<meta http-equiv="Refresh" content="{content}">'


@pytest.mark.parametrize("content", ["0;url=weir", "0; URL='/river/weir'", f"3, {TARGET}", "0.5 ;url = weir "])
def test_each_spelling_of_a_refresh_forwards(content):
    assert draft(bare("", "", refresh(content))).moved_to == TARGET


@pytest.mark.parametrize("layout", [bare, furnished])
@pytest.mark.parametrize(
    "body",
    [
        '<p>This story has a new home. If nothing happens, <a href="weir">follow this link</a>.</p>',
        "<h1>Just a moment</h1><p>Please wait while we take you to the article.</p>",
        '<p>Sie werden in fünf Sekunden weitergeleitet.</p><a href="weir">Weiter</a>',
        '<h1>Off we go</h1><p>The piece that you asked for now lives at <a href="weir">another address</a>.</p>',
    ],
)
def test_a_notice_is_not_an_article_of_its_own(layout, body):
    assert draft(layout("Gazette", body, refresh("5; url=weir"))).moved_to == TARGET


def test_a_refresh_header_forwards():
    assert draft("", refresh="0; url=weir").moved_to == TARGET


@pytest.mark.parametrize("content", ["0; url=weir", "5; url=weir", "600; url=/"])
def test_an_article_stays_whatever_its_refresh(content):
    assert draft(page(head=refresh(content))).moved_to is None


@pytest.mark.parametrize(
    "head",
    [
        f"<noscript>{refresh('0; url=weir')}</noscript>",
        refresh("0"),
        refresh(f"0; url={URL}#top"),
        refresh("0; url=javascript:go()"),
    ],
)
def test_a_refresh_that_leads_nowhere_new_is_ignored(head):
    assert verdict(bare("Gazette", '<div id="app"></div><script src="/a.js"></script>', head)) == "no_content"


def test_a_missing_page_does_not_forward_to_the_front_page():
    source = bare("Page not found", "<p>We could not find that page.</p>", refresh("1; url=/"))
    assert verdict(source) == "not_found"


@pytest.mark.parametrize(
    "source",
    [
        bare("", """<script>location.href = "\\/river\\/weir"</script>"""),
        '<frameset cols="20%,*"><frame src="menu"><frame src="weir"></frameset>',
    ],
)
def test_a_script_or_a_frameset_forwards(source):
    assert draft(source).moved_to == TARGET


@pytest.mark.parametrize(
    "body",
    [
        """<div id="app"></div><script>if (!window.fetch) location.href = "/old-browser"</script>""",
        """<script src="/a.js"></script><iframe src="/count" width="1" height="1"></iframe>""",
        """<a href="/">Home</a><div id="root"></div><div><p>Set beside the towpath.</p></div><script></script>""",
    ],
)
def test_a_shell_leads_nowhere(body):
    assert verdict(bare("Gazette", body)) == "no_content"
