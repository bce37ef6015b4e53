import pytest

from tests.support.drafts import URL, bare, furnished, verdict
from tests.support.pages import PARAGRAPHS, page, paragraphs

APP = '<script src="/app.js"></script>'
PASSWORD = '<form>Email <input name="u"><label>Password <input type="password"></label><button>Go</button></form>'

# Title, headline, paragraphs, and the markup after them.
CHALLENGES = [
    ("One moment, please", "Verifying you are human", ["This may take a few seconds."], APP),
    ("gazette.example", "", ["Please stand by while we check your browser. You will be sent on shortly."], APP),
    ("Security check", "Are you a robot?", ["Tick the box below so that we can let you through."], APP),
    ("Hang on", "We're making sure you're not a bot", ["Your browser is solving a small puzzle for us."], APP),
    ("Checking connection", "Checking if the site connection is secure", ["It should not take long."], APP),
    ("Access denied", "Access denied", ["Our firewall took your visit for an automated one.", "Reference 18.2f"], ""),
    ("Verification", "Help us keep this site safe", ["Please complete the check below to prove you are human."], ""),
    ("Please wait…", "DDoS protection", ["We are testing your browser. Turn on cookies and reload the page."], APP),
    ("Too many visits", "Slow down", ["We have detected unusual traffic from your network. Solve the captcha."], ""),
    ("Einen Moment bitte", "Ihre Verbindung wird geprüft", ["Bitte bestätigen Sie, dass Sie kein Roboter sind."], APP),
    ("Vérification", "Vérification en cours", ["Merci de confirmer que vous n’êtes pas un robot."], APP),
    ("Un momento…", "Comprobando su navegador", ["Este proceso es automático y tarda unos segundos."], APP),
    ("Gazette", "", [], '<div id="px-captcha"></div>'),
]
CONSENT_WALLS = [
    (
        "Your privacy choices",
        "We need your consent",
        ["The Gazette and 212 other companies would like to keep cookies on your device, to tailor adverts to you."],
        "<button>I agree</button><button>Manage options</button>",
    ),
    (
        "Towpath Gazette",
        "Cookies on the Gazette",
        ["Cookies help us count visits and pay for our reporting.", "Choose which cookies you allow, then read on."],
        "<form><button>Allow cookies</button><button>Only essential ones</button></form>",
    ),
    (
        "Zustimmung",
        "Willkommen beim Uferboten",
        ["Wir und unsere 140 Partner verarbeiten Daten, um Werbung anzuzeigen. Sie können jederzeit widerrufen."],
        "<button>Akzeptieren und weiter</button>",
    ),
    (
        "Avant de continuer",
        "Le respect de votre vie privée",
        ["Avec votre accord, nos partenaires déposent des cookies pour mesurer l’audience."],
        "<button>Tout accepter</button>",
    ),
]
SIGN_IN_WALLS = [
    ("Log in | Gazette", "Log in", [], PASSWORD),
    ("Gazette", "Sign in to keep reading", ["This story is for registered readers."], PASSWORD),
    ("Members' area", "Members' area", ["You need an account to see this page. Enter your details below."], PASSWORD),
    ("Sign in required", "Please sign in", ["Only account holders can open this page."], '<a href="/sso">Sign in</a>'),
    ("Anmelden", "Bitte anmelden", ["Melden Sie sich mit Ihrem Konto an, um fortzufahren."], PASSWORD),
]
MISSING_PAGES = [
    ("404 – Towpath Gazette", "Oops!", ["There’s nothing at this address. Perhaps the link is old."], ""),
    ("Towpath Gazette", "We can’t find that page", ["It might have been taken down, or the address mistyped."], ""),
    ("Not found", "Nothing here", ["Have a look at the latest stories, or use the search."], ""),
    ("Gazette", "This page doesn't exist", ["Head back to the home page."], ""),
    ("Error | Gazette", "Sorry, that story is no longer available", ["Our archive may have what you need."], ""),
    ("Lost? | Gazette", "Well, this is awkward", ["The page you requested could not be found."], ""),
    ("Page not found", "Page not found", ["The towpath ends here, we are afraid, and the ferry has gone home."], ""),
    ("Fehler 404", "Seite nicht gefunden", ["Diese Seite gibt es leider nicht mehr."], ""),
    ("Gazette", "Cette page n’existe pas", ["Elle a peut-être été déplacée ou supprimée."], ""),
    ("Página no encontrada", "Lo sentimos", ["No hemos podido encontrar lo que buscas."], ""),
    (
        "ページが見つかりません",
        "ページが見つかりません",
        ["お探しのページは移動または削除された可能性があります。"],
        "",
    ),
]


def layouts(title, headline, texts, rest):
    content = (f"<h1>{headline}</h1>" if headline else "") + paragraphs(texts) + rest
    return [bare(title, content), furnished(title, content), furnished(title, f"<article>{content}</article>")]


@pytest.mark.parametrize("wall", CHALLENGES + CONSENT_WALLS + SIGN_IN_WALLS, ids=lambda wall: wall[1] or wall[0])
def test_a_wall_is_blocked(wall):
    assert [verdict(source) for source in layouts(*wall)] == ["blocked"] * 3


def test_a_walls_title_is_enough_on_a_short_page_that_hides_from_search_engines():
    body = "<p>The Gazette likes to be certain of its guests.</p>"
    assert verdict(bare("Just a moment…", body, '<meta name="robots" content="noindex">')) == "blocked"


@pytest.mark.parametrize("notice", MISSING_PAGES, ids=lambda notice: notice[1])
def test_a_page_that_says_it_is_missing_is_not_found(notice):
    assert [verdict(source) for source in layouts(*notice)] == ["not_found"] * 3


@pytest.mark.parametrize(
    "body",
    [
        '<div id="app"></div>',
        '<div id="root"><div class="spinner">Loading…</div></div>',
        "<noscript><p>This site does not work properly unless JavaScript is turned on.</p></noscript><x-app></x-app>",
        '<noscript><h1>JavaScript needed</h1><p>Please switch on JavaScript.</p></noscript><div id="mount"></div>',
        '<nav><a href="/">Home</a></nav><main id="__next"></main><footer><p>© Towpath Gazette</p></footer>',
        '<p>Bitte aktivieren Sie JavaScript, um diese Seite zu nutzen.</p><div id="seite"></div>',
    ],
)
def test_a_script_shell_has_no_content(body):
    assert verdict(bare("Towpath Gazette", body + APP)) == "no_content"


@pytest.mark.parametrize(
    ("title", "sentence"),
    [
        ("Just a moment: why sites check your browser", "They ask you to verify you are human, and most of us sigh."),
        ("Access denied", "The sign on the towpath says access denied, and walkers have been blocked since May."),
        ("404", "Boat 404 was not found in the register, so the keeper wrote to her last owner."),
        ("Page not found, and other apologies", "“The page you were looking for may have been moved” is a classic."),
        ("Are you a robot? The trouble with captchas", "Checking your browser before you read is now a habit."),
        ("Before you continue", "We and our partners use cookies, says each banner, and we all accept all of them."),
        ("Sign in", "Please sign in at the cottage, where you must log in the book every boat that you bring."),
    ],
)
def test_an_article_about_walls_is_an_article(title, sentence):
    assert verdict(page(title, paragraphs([PARAGRAPHS[0], sentence, *PARAGRAPHS[1:]]))) == "ok"
    assert verdict(furnished(title, f"<h1>{title}</h1>{paragraphs([sentence, *PARAGRAPHS])}")) == "ok"


@pytest.mark.parametrize(
    "furniture",
    [
        f'<aside class="login"><h3>Sign in</h3>{PASSWORD}<a href="/reset">Forgot your password?</a></aside>',
        '<div role="dialog" class="cookie-notice"><p>We use cookies.</p><button>Accept all</button></div>',
        f"<noscript>Enable JavaScript to see the comments.</noscript>{APP}",
        '<script src="/cdn-cgi/challenge-platform/scripts/jsd/main.js"></script>',
    ],
)
def test_a_short_post_is_not_refused_for_what_stands_around_it(furniture):
    post = page("No bread on Friday", "<p>The oven is being relined, so the cottage sells only eggs that day.</p>")
    assert verdict(post.replace("</body>", f"{furniture}</body>")) == "ok"


@pytest.mark.parametrize(
    ("title", "text"),
    [
        ("Lost dog not found yet", "The search along the towpath goes on, and we could not find the collar either."),
        ("Towpath blocked", "Access is denied to walkers until the fallen willow has been cleared."),
        ("Security check at the harbour", "Bags will be searched on Saturday, so allow a moment longer."),
        ("Our cookie recipe", "We use butter for these cookies, and accept no substitute."),
        ("Hold on", "The river rose again last night and the ropes held, just as the keeper said they would."),
        ("New login page", "Members now sign in with an email address. Old passwords still work."),
        ("Our 404 page has a heron", "Mistype an address and you will meet her. She was drawn by a reader."),
    ],
)
def test_a_short_post_is_not_refused_for_its_subject(title, text):
    assert verdict(page(title, f"<p>{text}</p>")) == "ok"


@pytest.mark.parametrize("url", [f"{URL}/consent", f"{URL}/404", "https://login.gazette.example"])
def test_an_address_alone_makes_no_wall(url):
    assert verdict(page(), url) == "ok"
