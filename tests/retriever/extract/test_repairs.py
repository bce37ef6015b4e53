"""What a reader sees of formulas, listings and a paper's figures, however a site wrote them."""

import pytest
from lxml.html import tostring

from pagetext_retriever.extract.html.parse import parse
from pagetext_retriever.extract.html.repair import repair


def repaired(markup):
    repair(root := parse(f"<body><article><p>Before.</p>{markup}<p>After.</p></article>"))
    return root.find("body/article")


def words(element):
    return " ".join(element.text_content().split())


def text_of(markup):
    return words(repaired(markup)).removeprefix("Before.").removesuffix("After.").strip()


def katex(flat, drawn):
    return (
        f'<span class="katex"><span class="katex-mathml">{flat}</span>'
        f'<span class="katex-html" aria-hidden="true">{drawn}</span></span>'
    )


@pytest.mark.parametrize(
    ("markup", "shown"),
    [
        (katex(r"a b \frac{a}{b}", "<span>b</span><span>a</span>\u200b"), r"\(\frac{a}{b}\)"),
        (katex("x2x^2", "x2"), r"\(x^2\)"),
        (katex("\n x\n\n ≠\n\n y\n \n x \\ne y\n", "x/=y"), r"\(x \ne y\)"),
        (f'<span class="katex-display">{katex("n n", "n")}</span>', r"\[n\]"),
        (katex("x2", "x2"), "x2"),
        (r'<span data-tex="\pi">\pi</span>', r"\(\pi\)"),
        ('<section data-formula="e=mc^2"><svg></svg></section>', r"\[e=mc^2\]"),
        (r'<span class="math inline">\alpha_1</span>', r"\(\alpha_1\)"),
        (r'<div class="math">\begin{align}a\\[2pt]b\end{align}</div>', r"\[\begin{align}a\\[2pt]b\end{align}\]"),
        (r'<span class="math">\(\alpha\)</span>', r"\(\alpha\)"),
        ('<span class="math">Sums for year two</span>', "Sums for year two"),
        ('<span data-math="true">Sums</span>', "Sums"),
        ('<span class="mjx-chtml">k</span><script type="math/mml"><math><mi>q</mi></math></script>', "q"),
    ],
)
def test_a_formula_is_shown_once_and_delimited(markup, shown):
    assert text_of(markup) == shown


LINES = ("if (open) {", "&nbsp;&nbsp;fill();", "}")


def lines(form):
    return "".join(map(form.format, LINES))


@pytest.mark.parametrize(
    "markup",
    [
        f"<pre>{lines('<code><span>{}</span></code>')}</pre>",
        f'<div class="code-block">{lines("<p>{}</p>")}</div>',
        f'<div class="hljs">{lines("<div><span>{}</span></div>")}</div>',
        f'<div class="dp-highlighter"><div><a href="#">copy</a></div><ol>{lines("<li>{}</li>")}</ol></div>',
        lines('<p style="font-family: Consolas">{}</p>'),
        lines('<p><span style="font-family: Courier New, monospace">{}</span></p>'),
        lines("<p><code>{}</code></p>"),
        f'<pre><code>{lines("{}<br>")}</code><ul class="pre-numbering"><li>1<li>2<li>3</ul></pre>',
        f'<x-code><b slot="copy">Copy</b><div slot="wrap-label">Wrap lines</div><pre>{lines("{}<br>")}</pre></x-code>',
    ],
)
def test_lines_of_code_are_one_listing(markup):
    [listing] = repaired(markup).iter("pre")
    assert listing.text_content().replace("\xa0", " ").strip() == "if (open) {\n  fill();\n}"
    assert text_of(markup) == "if (open) { fill(); }"


@pytest.mark.parametrize(
    "markup",
    [
        '<div class="highlight"><p>The lock is shut.</p><p>It opens in May (we hope).</p></div>',
        '<p style="font-family: Courier">Dear Ann,</p><p style="font-family: Courier">The lock is shut.</p>',
        "<ul><li><code>open()</code></li><li><code>shut()</code></li></ul>",
        "<p>Call <code>open()</code></p><p>Then <code>shut()</code></p>",
    ],
)
def test_prose_and_lists_of_names_are_no_listing(markup):
    assert repaired(markup).find(".//pre") is None


def test_a_slotted_file_name_is_the_listings_caption():
    article = repaired('<x-code><span slot="name">lock.py</span><span slot="copy">Copy</span><pre>x</pre></x-code>')
    assert [words(part) for part in article.find("figure")] == ["lock.py", "x"]


LARGE, LEGEND = '<img src="/large.png">', "<p>Levels at the weir.</p>"
FIGURE = f'<div class="fig">{LARGE}<b>Fig. 1.</b>{LEGEND}</div>'


@pytest.mark.parametrize(
    "markup",
    [
        FIGURE,
        f"{FIGURE}<aside><h3></h3>{FIGURE}</aside>",
        f'<figure><figcaption>Fig. 1.</figcaption><div>{LARGE}<a href="/f">Full size image</a></div>{LEGEND}</figure>',
        f'<div class="figure"><figure><img src="/s.png"><button>Zoom</button><x-box class="popover">{LARGE}</x-box>'
        f"<div><figcaption>Fig. 1.</figcaption>{LEGEND}</div></figure></div>",
        f'<div class="figure"><h5>Fig. 1.</h5>{LEGEND}<a href="/large.png"><img src="/f1_thumb.gif"><p>Click</p></a>'
        '<a href="/f1.ppt">Download as PowerPoint</a></div>',
        f'<div class="fig"><b>Fig. 1.</b><div hidden>{LARGE}{LEGEND}</div></div>',
        f'<div class="fig">{LARGE}<b>Fig. 1.</b>{LEGEND}<div hidden>{LARGE}<b>Fig. 1.</b>{LEGEND}</div></div>',
    ],
)
def test_a_numbered_figure_has_its_picture_once_and_its_whole_caption(markup):
    [figure] = (article := repaired(markup)).iter("figure")
    assert [image.get("src") for image in article.iter("img")] == ["/large.png"]
    assert [words(caption) for caption in figure.iter("figcaption")] == ["Fig. 1. Levels at the weir."]
    assert text_of(markup) == "Fig. 1. Levels at the weir."


TABLE = "<table><tr><td>May</td><td>3</td></tr></table>"


@pytest.mark.parametrize(
    "markup",
    [
        f'<div class="table-wrap"><span>Table 2</span>{LEGEND}<div style="display:none">{TABLE}</div></div>',
        f'<div class="table-caption"><h5>Table 2</h5>{LEGEND}<a href="#">Toggle display</a></div>'
        f"<div hidden>{TABLE}</div>",
        f'<div class="table-wrap"><span>Table 2</span>{LEGEND}{TABLE}<div class="modal">{TABLE}</div></div>',
    ],
)
def test_a_numbered_table_is_shown_once_under_its_caption(markup):
    [figure] = repaired(markup).iter("figure")
    assert (figure[0].tag, words(figure[0])) == ("figcaption", "Table 2 Levels at the weir.")
    assert len(figure.findall(".//table")) == 1


def test_a_section_with_several_figures_is_no_figure_itself():
    markup = f'<div class="figures">{FIGURE}{FIGURE.replace("1.", "2.")}</div>'
    assert [words(each)[:6] for each in repaired(markup).iter("figcaption")] == ["Fig. 1", "Fig. 2"]


@pytest.mark.parametrize(
    "markup",
    [
        f'<div class="configuration"><p>Fig. 1. Levels</p>{LARGE}{LEGEND}</div>',
        f'<div class="figures"><p>Figure 1 shows the weir.</p>{LARGE}{LEGEND}</div>',
    ],
)
def test_text_that_mentions_a_figure_is_no_caption(markup):
    assert repaired(markup).find(".//figcaption") is None


def test_a_collapsed_table_that_differs_from_the_shown_one_stays():
    markup = f'<div class="table-wrap"><b>Table 2</b>{TABLE}<div hidden>{TABLE.replace("May", "June")}</div></div>'
    assert [words(table) for table in repaired(markup).iter("table")] == ["May3", "June3"]


SCHOLAR = '<a href="https://index.example/lookup?title=Weirs">Google Scholar</a>'


@pytest.mark.parametrize(
    "links",
    [
        SCHOLAR,
        f'[<a href="/10.1000/1">DOI</a>] [<a href="/123456">PubMed</a>] [{SCHOLAR}]',
        f'<span><a href="/10.1000/1">Article</a> | <a href="/c">CAS</a> | {SCHOLAR}</span>',
        f'<ul><li><a href="#">View Article</a></li><li>{SCHOLAR}</li></ul>',
        '<a href="/f"><span>View full size</span></a> <a href="/p">Download PowerPoint</a>',
        '<span>[<a href="?action=edit">edit</a>]</span>',
        '<div class="author-popup"><b>Ann Reed</b><p>School of Rivers, University of the Fens</p></div>',
    ],
)
def test_links_that_only_offer_a_service_go(links):
    assert text_of(f"<div>Reed, A. Weirs. 1990. {links}</div>") == "Reed, A. Weirs. 1990."


@pytest.mark.parametrize(
    "markup",
    [
        f"<p>We searched {SCHOLAR}.</p>",
        f'<p>We searched <a href="/w">the web</a>, {SCHOLAR}.</p>',
        f"<p>{SCHOLAR} lists forty.</p>",
        '<ul><li><a href="https://index.example/">PubMed</a></li></ul>',
        '<ul><li><a href="https://index.example/citations?user=ann">Google Scholar</a></li></ul>',
        '<ul><li><a href="/commands/edit">edit</a></li></ul>',
        '<p><a class="author-popup" href="/ann"><b>Ann Reed</b></a></p>',
    ],
)
def test_the_same_words_stay_where_the_author_wrote_them(markup):
    assert markup in tostring(repaired(markup), encoding="unicode")
