"""Pages that have no article of their own, and short ones that do."""

from urllib.parse import quote

import pytest

from tests.support.drafts import URL, bare, draft, furnished, verdict
from tests.support.pages import page, paragraphs

APP = '<script src="/app.js"></script>'
NOINDEX = '<meta name="robots" content="noindex">'
TARGET = "https://gazette.example/river/weir"
MENU = '<div class="x1"><a href="/">Inicio</a> <a href="/a">Barrios</a> <a href="/b">Cultura</a></div>'


@pytest.mark.parametrize(
    "body",
    [
        f'{MENU}<div><h1>Vuelve el molino</h1><div data-nota="7"></div></div>'
        f'<div class="pie">Hecho a mano junto al río. <a href="/l">Aviso legal</a></div>{APP}',
        '<nav><a href="/">Start</a></nav><main><article><h1>Vuelve el molino</h1><x-text></x-text></article></main>'
        f"<footer><p>Die unabhängige Zeitung für das obere Tal, seit 1921.</p><p>© Talbote</p></footer>{APP}",
        f'{MENU}<h1>Vuelve el molino</h1><div role="contentinfo">Un journal écrit par ses lecteurs.</div>',
        f'{MENU}<main><h1></h1><div class="skeleton" aria-busy="true">Ladataan…</div></main>'
        f"<footer>Riippumaton lehti jokilaakson asukkaille.</footer>{APP}",
        f'{MENU}<main><h1>Vuelve el molino</h1><div id="n"></div></main><aside><h3>Quiénes somos</h3>'
        f"<p>Somos un grupo de vecinos que escribe sobre el río.</p></aside><footer>Hecho a mano.</footer>{APP}",
    ],
)
def test_a_heading_a_menu_and_a_footer_are_no_article(body):
    assert verdict(bare("Vuelve el molino | El Río", body)) == "no_content"


@pytest.mark.parametrize(
    "body",
    [
        f"{MENU}<h1>Cerrado hoy</h1><p>El molino no abre.</p><footer>Hecho a mano.</footer>",
        f'{MENU}<header><h1>Cerrado hoy</h1><div></div></header><p>El molino no abre. <a href="/h">Horario</a></p>',
        f'<div class="sidebar-left">{MENU}<h1>Cerrado hoy</h1><p>El molino no abre.</p></div>',
        f"{MENU}<article><header><h1>Cerrado hoy</h1><p>El molino no abre.</p></header></article>",
        f'{MENU}<h1>Cerrado hoy</h1><img src="/m.jpg" width="800" alt="El molino"><footer>Hecho a mano.</footer>',
    ],
)
def test_one_line_or_one_picture_is_an_article(body):
    assert "molino" in draft(bare("Cerrado hoy | El Río", body + APP)).html


@pytest.mark.parametrize(
    ("title", "head", "markup"),
    [
        ("Hetki vain", NOINDEX, '<script>solve({challenge: "9f2c", difficulty: 5})</script>'),
        ("Portti", NOINDEX, f'<div data-salt="9f2c" data-difficulty="18"></div><progress></progress>{APP}'),
        ("Einen Moment bitte", NOINDEX, f'<altcha-widget challengeurl="/c"></altcha-widget>{APP}'),
        ("Just a moment...", "", "<script>window._cf_chl_opt = {}</script>"),
    ],
)
def test_proof_of_a_bot_check_outweighs_its_length(title, head, markup):
    assert verdict(bare(title, f"<h1>{title}</h1>{paragraphs() * 3}{markup}", head)) == "blocked"


@pytest.mark.parametrize(
    "markup",
    [
        '<pre>window._cf_chl_opt = {challenge: "9f2c", difficulty: 5}</pre>',
        '<form><altcha-widget challengeurl="/c"></altcha-widget></form>',
        '<script>quiz({challenge: "Name the river", difficulty: 2})</script>',
    ],
)
def test_an_article_may_quote_a_bot_check_or_guard_its_form(markup):
    assert verdict(bare("The lock", f"<h1>The lock</h1>{paragraphs() * 3}{markup}{APP}", NOINDEX)) == "ok"


@pytest.mark.parametrize(
    "source",
    [
        '<frameset rows="80,*,40"><frame name="main-top" src="a"><frame src="weir"><frame src="b"></frameset>',
        '<frameset cols="3*, *"><frame name="rechts" src="weir"><frame name="links" src="a"></frameset>',
        '<frameset rows="*,60"><frameset cols="75%,25%"><frame src="weir"><frame src="a"></frameset>'
        '<frame src="b"></frameset>',
        '<frameset rows="*,*"><frame src="weir"><frame src="about:blank"></frameset>',
        bare("", '<iframe src="a" width="728" height="120"></iframe><iframe src="weir" style="height:100vh"></iframe>'),
        furnished("Gazette", '<h1>The weir</h1><iframe src="weir" width="100%" height="900"></iframe>'),
    ],
)
def test_frames_lead_to_the_one_with_the_most_room(source):
    assert draft(source).moved_to == TARGET


@pytest.mark.parametrize("layout", [bare, furnished])
@pytest.mark.parametrize("query", [f"hash=1f&ziel={quote(TARGET, safe='')}", "u=%2Friver%2Fweir", TARGET])
@pytest.mark.parametrize(
    "body",
    [
        "<h1>Weiterleitung</h1><p>Sie werden zu einer fremden Seite weitergeleitet.</p><button>Weiter</button>",
        f'<h2>Poistut sivustolta</h2><p>Emme vastaa muiden sivujen sisällöstä.</p><a href="{TARGET}">Jatka</a>',
        f"<h2>即将离开</h2><p>请注意您的帐号和财产安全。</p><p>{TARGET}</p>",
    ],
)
def test_a_link_wrapper_leads_to_the_address_in_its_query(layout, query, body):
    assert draft(layout("Gazette", body), f"https://gazette.example/out?{query}").moved_to == TARGET


@pytest.mark.parametrize("query", [f"ref={TARGET}", "from=/r", f"url={TARGET}"])
@pytest.mark.parametrize(
    "source", [page(), furnished("Lock shut", "<h1>Lock shut</h1><p>Boats must wait until the second of May.</p>")]
)
def test_an_article_stays_whatever_its_query(source, query):
    assert draft(source, f"{URL}?{query}").moved_to is None


def test_a_sign_in_page_does_not_lead_back_to_the_page_that_it_guards():
    form = '<h1>Sign in</h1><p>Please sign in to continue.</p><input type="password"><a href="/river/weir">Back</a>'
    assert verdict(bare("Sign in", form), "https://gazette.example/login?next=/river/weir") == "blocked"


@pytest.mark.parametrize("script", ["", APP])
@pytest.mark.parametrize(
    "text",
    [
        ",",
        "· | ·",
        "JavaScript is required.",
        "This page requires JavaScript.",
        "You need to enable JavaScript to read on.",
    ],
)
def test_punctuation_or_a_call_for_scripts_is_no_text(text, script):
    pages = [bare("Gazette", f"<div>{text}</div>{script}"), page(body=f"<p>{text}</p>{script}")]
    assert list(map(verdict, pages)) == ["no_content"] * 2
