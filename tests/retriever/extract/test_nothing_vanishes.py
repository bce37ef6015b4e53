"""Embeds, folds, lists, listings and notes as several platforms spell them, amid a German article."""

import pytest

from pagetext_retriever.extract.finish.article import finish
from tests.support.drafts import draft, furnished

PROSE = [
    "Die alte Schleuse am Kanal wird seit dem Frühjahr instand gesetzt, weil ihre Tore das Wasser nicht mehr halten.",
    "Zimmerleute aus der Gegend haben die Balken vermessen und fertigen nun jedes Stück aus heimischer Eiche neu an.",
    "Während der Arbeiten müssen alle Boote einen Umweg über den Fluss nehmen, der gut einen halben Tag länger dauert.",
    "Im Herbst soll die Kammer wieder geflutet werden, und die Gemeinde plant dazu ein Fest auf beiden Ufern.",
]
TERMS = "<p>Das Mitglied willigt ein, dass der Betreiber seine Angaben speichert und diese Regeln ändern darf.</p>" * 6


def article(within="", after=""):
    lines = [f"<p>{line}</p>" for line in PROSE]
    text = "".join([*lines[:2], within, *lines[2:]])
    return finish(draft(furnished("Die Schleuse", f'<h1>Die Schleuse</h1><div class="txt">{text}</div>{after}')))


@pytest.mark.parametrize(
    "markup",
    [
        '<div class="ratio"><div><iframe src="about:blank" data-src="{}"></iframe></div></div>',
        '<p><iframe src="{}" width="100%" height="400"></iframe></p>',
        '<div class="social-box"><amp-facebook data-href="{}"></amp-facebook></div>',
        '<div class="fb-post" data-href="{}"></div>',
        '<beitrag-karte url="{}"></beitrag-karte>',
        '<iframe src="https://relay.example/media.html?type=a&url={}"></iframe>',
        '<blockquote class="wp-embedded-content"><a href="{0}">Plan</a></blockquote><iframe src="{0}/embed/"></iframe>',
        '<div class="consent"><iframe data-src="{0}"></iframe><noscript><iframe src="{0}"></iframe></noscript></div>',
        '<div class="social card"><blockquote><p>Zu!</p><a href="{}">Amt für Wasser, 3. Mai</a></blockquote></div>',
        '<p><a class="embedly-card" href="{}"></a></p>',
        '<object data="{}"></object>',
        '<div class="k"><a href="{}" aria-label="Der Plan"><span></span></a></div>',
        '<div class="teaser"><a href="{}"><img src="/v.png"><div>Der Plan</div><div>karten.example</div></a></div>',
        '<div class="sharing tile"><blockquote class="mastodon-embed"><a href="{}">Tore zu</a></blockquote></div>',
        '<aside class="card"><blockquote class="text-post-media" data-text-post-permalink="{}"></blockquote></aside>',
    ],
)
def test_an_embed_leaves_a_link(markup):
    address = "https://karten.example/v/plan.pdf"
    html = article(markup.format(address)).html
    assert f'<a href="{address}">' in html and html.count("<a ") == 1


@pytest.mark.parametrize(
    "markup",
    [
        '<iframe src="https://x.example/a" width="728" height="90"></iframe>',
        '<iframe src="https://x.example/a" style="width:1px;height:1px"></iframe>',
        '<iframe src="https://x.example/a" style="display:none"></iframe>',
        '<div class="werbung"><div><iframe src="https://x.example/a"></iframe></div></div>',
        '<iframe src="https://x.example/plugins/like.php?href=a"></iframe>',
        '<amp-ad data-url="https://x.example/a"></amp-ad>',
        '<div class="fb-like" data-href="https://x.example/a"></div>',
        '<div><a href="https://x.example/a" title="A"></a><a href="https://x.example/b" title="B"></a></div>',
    ],
)
def test_adverts_trackers_and_buttons_leave_nothing(markup):
    assert article(markup).html == article().html


@pytest.mark.parametrize(
    "item",
    [
        '<div><h3><button aria-expanded="false">{0}</button></h3><div class="collapse">{1}</div></div>',
        '<div><a href="#f{2}">{0}</a><div id="f{2}" style="display: none">{1}</div></div>',
        '<div><div><span>{0}</span><i></i></div><div style="display:none">{1}</div></div>',
        '<div class="card"><div><a href="#c{2}">{0}</a></div><div id="c{2}" class="collapse">{1}</div></div>',
        '<div><button aria-controls="c{2}">{0}</button><div id="c{2}" aria-hidden="true">{1}</div></div>',
        '<dl><dt>{0}</dt><dd class="hidden">{1}</dd></dl>',
        '<div class="q" role="button">{0}</div><p hidden>{1}</p>',
    ],
)
def test_folded_answers_are_kept_with_their_questions(item):
    pairs = [("Kostet es Eintritt?", "Nein, nie."), ("Gibt es Kaffee?", "Nur sonntags."), ("Und Hunde?", "Angeleint.")]
    text = article("<div>" + "".join(item.format(*pair, n) for n, pair in enumerate(pairs)) + "</div>").text
    assert " ".join(map(" ".join, pairs)) in " ".join(text.split())


def test_a_spoiler_is_kept_without_its_button():
    text = article('<button aria-controls="s">Zeigen</button><div id="s" hidden>Es war der Biber.</div>').text
    assert "Es war der Biber." in text and "Zeigen" not in text


@pytest.mark.parametrize(
    "box",
    [
        '<div class="modal fade"><div><h5>Regeln</h5>{}<button>Gut</button></div></div>',
        '<section style="opacity:0"><h5>Regeln</h5>{}<a href="#">Gut</a></section>',
        '<div aria-hidden="true"><h2>Regeln</h2>{}</div>',
        "<dialog>{}</dialog>",
        '<div class="d-none"><h4>Regeln</h4>{}<button>Gut</button></div>',
        '<div aria-hidden="true"><h4>Regeln</h4>{}<div><button>Gut</button></div></div>',
        '<a href="#r">Regeln</a><div id="r" role="dialog" style="visibility:hidden">{}</div>',
    ],
)
@pytest.mark.parametrize("place", ["within", "after"])
def test_a_closed_agreement_stays_out(box, place):
    text = article(**{place: box.format(TERMS)}).text
    assert PROSE[3] in text and "Mitglied" not in text


@pytest.mark.parametrize("box", ["<div hidden>{}</div>", '<section style="opacity:0"><h2>Danach</h2>{}</section>'])
def test_the_rest_of_a_story_that_a_script_reveals_is_kept(box):
    rest = "".join(f"<p>Auch {year} galt: {line}</p>" for year, line in enumerate(PROSE, 2020))
    assert "Auch 2022 galt" in article(box.format(rest)).text


@pytest.mark.parametrize(
    "frame",
    [
        '<div class="card"><div><span>tor.py</span><span role="button">Kopieren</span></div><div>{}</div></div>',
        '<figure class="snippet"><figcaption><span>tor.py</span><a>Kopieren</a></figcaption>{}</figure>',
    ],
)
def test_a_listing_keeps_its_file_name(frame):
    html = article(frame.format("<pre>tor = 1</pre>")).html
    assert "</p><figure><figcaption>tor.py</figcaption><pre><code>tor = 1</code></pre></figure><p>" in html


@pytest.mark.parametrize(
    ("markup", "markdown"),
    [
        (
            "<div role=list><p role=listitem><b>3.</b> Eiche</p><p role=listitem><b>4.</b> Teer</p></div>",
            "3. Eiche\n4. Teer",
        ),
        (
            "<div role=list><div role=listitem>• Eiche<div role=list><div role=listitem>◦ Teer</div></div></div></div>",
            "- Eiche\n  - Teer",
        ),
        (
            "<div role=list><div role=listitem aria-level=1>Eiche</div><p role=listitem aria-level=2>Teer</p></div>",
            "- Eiche\n  - Teer",
        ),
        (
            "<ul><li data-checked=true><label><input type=checkbox checked></label><div><p>Eiche</p></div>"
            "<li data-checked=false><label><input type=checkbox></label><div><p><b>Teer</b></p></div></ul>",
            "- [x] Eiche\n- [ ] **Teer**",
        ),
        (
            "<ul><li><span role=checkbox aria-checked=false></span>Eiche"
            "<li><button role=checkbox aria-checked=true>✓</button>Teer</ul>",
            "- [ ] Eiche\n- [x] Teer",
        ),
        ("<ul><li><i data-done=true></i>Eiche<li><i data-done=false></i>Teer</ul>", "- [x] Eiche\n- [ ] Teer"),
        ("<ul><li role=checkbox aria-checked=true>Eiche<li aria-checked=false>Teer</ul>", "- [x] Eiche\n- [ ] Teer"),
        ("<ul><li><input type=checkbox>Eiche<li><input type=checkbox checked>Teer</ul>", "- [ ] Eiche\n- [x] Teer"),
    ],
)
def test_drawn_lists_and_check_lists_are_lists(markup, markdown):
    assert f"\n\n{markdown}\n\n" in article(f"<p>Für die neuen Tore braucht die Werkstatt noch:</p>{markup}").markdown


@pytest.mark.parametrize("box", ["<footer>{}</footer>", '<aside class="related">{}</aside>'])
def test_notes_are_kept_in_any_box_and_at_any_depth(box):
    notes = "".join(
        f'<div id="n{n}"><p>Akte {n}<a href="#n{n + 1}"><sup>{n + 1}</sup></a></p></div>' for n in (3, 2, 1)
    )
    marked = '<p>Die Kosten trägt zum größten Teil das Land, den Rest der Kreis.<sup><a href="#n1">1</a></sup></p>'
    html = article(marked, box.format(notes)).html
    assert all(f"Akte {n}" in html and f'href="#n{n}"' in html and f'id="n{n}"' in html for n in (1, 2, 3))
