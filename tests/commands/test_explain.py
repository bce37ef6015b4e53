import lxml.html

from tests.support.origin import redirect
from tests.support.pages import PARAGRAPHS, page, paragraphs
from tests.support.server import LOOPBACK, run


def test_it_says_what_each_rule_line_matched_and_writes_an_inert_report(tmp_path):
    (tmp_path / "gazette.example.txt").write_text("body: //artcle\ntitle: //h1\nstrip: //p[\n")
    trap = (
        '<p class="&quot;&gt;&lt;script&gt;">&lt;script&gt;go()&lt;/script&gt; \x9b2J</p><img src="//a.example/i.png">'
    )
    (saved := tmp_path / "saved.html").write_text(page(body=paragraphs() + trap))
    report = tmp_path / "report.html"
    done = run("explain", saved, "--url", "gazette.example/lock", "--report", report, site_rules=tmp_path)

    assert "gazette.example.txt:1: body: //artcle → matched nothing" in done.stdout
    assert "gazette.example.txt:2: title: //h1 → matched 1, first: <h1> A morning at the lock" in done.stdout
    assert "gazette.example.txt:3: the XPath does not compile" in done.stdout
    tree = lxml.html.parse(report)
    assert tree.xpath("//script | //img | //a | //@src") == []
    assert PARAGRAPHS[0] in tree.xpath("string(//tr[@class='kept'])")
    assert "All rights reserved" in tree.xpath("string(//tr[@class='dropped'][last()])")


def test_it_follows_a_url_and_names_a_failure(tmp_path, origin):
    moved = origin.add("/old", redirect(origin.url("/gone")))
    done = run("explain", moved, "--report", tmp_path / "report.html", **LOOPBACK)
    assert (done.returncode, "leads to" in done.stdout, "not_found" in done.stdout) == (1, True, True)


def test_the_xpaths_that_it_prints_work_when_pasted_into_a_rule(tmp_path):
    advert = "The chandlery by the lock sells rope by the metre, and it will splice an eye for you while you wait."
    story = f'<p hidden>Not shown.</p>{paragraphs()}<o:p><p class="it\'s">{advert}</p></o:p>'
    (saved := tmp_path / "saved.html").write_text(page(body=f'<div class="text  wide">{story}</div>'))
    report = tmp_path / "report.html"

    def explain():
        done = run("explain", saved, "--url", "gazette.example/lock", "--report", report, site_rules=tmp_path)
        rows = lxml.html.parse(report).xpath("//tr[@class='kept']")
        return done.stdout, {row[4].text_content().strip(): row[3].text_content() for row in rows}

    printed, kept = explain()
    body = next(line for line in printed.splitlines() if line.startswith("xpath")).removeprefix("xpath")
    (tmp_path / "gazette.example.txt").write_text(f"{body}\nstrip: {kept[advert]}\nstrip: {kept[PARAGRAPHS[1]]}")
    printed, kept = explain()
    assert printed.count("→ matched 1,") == 3
    assert list(kept) == [PARAGRAPHS[0], *PARAGRAPHS[2:]]
