import json
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree

from pagetext_common.article import Metadata
from pagetext_retriever.extract.html.index import Index
from pagetext_retriever.extract.html.metadata import Head, LinkedData, describe, parse_date, split_authors
from pagetext_retriever.extract.html.parse import parse

URL = "https://www.quaynews.example/stories/mill"
H1 = "<h1>The mill turns again</h1>"
STORY = "<p>" + "The wheel had stood still since the flood of 3 May 1998, and nobody expected it to move. " * 3 + "</p>"


def read(head: str = "", body: str = H1, *, html: str = "", url: str = URL) -> Metadata:
    root = parse(f"<html {html}><head>{head}</head><body>{body}</body></html>")
    return describe(index := Index(root), url, url, Head(index), LinkedData.of(index))


def meta(name: str, content: str) -> str:
    return f'<meta property="{name}" content="{content}">'


def script(text: str) -> str:
    return f'<script type="application/ld+json">{text}</script>'


def article(**properties: object) -> str:
    return script(json.dumps({"@type": "NewsArticle", **properties}))


def linked(head: str) -> LinkedData:
    return LinkedData.of(Index(parse(f"<html><head>{head}</head><body></body></html>")))


@pytest.mark.parametrize(
    ("head", "body"),
    [
        pytest.param("<title>The mill turns again - Quay News</title>", "", id="site named like the host"),
        pytest.param("<title>Quay News: The mill turns again</title>", "", id="site first"),
        pytest.param("<title>The mill turns again — Tide</title>" + meta("og:site_name", "Tide"), "", id="declared"),
        pytest.param("<title>The mill turns again · Tide</title>", '<a href="/">Tide</a>', id="masthead"),
        pytest.param("<title>The mill turns again – Tide</title>", "<h1>Tide</h1>" + H1, id="site in an h1"),
        pytest.param("<title>Quay News</title>", H1, id="window names only the site"),
        pytest.param("<title>The mill turns again</title>", "<h1><b>Local</b>The mill turns again</h1>", id="kicker"),
        pytest.param("<title>The mill turns again</title>", "<h1>Stories you can trust</h1>", id="slogan"),
        pytest.param("", '<h1>The mill turns again<a href="#top">¶</a></h1>', id="anchor mark"),
        pytest.param(article(headline="The <i>mill</i> turns&nbsp;again"), "", id="markup in linked data"),
        pytest.param("<title>The mill turns again - Local - Tide</title>", "<p>The mill turns again</p>", id="styled"),
    ],
)
def test_the_title_is_the_headline_alone(head: str, body: str) -> None:
    assert read(head, body).title == "The mill turns again"


@pytest.mark.parametrize("title", ["Mills: a short history", "Oak - or ash?", "Ten years: Quay News at work"])
def test_punctuation_inside_a_headline_is_kept(title: str) -> None:
    assert read(f"<title>{title} | Quay News</title>", "").title == title


def test_a_headline_may_begin_with_the_sites_name() -> None:
    assert read("<title>Quay News | Quay News at fifty</title>", "").title == "Quay News at fifty"


def test_the_sites_name_is_cut_after_full_width_punctuation() -> None:
    assert read("<title>新桥开通了。_河报</title>" + meta("og:site_name", "河报"), "").title == "新桥开通了。"


@pytest.mark.parametrize(("style", "day"), [("", "2021-05-03"), ("display: none", None)])
def test_a_shown_block_that_holds_the_title_stands_for_the_heading(style: str, day: str | None) -> None:
    body = f'{STORY * 100}<div style="{style}">The mill turns again</div>3 May 2021'
    assert read("<title>The mill turns again</title>", body).published == day


def test_the_site_name_is_what_follows_the_headline_when_none_is_declared() -> None:
    assert read("<title>The mill turns again | Tide Times</title>").site_name == "Tide Times"


@pytest.mark.parametrize(
    ("byline", "names"),
    [
        ("By Ada Quill, Bo Reed and Cy Marsh", ["Ada Quill", "Bo Reed", "Cy Marsh"]),
        ("Von Ada Quill und Bo Reed | 3. Mai 2021", ["Ada Quill", "Bo Reed"]),
        ("Written by: Ada Quill on May 3, 2021", ["Ada Quill"]),
        ("Ada Quill, Senior Editor", ["Ada Quill"]),
        ("Ada Quill Staff Writer", ["Ada Quill"]),
        ("Ada Quill, Ph.D. (ada@quaynews.example)", ["Ada Quill"]),
        ("Bo Reed, Jr. & Ada van Quill", ["Bo Reed, Jr.", "Ada van Quill"]),
        ("By Ada Quill And Bo Reed For The Tide", ["Ada Quill", "Bo Reed"]),
        ("By Ada Quill and Bo Reed.", ["Ada Quill", "Bo Reed"]),
        ("Sat, 3 May 2021", []),
        ("Quill, Ada", ["Ada Quill"]),
        ("Byron Reed; BYRON REED", ["Byron Reed"]),
        ("https://social.example/ada", []),
        ("By", []),
    ],
)
def test_a_byline_is_split_into_names(byline: str, names: list[str]) -> None:
    assert split_authors(byline) == names


@pytest.mark.parametrize(
    ("head", "byline"),
    [
        pytest.param(article(author=[{"name": "Ada Quill"}, "Bo Reed"]), "", id="linked data"),
        pytest.param(meta("author", "Ada Quill") + meta("author", "Bo Reed"), "", id="repeated meta"),
        pytest.param(meta("citation_author", "Quill, Ada") + meta("citation_author", "Reed, Bo"), "", id="citation"),
        pytest.param("", "<p>3 min read · By <a>Ada Quill</a> and <a>Bo Reed</a></p>", id="credit"),
        pytest.param("", "<div>Written by</div><div>Ada Quill, Bo Reed</div>", id="credit on its own line"),
        pytest.param("", '<a rel="author">Ada Quill</a><a rel="author">Bo Reed</a>', id="links"),
        pytest.param(
            "", '<div class="byline"><span>Ada Quill</span><span>Bo Reed</span></div>', id="names set apart by style"
        ),
        pytest.param(
            "",
            '<ul><li itemprop="author"><b itemprop="name">Ada Quill</b><li itemprop="author"><b>Bo Reed</b></ul>',
            id="microdata",
        ),
        pytest.param(
            "",
            "".join(f'<i itemprop="author"><meta itemprop="name" content="{n}"></i>' for n in ("Ada Quill", "Bo Reed")),
            id="microdata with no text",
        ),
        pytest.param(
            article(author=[{"givenName": "Ada", "familyName": "Quill"}, {"givenName": "Bo", "familyName": "Reed"}]),
            "",
            id="names in parts",
        ),
        pytest.param(
            "", '<p class="author-role">Master Miller</p><p class="author">Ada Quill, Bo Reed</p>', id="role first"
        ),
        pytest.param(meta("author", "Ada Quill"), "<p>By Ada Quill and Bo Reed</p>", id="only one is declared"),
        pytest.param(meta("author", "admin"), '<p class="byline">Ada Quill, Bo Reed</p>', id="an account is declared"),
    ],
)
def test_every_author_is_listed(head: str, byline: str) -> None:
    assert read(head, H1 + byline + STORY).authors == ["Ada Quill", "Bo Reed"]


def test_references_in_a_graph_are_followed() -> None:
    graph = [{"@type": ["Article"], "author": {"@id": "#a"}}, {"@type": "Person", "@id": "#a", "name": "Ada Quill"}]
    assert read(script(json.dumps({"@graph": graph}))).authors == ["Ada Quill"]


def test_a_comment_gives_neither_author_nor_date() -> None:
    comment = '<div id="comments"><p class="author">By Bo Reed</p><time datetime="2021-05-03">3 May 2021</time></div>'
    found = read(body=H1 + STORY + comment)
    assert (found.authors, found.published) == ([], None)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2021-05-03T23:30:00.120-0700", "2021-05-03T23:30:00-07:00"),
        ("2021-05-03T08:30Z", "2021-05-03T08:30:00+00:00"),
        ("2021-05-03 08:30:00", "2021-05-03"),
        ("Mon, 03 May 2021 08:30:00 +0200", "2021-05-03T08:30:00+02:00"),
        ("Posted May 3rd, 2021", "2021-05-03"),
        ("3. März 2021", "2021-03-03"),
        ("1er août 2021", "2021-08-01"),
        ("3 de mayo de 2021", "2021-05-03"),
        ("3 мая 2021", "2021-05-03"),
        ("2021年5月3日", "2021-05-03"),
        ("03.05.2021", "2021-05-03"),
        ("25 | 05 | 2021", "2021-05-25"),
        ("25/05/2021", "2021-05-25"),
        ("20210503", "2021-05-03"),
        ("2021-02-30", None),
        ("0001-01-01T00:00:00Z", None),
        ("9999-01-01", None),
        ("yesterday", None),
    ],
)
def test_dates_are_read_in_many_forms(text: str, expected: str | None) -> None:
    assert parse_date(text) == expected


@pytest.mark.parametrize(
    ("head", "dateline"),
    [
        pytest.param(article(dateModified="2024-01-09", datePublished="2021-05-03"), "", id="linked data"),
        pytest.param(meta("article:modified_time", "2024-01-09"), "<p>3 May 2021</p>", id="only the change declared"),
        pytest.param("", "<p>Updated 9 January 2024. First published 3 May 2021.</p>", id="one line"),
        pytest.param(
            "", '<p>Updated <time datetime="2024-01-09">today</time></p><time datetime="2021-05-03"></time>', id="time"
        ),
        pytest.param(
            "", '<time class="updated" datetime="2024-01-09">9 Jan 2024</time><p>3 May 2021</p>', id="marked update"
        ),
        pytest.param(article(datePublished="2024-01-09", dateModified="2024-01-09"), "<p>3 May 2021</p>", id="build"),
        pytest.param(article(datePublished="0000-00-00") + meta("date", "2021-05-03"), "", id="impossible date"),
        pytest.param("", "<p>Revised 9 January 2024</p><p>Posted May 3, 2021</p>", id="revised"),
        pytest.param(
            "", '<dl><dt>Updated<dd><time datetime="2024-01-09"></time><dt>Published<dd>3 May 2021</dl>', id="terms"
        ),
        pytest.param("", STORY * 100 + "<p>Updated 9 January 2024</p><p>Published 3 May 2021</p>", id="at the end"),
    ],
)
def test_the_date_is_that_of_first_publication(head: str, dateline: str) -> None:
    assert read(head, H1 + dateline + STORY).published == "2021-05-03"


def test_a_date_above_the_headline_is_preferred_to_one_inside_the_story() -> None:
    body = f'<time datetime="2021-05-03"></time>{H1}{STORY}<a><time datetime="2019-01-09"></time>Another story</a>'
    assert read(body=body).published == "2021-05-03"


def test_the_pages_own_offset_is_preferred_to_utc() -> None:
    head = article(datePublished="2021-05-04T02:00:00Z") + meta("article:published_time", "2021-05-03T22:00:00-04:00")
    assert read(head).published == "2021-05-03T22:00:00-04:00"


@pytest.mark.parametrize(("language", "day"), [("en-US", "2021-03-05"), ("en-GB", "2021-05-03"), ("fr", "2021-05-03")])
def test_the_language_decides_between_day_and_month(language: str, day: str) -> None:
    assert read(body=H1 + "<p>03/05/2021</p>", html=f'lang="{language}"').published == day


def test_a_page_published_again_keeps_the_date_in_its_address() -> None:
    assert read(article(datePublished="2024-01-09"), url="https://a.example/2021/05/03/mill").published == "2021-05-03"


def test_a_lone_microdata_date_counts_even_in_a_footer() -> None:
    footer = '<div class="footer"><time itemprop="datePublished" datetime="2021-05-03"></time></div>'
    assert read(body=H1 + STORY + footer).published == "2021-05-03"


def test_the_url_dates_a_page_that_shows_no_date() -> None:
    assert read(body=H1 + STORY, url="https://quaynews.example/2021/5/3/mill").published == "2021-05-03"


@pytest.mark.parametrize(
    ("declared", "tag"), [("en_us", "en-US"), ("ZH-hant-tw", "zh-Hant-TW"), ("{{lang}}", None), ("und", None)]
)
def test_the_language_is_a_clean_tag(declared: str, tag: str | None) -> None:
    assert read(html=f'lang="{declared}"').language == tag


def test_the_direction_is_the_one_in_force_at_the_headline() -> None:
    assert read(html='dir="RTL"').direction == "rtl"
    assert read(body=f'<article dir="rtl">{H1}</article>').direction == "rtl"
    assert read(body=f'{H1}<q dir="rtl">نهر</q>').direction == "ltr"


def test_the_letters_give_the_direction_when_none_is_declared() -> None:
    assert read(body="<h1>גשר חדש</h1><p>תושבי העיירה חגגו את פתיחת הגשר</p>").direction == "rtl"
    assert read(body="<h1>On the word נהר</h1>" + STORY).direction == "ltr"


def test_addresses_are_absolute() -> None:
    found = read('<link rel="canonical" href="/mill"><link rel="shortcut icon" href="i.png">' + meta("og:image", "/a"))
    site = "https://www.quaynews.example"
    assert (found.canonical_url, found.favicon, found.image) == (f"{site}/mill", f"{site}/stories/i.png", f"{site}/a")


def test_addresses_that_are_not_http_are_dropped() -> None:
    found = read('<link rel="canonical" href="javascript:go()"><link rel="icon" href="data:,">')
    assert (found.canonical_url, found.favicon) == (None, None)


def test_the_lead_image_is_not_a_logo_or_a_portrait() -> None:
    body = f'<a href="/"><img src="/top.png"></a>{H1}<img src="/ada.jpg" width="48"><img src="/wheel.jpg">'
    assert read(meta("og:image", "/site-logo.png"), body).image == "https://www.quaynews.example/wheel.jpg"


def test_the_excerpt_is_the_description() -> None:
    assert read(meta("description", " Flour &amp;amp;\n water ")).excerpt == "Flour & water"


def test_the_articles_tags_are_preferred_to_keywords() -> None:
    head = meta("keywords", "news") + meta("article:tag", "Mills") + meta("article:tag", "mills, Rivers")
    assert read(head).tags == ["Mills", "Rivers"]


@pytest.mark.parametrize(
    "text",
    [
        '//<![CDATA[\n{"@type": "Article", "articleBody": "Flour"}\n//]]>',
        '[{"@type": "Article", "articleBody": "Flour\n",},];',
        "{&quot;@type&quot;: &quot;Article&quot;, &quot;articleBody&quot;: &quot;Flour&quot;}",
        '{"@type": "WebPage", "mainEntity": {"@type": "Article", "articleBody": "Flour\\ud800"}}',
    ],
)
def test_linked_data_is_read_leniently(text: str) -> None:
    assert linked(script("{broken") + script("[" * 100_000) + script(text)).article_body == "Flour"


@pytest.mark.parametrize(
    ("properties", "free"),
    [
        ({}, None),
        ({"isAccessibleForFree": True}, True),
        ({"isAccessibleForFree": "False"}, False),
        ({"hasPart": [{"isAccessibleForFree": "https://schema.org/False"}]}, False),
    ],
)
def test_free_access_is_read_from_the_article_and_its_parts(properties: dict[str, object], free: bool | None) -> None:
    assert linked(article(**properties)).is_free is free


def test_the_tree_is_left_as_it_was() -> None:
    root = parse(f'<title>Mill</title>{article(author="Ada")}{H1}<p class="byline">By Bo Reed, 3 May 2021</p>')
    before = etree.tostring(root)
    describe(index := Index(root), URL, URL, Head(index), LinkedData.of(index))
    assert etree.tostring(root) == before


@pytest.mark.parametrize(
    "filler",
    [
        pytest.param('<p class="author date"><a rel="tag"></a></p>' * 25_000, id="wide"),
        pytest.param('<div class="byline date">' * 2000 + "<a></a>" * 20_000, id="deep"),
    ],
)
def test_a_huge_page_is_described_quickly(filler: str) -> None:
    root = parse(H1 + filler)
    start = time.process_time()
    index = Index(root)
    assert describe(index, URL, URL, Head(index), LinkedData.of(index)).title == "The mill turns again"
    assert time.process_time() - start < 2


FIELDS = ["headline", "author", "publisher", "datePublished", "dateModified", "image", "keywords", "description"]
FIELDS += ["inLanguage", "articleBody", "hasPart", "isAccessibleForFree", "name", "url", "@id", "@value", "@graph"]
ODD = st.sampled_from(["\ud800 a", "&#" + "9" * 5000, "a " * 50_000, "2021-13-45T99:99+99", "²²/²²/²²²²", "|", "By"])
JUNK = st.recursive(
    st.none() | st.booleans() | st.floats() | st.text() | ODD,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(FIELDS), inner, max_size=3),
    max_leaves=6,
)


@settings(deadline=None, database=None, derandomize=True)
@given(st.dictionaries(st.sampled_from(FIELDS), JUNK), st.text() | ODD)
def test_junk_gives_short_encodable_fields(properties: dict[str, object], text: str) -> None:
    found = read(f"{article(**properties)}<title>{text}</title>", f'<h1>{text}</h1><p class="author date">{text}</p>')
    fields = [found.title, found.site_name, found.excerpt, found.image, *found.authors, *found.tags]
    assert all(len(field.encode()) < 50_000 for field in fields if field)


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("2023年8月4日　文：野原みつ葉", "野原みつ葉"),
        ("2023年8月4日（金）　取材・文／野原みつ葉　撮影／川辺一", "野原みつ葉"),
        ("文＝野原 みつ葉　写真＝川辺 一　2023.08.04", "野原 みつ葉"),
        ("発行：2023年8月4日｜執筆者：野原みつ葉｜カテゴリー：農園", "野原みつ葉"),
        ("来源：河岸笔记　作者：林小舟　2023年8月4日 08:30　责任编辑：王川", "林小舟"),
        ("2023-08-04 08:30 本报记者 林小舟", "林小舟"),
        ("【文/林小舟】2023年8月4日", "林小舟"),
        ("2023년 8월 4일 글: 김하늘 사진: 박바다", "김하늘"),
    ],
)
def test_a_cjk_credit_gives_the_bare_name(line, name):
    found = read(body=f"{H1}<p>{line}</p>{STORY}")
    assert (found.authors, found.published) == ([name], "2023-08-04")


@pytest.mark.parametrize(
    "byline",
    [
        "Ada Quill, Tideway",
        "Ada Quill Tideway",
        "Ada Quill / Tideway",
        "Ada Quill of the Tideway",
        "Ada Quill, Quay News",
        "Ada Quill, Harbour Evening Gazette",
        "Ada Quill, Hafener Zeitung",
        "Ada Quill, University of the Estuary",
        "Ada Quill, ten years on boats, locks and weirs",
    ],
)
def test_what_follows_an_author_is_no_author(byline):
    site = meta("og:site_name", "Tideway")
    assert read(site + article(author=byline)).authors == ["Ada Quill"]
    assert read(site, f"{H1}<p>By {byline}</p>{STORY}").authors == ["Ada Quill"]


def test_a_surname_may_be_a_word_for_a_paper_or_the_sites_name():
    assert read(meta("author", "Ada Quill and Ben Post")).authors == ["Ada Quill", "Ben Post"]
    assert read(meta("og:site_name", "Quill") + meta("author", "Ada May Quill")).authors == ["Ada May Quill"]
    assert read(meta("og:site_name", "Ben Reed") + meta("author", "Ada Quill, Ben Reed")).authors[1] == "Ben Reed"


@pytest.mark.parametrize(
    "address",
    [
        "https://secure.gravatar.com/avatar/0f3a9c?s=400&d=mm",
        "https://avatars.forge.example/u/4471?v=4",
        "https://talk.example/user_avatar/talk.example/ada/240/71_2.png",
        "https://social.example/system/accounts/avatars/000/original/9c1.jpg",
        "https://cdn.example/profile_images/4471/a9_400x400.jpg",
    ],
)
def test_an_avatar_is_not_the_image(address):
    assert read(meta("og:image", address), f'{H1}<img src="{address}">{STORY}').image is None


def test_a_portrait_in_the_byline_is_not_the_image():
    body = f'{H1}<a href="/author/ada"><img src="/a.jpg"></a><p class="byline"><img src="/b.jpg"></p><img src="/c.jpg">'
    assert read(body=body).image == "https://www.quaynews.example/c.jpg"


def test_a_story_about_avatars_keeps_its_image():
    address = "https://cdn.example/avatar-sequel-review/still.jpg"
    assert read(meta("og:image", address)).image == address


@pytest.mark.parametrize("place", ["<title>{}</title>", "<title>Mill & weir</title><h1>{}</h1>"])
@pytest.mark.parametrize("entity", ["&amp;#x26;", "&amp;amp;", "&amp;#038;"])
def test_a_title_that_was_escaped_twice_is_decoded(place, entity):
    assert read(body=place.format(f"Mill {entity} weir")).title == "Mill & weir"


@pytest.mark.parametrize("title", ["Why ?a=1&amp;copy=2 breaks", "When to use <code>&amp;nbsp;</code>"])
def test_a_title_about_markup_keeps_it(title):
    assert "&" in read(body=f"<h1>{title}</h1>").title


@pytest.mark.parametrize(
    "body",
    [
        "<h3>{0}</h3>{1}<h2>15 Replies to “{0}”</h2>",
        "<div>{0}</div>{1}<h3>Ein Gedanke zu „{0}“</h3>",
        "<h2>{0}</h2>{1}<h1>Commentaires sur « {0} »</h1>",
    ],
)
def test_a_heading_that_quotes_the_title_is_not_the_headline(body):
    title = "The mill by the old quay turns again after twenty years of standing still in the reeds of the river"
    assert read(f"<title>{title}</title>", body.format(title, STORY)).title == title


@pytest.mark.parametrize(
    "text",
    ["5. Nov. 21", "05-Nov-21", "Nov 5 '21", "2021. november 5.", "2021/Nov/05", "Nov-05-2021", "5. marraskuuta 2021"],
)
def test_rarer_ways_to_write_a_day(text):
    assert parse_date(text) == "2021-11-05"


@pytest.mark.parametrize("text", ["5. November 21:30", "5. November 20 Uhr", "5. Nov. 20.15", "5 November 20 boats"])
def test_an_hour_or_a_count_is_no_year(text):
    assert parse_date(text) is None


@pytest.mark.parametrize(
    ("stamp", "url", "shown", "published"),
    [
        ("2021-05-02T23:11:59+00:00", "https://a.example/2021/05/03/mill/", "", "2021-05-03"),
        ("2021-05-04T02:11:59+00:00", "https://a.example/2021/05/03/mill/", "", "2021-05-03"),
        ("2021-05-04T18:11:59+00:00", "https://a.example/2021/05/03/mill/", "", "2021-05-04T18:11:59+00:00"),
        ("2021-05-02T22:00:00+00:00", URL, "3. Mai 2021", "2021-05-03"),
        ("2021-05-02T22:00:00+00:00", URL, "2. Mai 2021", "2021-05-02T22:00:00+00:00"),
    ],
)
def test_the_publishers_day_outranks_another_day_in_utc(stamp, url, shown, published):
    assert read(meta("article:published_time", stamp), f"{H1}<p>{shown}</p>{STORY}", url=url).published == published


def test_an_older_byline_outranks_a_tag_named_only_date():
    assert read(meta("date", "2021-05-04"), f"{H1}{STORY}<p>3 May 2021</p>{STORY}").published == "2021-05-03"


FILLER = "<p><b>Mill</b> and <i>weir</i>.</p>" * 60


def latex(*names: str) -> str:
    where = '<span class="ltx_author_notes">Department of Mills, Quay University, Lock Road, Old Harbour</span>'
    people = "".join(f'<span><span class="ltx_personname">{name}</span>{where}</span>' for name in names)
    return f'<div class="ltx_authors">{people}</div>'


@pytest.mark.parametrize(
    "byline",
    [
        latex("Ada Quill", "Bo Reed"),
        latex("Ada Quill<sup>1,*</sup> and Bo Reed<sup>2</sup><br>Tide Research<br>ada@tide.example"),
        latex("Ada Quill<math><mi>a</mi></math> Bo Reed<br>Quay University, Old Harbour"),
        latex("Ada Quill<br>Tide Research<br>&amp;Bo Reed<br>Tide Research"),
        latex('Ada Quill<span class="ltx_note">Equal Work</span>\u2003Bo Reed'),
        '<div class="author-group"><a><span class="given-name">Ada</span> <span class="surname">Quill</span>'
        '<sup>a</sup></a><a><span class="given-name">Bo</span> <span class="surname">Reed</span></a></div>',
        '<p class="authors">Ada Quill, Bo Reed, Department of Mills, 12 Lock Road</p>',
    ],
)
def test_a_paper_has_all_its_authors_and_none_of_their_affiliations(byline):
    assert read(body=H1 + byline + STORY).authors == ["Ada Quill", "Bo Reed"]


@pytest.mark.parametrize("line", ["Authors and Affiliations", "Author Contributions", "Quay University", "Lock Road"])
def test_a_heading_an_institution_or_an_address_is_no_author(line):
    assert read(body=f'{H1}<div class="author">{line}</div>{STORY}').authors == []


def item(kind: str, inner: str) -> str:
    return f'<div itemscope itemtype="https://schema.org/{kind}">{inner}</div>'


@pytest.mark.parametrize(
    "body",
    [
        item("VideoObject", '<span itemprop="author"><link itemprop="name" content="amsel"></span>'),
        script('{"@type": "VideoObject", "author": "amsel"}'),
        item(
            "Question",
            f'{H1}<a href="/users/2">Bo Reed</a>{item("Comment", "<b itemprop=author>ralle</b>")}'
            '<div itemprop="author"><a>amsel</a><span itemprop="name">amsel</span> 2,441</div>',
        ),
        f'<span itemprop="author">quayworks</span>{H1}<p><a class="author">amsel</a> opened this issue</p>',
    ],
)
def test_the_author_of_a_video_or_a_thread_is_who_posted_it(body):
    assert read(body=body).authors == ["amsel"]


@pytest.mark.parametrize(
    "below",
    [
        f"{FILLER}<h3>Author</h3><p>Ada Quill</p>",
        f'{FILLER}<p>Written by <a href="https://ada.example/">Ada Quill</a></p>',
        f'{FILLER}<div class="author-bio">Ada Quill is a miller{", and a keeper of locks" * 10}.</div>',
        '<p><img class="avatar" src="/a.png"> Ada Quill</p>',
        '<div><h3><a href="./topic?p=7#p7">The mill</a></h3><a class="username">Ada Quill</a></div>',
        '<p>edited <a href="/users/9">breed</a></p><div itemprop="author"><a href="/users/7">Ada Quill</a></div>',
    ],
)
def test_an_author_who_is_named_outside_a_byline(below):
    assert read(body=H1 + STORY + below).authors == ["Ada Quill"]


def test_the_author_of_an_answer_did_not_write_the_question():
    answer = '<div itemprop="acceptedAnswer"><b itemprop="author">breed</b></div>'
    assert read(body=f'{H1}<a class="username">aquill</a>{STORY}{answer}').authors == ["aquill"]


def test_a_bare_list_of_names_adds_co_authors():
    found = read(meta("author", "Ada Quill"), f"{H1}<p>Ada Quill, Ben Reed &amp; Cy Weir</p>{STORY}")
    assert found.authors == ["Ada Quill", "Ben Reed", "Cy Weir"]
