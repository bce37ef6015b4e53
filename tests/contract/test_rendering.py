import threading

import pytest

from tests.conftest import MODES
from tests.contract.test_untidy_servers import ANUBIS, behind
from tests.support.apps import ARTICLE, BROWSER, LAST_LINE, app, script
from tests.support.origin import HTML, Page, redirect
from tests.support.pages import PARAGRAPHS, page, paragraphs, story
from tests.support.server import Server, code, until


@pytest.fixture(scope="module", params=MODES)
def rendering(request, tmp_path_factory):
    settings = BROWSER | {"render_hosts": "always.localhost", "deny_hosts": "denied.localhost", "render_seconds": 40}
    with Server(request.param, tmp_path_factory.mktemp("rendering"), **settings) as server:
        yield server


def drawn(server, url):
    result = server.one(url, formats=["text", "html"], wait=60)
    assert code(result) == "ok", result
    assert result["article"]["rendered"]
    assert PARAGRAPHS[0] in result["article"]["text"]
    assert LAST_LINE in result["article"]["text"]
    return result["article"]


def test_a_shell_is_fetched_once_and_its_snapshot_is_what_was_drawn(rendering, origin):
    origin.add("/post", Page(ARTICLE + '<img src="figure.png" onerror="this.src = `gone.png`" width="600">'))
    url = origin.add("/app", app('alert("Hello"); draw(await (await fetch("post")).text())'))
    assert drawn(rendering, url)["title"] == "A morning at the lock"
    assert [seen.path for seen in origin.seen] == ["/app", "/post"]
    snapshot = rendering.http.get("/1.0/snapshots", params={"url": url}).text
    assert LAST_LINE in snapshot
    assert 'src="figure.png"' in snapshot


APPS = {
    "closed shadow root with slots": """
        customElements.define("lock-story", class extends HTMLElement {
          constructor() { super(); this.attachShadow({mode: "closed"}).innerHTML = "<main><slot></slot></main>"; }
        });
        draw(`<lock-story>${article}</lock-story>`);""",
    "worker": """new Worker("worker.js").onmessage = (event) => draw(event.data);""",
    "lazy content": """
        draw("<div style='height: 4000px'></div><div id='end'>…</div>");
        new IntersectionObserver(([seen]) => seen.isIntersecting && draw()).observe(root.lastChild);""",
    "drawn at a scroll": """addEventListener("scroll", () => draw());""",
    "redirected data": """draw(await (await fetch("moved")).text());""",
}


@pytest.mark.parametrize("kind", APPS)
@pytest.mark.only_in("serve")
def test_kinds_of_app_are_read(rendering, origin, kind):
    origin.add("/worker.js", script('fetch("post").then((answer) => answer.text()).then(postMessage)'))
    origin.add("/moved", redirect(origin.add("/post", ARTICLE)))
    drawn(rendering, origin.add("/app", app(APPS[kind])))


def test_a_script_can_post_with_the_cookies_of_the_visit(rendering, origin):
    origin.add("/query", ARTICLE)
    source = 'draw(await (await fetch("query", {method: "POST", body: "é=1", headers: {"X-App": "7"}})).text())'
    drawn(rendering, origin.add("/app", Page(app(source), headers=HTML | {"Set-Cookie": "visit=3; HttpOnly"})))
    asked = origin.seen[-1]
    assert (asked.body.decode(), asked.headers["X-App"], asked.headers["Cookie"]) == ("é=1", "7", "visit=3")


def test_routes_in_fragments_are_pages_of_their_own(rendering, origin):
    url = origin.add("/app", app('draw(article.replace("A morning", location.hash.slice(2)))'))
    assert [drawn(rendering, url + route)["title"] for route in ("#/Dawn", "#!Dusk")] == [
        "Dawn at the lock",
        "Dusk at the lock",
    ]


def test_requests_obey_the_deny_list_the_hosts_limit_and_the_budget(rendering, origin):
    denied, _ = origin.add("/denied", "x", "denied.localhost"), origin.add("/part", Page("x", delay=0.01))
    source = f"""await fetch("{denied}").catch(() => 0);
        await Promise.allSettled(Array.from({{length: 230}}, () => fetch("part", {{method: "POST"}}))); draw()"""
    drawn(rendering, origin.add("/app", app(source)))
    assert (origin.hits("/denied"), origin.hits("/part")) == (0, 200 - 1)
    assert origin.busiest[origin.address] <= 4


def test_only_thin_pages_and_listed_hosts_are_rendered(rendering, origin):
    origin.add("/seen.js", script(""))
    adds = f'<script src="seen.js"></script><script>document.currentScript.before(`{LAST_LINE}`)</script>'
    whole = page(body=paragraphs([*PARAGRAPHS, *(text.upper() for text in PARAGRAPHS)]) + f"<p>{adds}</p>")
    wall = f"<title>Just a moment...</title><h1>Checking your browser before accessing this site.</h1>{adds}"
    results = rendering.batch([origin.add("/whole", whole), origin.add("/wall", wall)])
    assert [code(result) for result in results] == ["ok", "blocked"]
    assert not results[0]["article"]["rendered"]
    supplied = rendering.http.post("/1.0/extractions", params={"url": origin.url("/own")}, content=app("draw()") + adds)
    assert code(supplied.json()) == "no_content"
    assert not origin.hits("/seen.js")
    drawn(rendering, origin.url("/whole", "always.localhost"))


@pytest.mark.only_in("serve")
def test_a_render_that_gives_less_is_not_kept(rendering, origin):
    url = origin.add("/short", page(head="<script src='wipe.js' defer></script>"))
    origin.add("/wipe.js", script("document.querySelector('article p').remove()"))
    article = rendering.one(url, wait=60)["article"]
    assert (article["rendered"], PARAGRAPHS[0] in article["html"], origin.hits("/wipe.js")) == (False, True, 1)


def test_waiting_renders_are_listed_and_hold_up_no_other_page(rendering, origin):
    origin.add("/held.js", Page("", headers={"Content-Type": "text/javascript"}, hold=(release := threading.Event())))
    body = app("draw()", '<div id="root"></div><script src="held.js"></script>')
    urls = [origin.add(f"/app{n}", body, f"h{n}.localhost") for n in range(3)]
    rendering.batch(urls, wait=0)
    until(lambda: origin.hits("/held.js") == 2)
    until(lambda: {job["waiting_for"] for job in rendering.jobs()} == {None, "browser"})
    assert rendering.metric("pagetext_renders_waiting") == 1
    assert code(rendering.one(origin.add("/plain", story(1)))) == "ok"
    assert len(rendering.jobs()) == 3
    release.set()
    for url in urls:
        drawn(rendering, url)


def test_without_a_browser_a_shell_names_the_setting(server, origin):
    error = server.one(origin.add("/app", app("draw()")))["error"]
    assert (error["code"], "PAGETEXT_BROWSER" in error["message"]) == ("no_content", True)


@pytest.mark.parametrize("cookie", [b"st\xe4dt=K\xf6ln", "町=Köln".encode()])
@pytest.mark.only_in("serve")
def test_scripts_send_cookies_byte_for_byte_and_our_language(rendering, origin, cookie):
    sent = cookie.decode("latin-1")
    origin.add("/first", Page(headers={"Set-Cookie": f"2{sent}"}))
    origin.add("/post", ARTICLE)
    shell = app('await fetch("first"); draw(await (await fetch("post")).text())')
    drawn(rendering, origin.add("/app", Page(shell, headers=HTML | {"Set-Cookie": sent})))
    assert set(origin.seen[-1].headers["Cookie"].split("; ")) == {sent, f"2{sent}"}
    assert {seen.headers["Accept-Language"] for seen in origin.seen} == {"en,*;q=0.5"}


RELOADS = {
    "storage": "if (sessionStorage.seen) draw(); else { sessionStorage.seen = 1; location.reload(); }",
    "cookie": 'document.cookie = "seen=1"; location.reload();',
    "later": 'document.cookie = "seen=1"; setTimeout(() => location.replace(location.href), 800);',
}


@pytest.mark.parametrize("kind", RELOADS)
@pytest.mark.only_in("serve")
def test_a_page_may_reload_itself_once(rendering, origin, kind):
    url = origin.add("/app", lambda seen: Page(app("draw()" if seen.headers["Cookie"] else RELOADS[kind])))
    drawn(rendering, url)
    assert origin.hits("/app") == 2


@pytest.mark.only_in("serve")
def test_a_page_that_reloads_for_ever_ends(rendering, origin):
    assert code(rendering.one(origin.add("/app", app("location.reload()")), wait=60)) == "no_content"
    assert origin.hits("/app") == 2


@pytest.mark.only_in("serve")
def test_an_app_behind_a_proof_of_work_is_drawn_under_the_plain_name(rendering, origin):
    origin.add("/post", behind(ANUBIS, Page(ARTICLE)))
    drawn(rendering, origin.add("/app", behind(ANUBIS, Page(app('draw(await (await fetch("post")).text())')))))
