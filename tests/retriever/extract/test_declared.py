"""Recipes, episodes and videos, in the markup of several platforms."""

import json

import pytest
from lxml.html import fromstring

from pagetext_retriever.extract.html.declared import Declared, PageKind
from pagetext_retriever.extract.html.index import Index
from pagetext_retriever.extract.html.metadata import Head, LinkedData
from pagetext_retriever.extract.html.parse import parse
from tests.support.drafts import bare, draft, furnished

TITLE = "Linsensuppe vom Hausboot"
STORY = (
    "<p>Im Winter kochen wir an Bord fast jede Woche diese Suppe, weil sie nur einen einzigen Topf braucht.</p>"
    "<p>Meine Tante hat sie mir beigebracht, als der Kanal zugefroren war und niemand zum Laden fahren konnte.</p>"
    "<p>Am zweiten Tag schmeckt sie noch besser, und deshalb lohnt es sich immer, die doppelte Menge zu machen.</p>"
)
INGREDIENTS = ["250 g Tellerlinsen", "2 Möhren", "1 Stange Lauch", "3 EL Essig", "Salz"]
STEPS = ["Das Gemüse würfeln.", "Alles mit Wasser aufkochen.", "Eine Stunde ziehen lassen.", "Sauer abschmecken."]
CONTROLS = '<div><a href="#r">Jetzt bewerten</a></div><form><label><input type="checkbox">Kochmodus</label></form>'
SOUND = "https://cdn.example/folge-7.mp3"


def each(template, texts):
    return "".join(template.format(text) for text in texts)


def linked(kind, **properties):
    return f'<script type="application/ld+json">{json.dumps({"@type": kind, **properties})}</script>'


def shown(html):
    return " ".join(" ".join(fromstring(f"<div>{html}</div>").itertext()).split())


def declared(source):
    root = parse(source)
    return Declared.of(index := Index(root), source, Head(index), LinkedData.of(index))


RECIPE = linked(
    "Recipe",
    recipeIngredient=INGREDIENTS,
    recipeInstructions=[{"@type": "HowToSection", "itemListElement": [{"text": step} for step in STEPS]}],
)
LIST = f"<h3>Zutaten</h3><ul>{each('<li><label><input type=checkbox>{}</label>', INGREDIENTS)}</ul>"
METHOD = f"<h3>Zubereitung</h3><ol>{each('<li>{}', STEPS)}</ol>"
ROWS = each("<tr><td>{0[0]}<td><a href=/z>{0[2]}</a>", (line.rpartition(" ") for line in INGREDIENTS))


@pytest.mark.parametrize(
    ("head", "card"),
    [
        pytest.param(RECIPE, f'<aside class="sidebar">{CONTROLS}{LIST}{METHOD}</aside>', id="in a sidebar"),
        pytest.param(RECIPE, f"{CONTROLS}<h3>Zutaten</h3><form><table>{ROWS}</table></form>{METHOD}", id="a table"),
        pytest.param(RECIPE, f"<div class=m>{LIST}</div>{CONTROLS}{METHOD}<div class=d>{LIST}</div>", id="twice"),
        pytest.param(
            "",
            f'<div class="widget" itemscope itemtype="http://schema.org/Recipe">{CONTROLS}<h3>Zutaten</h3>'
            + each('<div itemprop="recipeIngredient"><a href="/z">{}</a></div>', INGREDIENTS)
            + f'<h3>Zubereitung</h3><div itemprop="recipeInstructions">{each("<div>{}</div>", STEPS)}</div></div>',
            id="microdata",
        ),
        pytest.param("", f'<div class="widget">{CONTROLS}{LIST}{METHOD}</div>', id="undeclared"),
    ],
)
def test_a_recipe_is_given_once_with_its_story_and_without_its_controls(head, card):
    text = shown(draft(furnished(TITLE, f"<h1>{TITLE}</h1><div>{STORY}</div>{card}", head)).html)
    for line in (*INGREDIENTS, *STEPS, "Zutaten", "Zubereitung", "Meine Tante"):
        assert text.count(line) == 1, line
    assert not [word for word in ("bewerten", "Kochmodus", "Herons") if word in text]


def test_a_recipe_is_found_in_a_language_without_spaces():
    foods, steps = ["大根 半分", "豚肉 200g", "醤油 大さじ2"], ["大根を切る。", "豚肉を炒める。", "弱火で煮る。"]
    story = (
        "<p>冬になると祖母がよく作ってくれた煮物です。鍋ひとつでできるので、忙しい日の夕食にもぴったりです。</p>" * 3
    )
    listed = each("<div><a href=/s>{}</a></div>", foods)
    card = f"<aside><h3>材料</h3>{listed}<h3>作り方</h3>{each('<p>{}', steps)}</aside>"
    head = linked("Recipe", recipeIngredient=foods, recipeInstructions=steps)
    text = shown(draft(furnished("煮物", f"<h1>煮物</h1><div>{story}</div>{card}", head)).html)
    assert text.endswith(" ".join(["材料", *foods, "作り方", *steps]))


@pytest.mark.parametrize("body", [f"<h1>{TITLE}</h1>{STORY}", '<div id="root"></div><script src="/a.js"></script>'])
def test_a_recipe_that_is_not_shown_is_written_from_its_declaration(body):
    head = linked(
        "Recipe", recipeIngredient=[*INGREDIENTS, "< 1 l Wasser"], recipeInstructions=each("<p>{}</p>", STEPS)
    )
    lists = f"<ul>{each('<li>{}</li>', INGREDIENTS)}<li>&lt; 1 l Wasser</li></ul><ol>{each('<li>{}</li>', STEPS)}</ol>"
    assert draft(bare(TITLE, body, head)).html.endswith(lists)


NOTES = (
    "<p>Cette semaine, nous descendons le canal avec une éclusière qui raconte trente ans de crues et de gel.</p>"
    '<h3>Chapitres</h3><p><a href="#t=60">01:00</a> La crue</p><p><a href="#t=600">10:00</a> Le gel</p></div><div>'
    '<h3>Liens</h3><ul><li><a href="https://a.example/">Carte des écluses</a><li><a href="/livre">Notre livre</a></ul>'
    '<h3>À écouter</h3><ul><li><a href="/6">Épisode six</a><li><a href="/5">Épisode cinq</a></ul>'
)


@pytest.mark.parametrize(
    ("head", "player"),
    [
        pytest.param(linked("PodcastEpisode", associatedMedia={"contentUrl": SOUND}), "", id="JSON-LD"),
        pytest.param(f'<meta property="og:audio" content="{SOUND}">', "", id="Open Graph"),
        pytest.param("", f'<audio style="display:none"><source src="{SOUND}"></audio>', id="a hidden player"),
        pytest.param("", f'<div class="lecteur"><audio src="{SOUND}"></audio></div>', id="a player"),
        pytest.param("", f'<div class="lecteur" data-file="{SOUND}"></div>', id="a script's player"),
    ],
)
def test_an_episode_has_its_recording_and_all_its_notes(head, player):
    html = draft(furnished("L'éclusière", f"{player}<h1>L'éclusière</h1><div>{NOTES}</div>", head)).html
    assert html.count(SOUND) == 1
    assert shown(html).endswith("Chapitres 01:00 La crue 10:00 Le gel Liens Carte des écluses Notre livre")


def test_a_recording_in_a_sidebar_is_not_the_articles():
    assert SOUND not in draft(furnished(TITLE, f'<div>{STORY}</div><aside><audio src="{SOUND}"></audio></aside>')).html


ABOUT = "Doce minutos en la esclusa, desde que se abre la compuerta hasta que sale la última barcaza."
FRAME, FILM = "https://www.youtube.com/embed/abcdefghijk", "https://cdn.example/esclusa.mp4"


@pytest.mark.parametrize(
    ("head", "body", "player"),
    [
        (linked("VideoObject", description=ABOUT, embedUrl=FRAME), "", f'<iframe src="{FRAME}">'),
        (linked(["VideoObject"], description=ABOUT, contentUrl=FILM), "", f'<video src="{FILM}">'),
        (
            linked("VideoObject", description=ABOUT, embedUrl="//tube.example/e/1"),
            "",
            'href="https://tube.example/e/1"',
        ),
        (
            "",
            f'<div itemscope itemtype="https://schema.org/VideoObject"><link itemprop="embedUrl" href="{FRAME}">'
            f'<meta itemprop="description" content="{ABOUT}"></div>',
            f'<iframe src="{FRAME}">',
        ),
    ],
)
def test_a_video_has_its_player_and_its_description(head, body, player):
    html = draft(furnished("La esclusa", body, head)).html
    assert player in html
    assert ABOUT in html
    assert "Herons" not in html


@pytest.mark.parametrize(
    ("markup", "kind"),
    [
        (linked("NewsArticle") + linked("VideoObject"), PageKind.ARTICLE),
        (linked("BlogPosting") + RECIPE, PageKind.RECIPE),
        (linked("https://schema.org/LiveBlogPosting"), PageKind.LIVE_BLOG),
        ('<div itemtype="https://schema.org/FAQPage"><p itemtype="https://schema.org/Question"></div>', PageKind.FAQ),
        ('<div itemtype="http://schema.org/DiscussionForumPosting"></div>', PageKind.THREAD),
        (linked("Recipe", recipeIngredient={"a": [1]}, recipeInstructions=[[None], {"text": {}}]), PageKind.RECIPE),
        (linked(7), PageKind.UNKNOWN),
    ],
)
def test_a_page_has_one_kind(markup, kind):
    assert declared(bare(TITLE, markup)).kind is kind


def test_a_declared_comment_is_dropped_but_not_the_line_that_it_quotes():
    quoted, comment = shown(STORY.partition("</p>")[0]), "Wir haben sie gestern nachgekocht, und sie war wirklich gut."
    head = linked("BlogPosting", comment=[{"text": f"{quoted}\n{comment}"}])
    html = draft(furnished(TITLE, f"<h1>{TITLE}</h1><div>{STORY}<p>{quoted}</p><p>{comment}</p></div>", head)).html
    assert html == STORY


def test_a_threads_declared_replies_are_not_comments():
    thread = declared(bare(TITLE, linked("QAPage") + linked("Article", comment={"text": "Mit Essig."})))
    assert (thread.posts, thread.comments) == (("Mit Essig.",), ())


def test_a_video_has_its_description_though_the_page_shows_other_text():
    html = draft(furnished("La esclusa", STORY, linked("VideoObject", description=ABOUT, embedUrl=FRAME))).html
    assert html == f'<p><iframe src="{FRAME}"></iframe></p><p>{ABOUT}</p>{STORY}'


def test_declared_questions_are_kept_together():
    pairs = [
        ("Hält sie sich?", "Im Kühlschrank hält sie sich drei Tage, und eingefroren ein halbes Jahr."),
        ("Vegan?", "Ja"),
    ]
    head = linked("FAQPage", mainEntity=[{"name": asked, "acceptedAnswer": {"text": said}} for asked, said in pairs])
    faq = "<h3>{}</h3><p>{}</p></div><form><div><a href=#2>{}</a></div><div>{}</div></form>".format(
        *pairs[0], *pairs[1]
    )
    assert shown(draft(furnished(TITLE, f"<h1>{TITLE}</h1><div>{STORY}{faq}", head)).html).endswith("Jahr. Vegan? Ja")
