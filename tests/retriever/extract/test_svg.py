from base64 import b64decode, b64encode

import lxml.html
import pytest
from lxml import etree

from pagetext_common.errors import Code, PageError
from pagetext_frontend.books.svg import valid_svg
from pagetext_retriever.extract.document.svg import PREFIX, clean_svg
from tests.support.browser import chromium
from tests.support.drafts import article_of
from tests.support.pages import page, paragraphs
from tests.support.svgs import DRAWINGS, drawing

pytestmark = pytest.mark.xdist_group("svg")  # One browser, not one for each worker.


def inline(svg, head="", around="{}"):
    body = paragraphs() + around.format(f"<figure>{svg}</figure>") + paragraphs(["The gates close at dusk."])
    [picture] = lxml.html.fromstring(article_of(page(body=body, head=head).encode()).html).iter("img")
    return b64decode(picture.get("src").removeprefix(PREFIX))


@pytest.fixture(scope="module")
def browser():
    with chromium() as driver:
        yield driver


def pixels(browser, svg):
    script = """const [source, done] = arguments, image = new Image(), canvas = document.createElement('canvas');
        image.onload = () => { canvas.getContext('2d').drawImage(image, 0, 0); done(canvas.toDataURL()) };
        image.onerror = () => done(null); image.src = source"""
    return browser.execute_async_script(script, PREFIX + b64encode(svg).decode())


@pytest.mark.parametrize("name", DRAWINGS)
def test_it_is_drawn_as_before_from_a_file_and_from_a_page(browser, name):
    source = DRAWINGS[name]
    before = pixels(browser, source.encode())
    assert before not in (None, pixels(browser, drawing("").encode()))
    assert pixels(browser, clean_svg(source.encode())) == before
    if source.startswith("<svg"):
        assert pixels(browser, inline(source)) == before


@pytest.mark.parametrize(
    ("sheet", "attributes"),
    [
        (".chart rect{fill:teal}", ""),
        (":root{--Sea:teal}", 'fill="var(--Sea)"'),
        ("body{--a:teal} .chart{--b:var(--a)} rect{fill:var(--b,red)}", ""),
        ("", 'style="fill:var(--none,var(--nor,rgb(0,128,128)))"'),
        ("body{color:red} .chart{color:teal} svg{display:none;width:1px}", 'fill="currentColor"'),
        (".chart{fill:teal} @media print{.chart{fill:red}}", ""),
        ("", 'fill="url(#elsewhere)"'),
    ],
)
def test_a_page_colours_its_diagram(browser, sheet, attributes):
    shared = '<svg hidden><linearGradient id="elsewhere"><stop stop-color="teal"/></linearGradient></svg>'
    svg = drawing(f'<rect width="90" height="90" {attributes}/>')
    kept = inline(svg, f"<style>{sheet}</style>", f'{shared}<div class="chart">{{}}</div>')
    assert pixels(browser, kept) == pixels(browser, drawing('<rect width="90" height="90" fill="teal"/>').encode())


def test_light_words_take_their_dark_background_along():
    kept = inline(drawing("<text>Tide</text>"), "<style>body{background:#111;color:#eee}</style>")
    assert etree.fromstring(kept).get("style") == "background:#111;color:#eee"


def test_a_line_stays_though_its_variable_is_in_a_linked_sheet():
    assert b'stroke="currentColor"' in inline(drawing('<path d="M0 0h9" stroke="var(--line)"/>'))


def test_nothing_runs_or_loads_when_it_is_opened(browser, origin, tmp_path):
    url, run = origin.url("/loaded"), "document.documentElement.id='ran'"
    nested = PREFIX + b64encode(drawing(f'<image href="{url}"/>').encode()).decode()
    source = f'<?xml-stylesheet href="{url}"?>' + drawing(
        f"""<script>{run}</script><style>@import "{url}"; @font-face{{font-family:a;src:url({url})}}
        svg{{--u:url({url});--f:url;background:var(--u)}} g{{mask:image-set("{url}" 1x);fill:var(--f)({url})}}</style>
        <image href="{url}" width="9" height="9" onerror="{run}"/><image href="{nested}"/><use href="{url}#a"/>
        <g style="background:u\\72l({url});filter:URL( '{url}' )" mask="url({url}#a)" xml:base="{url}"/>
        <a href="javascript:{run}"><set attributeName="href" to="{url}"/><text>a</text></a>
        <filter><feImage href="{url}"/></filter><foreignObject width="99" height="99">
        <div xmlns="http://www.w3.org/1999/xhtml" style="background:url({url})"><img src="{url}"/><script>{run}</script>
        <iframe src="{url}"/><link rel="stylesheet" href="{url}"/><meta http-equiv="refresh" content="0;{url}"/>
        <table background="{url}"><tr><td>b</td></tr></table></div></foreignObject>"""
    )
    (tmp_path / "a.svg").write_bytes(kept := clean_svg(source.encode()))
    browser.get((tmp_path / "a.svg").as_uri())
    assert browser.execute_script("return [document.documentElement.tagName, document.documentElement.id]") == [
        "svg",
        "",
    ]
    assert not origin.seen
    assert b"loaded" not in kept and b"ran" not in kept and nested.encode() not in kept
    browser.get("about:blank")


def multiplied(level, times=30):
    return drawing('<g id="0"/>' + "".join(level.format(n + 1, f"#{n}") for n in range(times)))


ENTITIES = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
HEAVY = b64encode(multiplied('<g id="{0}"><use href="{1}"/><use href="{1}"/></g>', 14).encode()).decode()
REFUSED = {
    "pictures within": (drawing(f'<image href="{PREFIX}{HEAVY}"/>' * 20), Code.TOO_LARGE),
    "use": (multiplied('<g id="{0}"><use href="{1}"/><use href="{1}"/></g>'), Code.TOO_LARGE),
    "masks": (multiplied('<mask id="{0}"><g mask="url({1})"/><g style="mask:url({1})"/></mask>'), Code.TOO_LARGE),
    "elements": (drawing("<g/>" * 100_001), Code.TOO_LARGE),
    "styles": (drawing(f"<style>g{{font-family:{'a' * 100_000}}}</style>{'<g/>' * 999}"), Code.TOO_LARGE),
    "entities": (f'<!DOCTYPE svg [<!ENTITY e0 "ha">{ENTITIES}]>' + drawing("<text>&e12;</text>"), Code.UNREADABLE),
    "depth": (drawing("<g>" * 999 + "</g>" * 999), Code.UNREADABLE),
    "cut short": (drawing("<g/>")[:-3], Code.UNREADABLE),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_bomb_or_a_damaged_file_is_refused(name):
    with pytest.raises(PageError) as error:
        clean_svg(REFUSED[name][0].encode())
    assert error.value.failure.code is REFUSED[name][1]


@pytest.mark.parametrize(
    ("doctype", "content"), [('[<!ENTITY a SYSTEM "{}">]', "private"), ('SYSTEM "{}"', '<!ENTITY a "private">')]
)
def test_a_doctype_reads_no_file(tmp_path, doctype, content):
    (tmp_path / "note").write_text(content)
    doctype = f"<!DOCTYPE svg {doctype.format((tmp_path / 'note').as_uri())}>"
    with pytest.raises(PageError):
        clean_svg((doctype + drawing("<text>&a;</text>")).encode())


@pytest.mark.parametrize(
    ("name", "x", "lines"), [("draw.io", "85", ["Ticket office", "cash only"]), ("Mermaid", "60", ["Quay"])]
)
def test_a_book_has_labels_as_text(name, x, lines):
    svg = etree.fromstring(valid_svg(clean_svg(DRAWINGS[name].encode())))
    assert [(text.get("x"), text.text) for text in svg.iter("{*}text")] == [(x, line) for line in lines]
