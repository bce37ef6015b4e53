import pytest
from lxml.html import tostring

from pagetext_retriever.extract.html import rules
from pagetext_retriever.extract.html.parse import parse
from pagetext_retriever.extract.trace import tracing
from pagetext_retriever.site_rules import Link, Rule, SiteRules
from tests.support.drafts import bare, draft
from tests.support.pages import PARAGRAPHS, page, paragraphs

BASE = "https://a.example/story/1"


def stripped(rule: Rule, html: str) -> str:
    root = parse(f"<body class=ad>{html}</body>")
    rules.strip(rule, root)
    return tostring(root.find("body"), encoding="unicode").partition(">")[2].removesuffix("</body>")


def test_replacements_apply_in_order():
    assert rules.replace_strings(Rule(replacements=(("a", "b"), ("bb", "c"))), "ab ab") == "c c"


@pytest.mark.parametrize(
    ("rule", "html", "left"),
    [
        (Rule(strip=("//b",)), "<p>one <b>x<b>y</b></b>two</p>", "<p>one two</p>"),
        (Rule(strip=("//b",)), "<p>one<b>x</b>\ftwo</p>", "<p>one two</p>"),
        (Rule(strip=("//p/@hidden",)), "<p hidden>one</p>", "<p>one</p>"),
        (Rule(strip=("//p/text()",)), "<p>x<b>one</b>y</p>", "<p><b>one</b></p>"),
        (Rule(strip=("/html | //body",)), "<p>one</p>", "<p>one</p>"),
        (Rule(strip_id_or_class=("ad",)), "<p id=ad-1>x</p><p class='top ads'>y</p><p>ad</p>", "<p>ad</p>"),
        (Rule(strip_image_src=("/ads/",)), "<img src=/ads/1.gif>one<img src=/a.gif>", 'one<img src="/a.gif">'),
    ],
)
def test_stripping_removes_what_is_named_and_no_more(rule, html, left):
    assert stripped(rule, html) == left


def test_part_of_a_name_does_not_strip_the_wrapper_of_the_whole_body():
    rule = Rule(body=("//p",), strip_id_or_class=("promo",))
    html = "<div class=has-promo><p>one</p><div class=promo-box><p>x</p></div></div>"
    assert stripped(rule, html) == '<div class="has-promo"><p>one</p></div>'


@pytest.mark.parametrize(
    ("expressions", "ids"),
    [
        (("//main", "//section", "//div"), ["a", "c"]),
        (("//figure | //div[@id='b']",), ["b", "d"]),
        (("//figure", "//div"), ["d"]),
        (("//main", "//section", "//div/@id"), []),
    ],
)
def test_the_body_is_the_outermost_matches_of_the_first_expression_with_content(expressions, ids):
    root = parse(
        "<section> <script>load()</script></section><div id=a><div id=b>one</div></div><div id=c>two</div>"
        "<figure id=d><img src=a.png></figure>"
    )
    assert [element.get("id") for element in rules.body(Rule(body=expressions), root)] == ids


def test_a_rule_may_find_an_element_with_the_id_function(tmp_path):
    (tmp_path / "a.example.txt").write_text("""body: id("a")/p | id('b')""")
    root = parse("<div id=a><p>one</p></div><p id=b>two</p><p>three</p>")
    assert [each.text for each in rules.body(SiteRules.load(tmp_path).for_host("a.example"), root)] == ["one", "two"]


@pytest.mark.parametrize(
    ("expression", "title"),
    [
        ("//h1", "Tide and time"),
        ("//meta/@content", "Tides"),
        ("//meta", "Tides"),
        ("substring-before(//title, '|')", "Low tide"),
        ("//h3", None),
    ],
)
def test_a_title_is_the_first_text_found(expression, title):
    root = parse("<title>Low tide | Paper</title><meta content=Tides><h2> </h2><h1>\n Tide<br><i>and</i> time</h1>")
    assert rules.title(Rule(title=("//h2", "string(//h4)", expression)), root) == title


def test_authors_come_once_each_from_one_expression():
    root = parse("<b>News Desk</b><b>Photo Desk</b><b> News Desk</b><i>Archive</i>")
    assert rules.authors(Rule(author=("//u", "//b", "//i")), root) == ["News Desk", "Photo Desk"]


@pytest.mark.parametrize(("expression", "date"), [("//time", "2024-03-01"), ("//p", "1 March 2024")])
def test_a_date_prefers_its_machine_readable_form(expression, date):
    root = parse("<time datetime=2024-03-01>Yesterday</time><p>1 March 2024</p>")
    assert rules.date(Rule(date=(expression,)), root) == date


@pytest.mark.parametrize(
    ("link", "url"),
    [
        (Link("//a"), "https://a.example/story/2"),
        (Link("//a/@href"), "https://a.example/story/2"),
        (Link("concat(//a[last()]/@href, '?all')"), "https://a.example/story/2?all"),
        (Link("//a", "//nav"), "https://a.example/story/2"),
        (Link("//a", "//aside"), None),
        (Link("//a[position() < 4]"), None),
        (Link("//a/text()"), None),
    ],
)
def test_a_link_is_another_http_page(link, url):
    root = parse("<nav><a>1</a><a href='#top'>Top</a><a href='javascript:go()'>Go</a><a href=' 2'>Next</a></nav>")
    assert rules.next_page(Rule(next_page_link=(link,)), root, BASE) == url
    assert rules.single_page(Rule(single_page_link=(link,)), root, BASE) == url


@pytest.mark.parametrize("odd", ["count(//p)", "true()", "nope(//p)", "//x:p", "$p", "'a'/p", "//p/namespace::*", "/"])
def test_an_expression_that_fails_or_gives_no_nodes_finds_nothing(odd):
    rule = Rule(body=(odd,), title=(odd,), author=(odd,), date=(odd,), strip=(odd,), next_page_link=(Link(odd, odd),))
    root = parse("<p>one</p>")
    assert (rules.body(rule, root), rules.authors(rule, root)) == ([], [])
    assert {rules.title(rule, root), rules.date(rule, root), rules.next_page(rule, root, BASE)} == {None}
    assert stripped(rule, "<p>one</p>") == "<p>one</p>"


STORY = f'<h1>The lock</h1><div class="layout-default" id="story">{paragraphs()}{{}}</div>'


@pytest.mark.parametrize(("prune", "kept"), [(None, False), (True, False), (False, True)])
def test_furniture_in_a_rules_body_is_pruned_unless_it_says_no(prune, kept):
    extras = '<div class="share"><a href="/s">Share this</a></div><div class="newsletter"><p>Get it weekly.</p></div>'
    html = draft(bare("The lock", STORY.format(extras)), rule=Rule(body=("//*[@id='story']",), prune=prune)).html
    assert (html.startswith(paragraphs()), "Share this" in html, "weekly" in html) == (True, kept, kept)


@pytest.mark.parametrize("rule", [Rule(strip_id_or_class=("lt",)), Rule(strip=("//p",)), Rule(strip=("//div",))])
def test_a_strip_that_would_take_most_of_the_article_is_skipped(rule):
    assert draft(bare("The lock", STORY.format("")), rule=rule).html == paragraphs()


def test_comments_that_outweigh_the_story_can_still_be_stripped():
    source = f"<h1>The lock</h1>{paragraphs(PARAGRAPHS[:1])}<div id=talk>{paragraphs() * 3}</div>"
    assert stripped(Rule(strip_id_or_class=("talk",)), source) == f"<h1>The lock</h1>{paragraphs(PARAGRAPHS[:1])}"


def test_xpath_reads_scripts_and_a_date_follows_the_pages_language():
    source = page(
        head="<script>var day = '03/04/2024';</script>", body=paragraphs() + "<script>go()</script>", lang="en-GB"
    )
    found = draft(source, rule=Rule(date=("substring-after(//script, 'day =')",), body=("//article[script]",)))
    assert (found.metadata.published, found.html) == ("2024-04-03", paragraphs())


NOTE = "The keeper is away until Monday."
PITCH = '<div class="x"><p>Our sister paper covers the hills, and you can have both for the price of one.</p></div>'
RULED = bare(
    "The lock | Gazette",
    f'<div id="page"><h1>The lock</h1><div class="teaser"><p>A morning on the river.</p></div>'
    f'<div id="story">{paragraphs()}</div><p id="note">{NOTE}</p>'
    f'<ul id="more">{"<li><a href=/a>Herons are back</a>" * 5}</ul><footer>{PITCH}</footer></div>',
    '<meta property="og:title" content="The lock">',
)


def ruled(folder, lines, public):
    """The draft and the notes of `explain`. In a collection, a file with a test_url is public."""
    for number in range(100):
        (folder / f"site{number}.example.txt").write_text("test_url: https://a.example/")
    (folder / "gazette.example.txt").write_text(lines + "\ntest_url: https://gazette.example/" * public)
    with tracing() as trace:
        found = draft(RULED, rule=SiteRules.load(folder).for_host("gazette.example"))
    return found, " ".join(text for _, text in trace.notes)


@pytest.mark.parametrize(
    ("body", "public"), [("//p[@id='note']", True), ("//div[@class='teaser']", False), ("//ul", False)]
)
def test_a_stale_body_gives_way_and_explain_says_so(tmp_path, body, public):
    found, notes = ruled(tmp_path, f"body: {body}", public)
    assert (paragraphs() in found.html, "the body is stale, and gave way" in notes) == (True, True)


@pytest.mark.parametrize("lines", ["body: //p[@id='note']", "body: //div[@class='teaser']\nprune: no"])
def test_an_operators_rule_may_take_a_small_part_of_the_page(tmp_path, lines):
    html = ruled(tmp_path, lines, public=False)[0].html
    assert html in (f"<p>{NOTE}</p>", "<p>A morning on the river.</p>")


@pytest.mark.parametrize("public", [True, False])
def test_a_wide_body_and_a_title_decide_only_in_an_operators_rule(tmp_path, public):
    found, _ = ruled(tmp_path, "body: //div[@id='page']\nprune: no\ntitle: //li\nauthor: string('Ann Lock')", public)
    assert ("sister paper" in found.html, found.metadata.title == "Herons are back") == (not public, not public)
    assert (paragraphs() in found.html, found.metadata.authors) == (True, ["Ann Lock"])


def test_a_test_url_alone_does_not_make_a_rule_public(tmp_path):
    (tmp_path / "a.example.txt").write_text("body: //p\ntest_url: https://a.example/")
    assert SiteRules.load(tmp_path).for_host("a.example").body == ("//p",)
