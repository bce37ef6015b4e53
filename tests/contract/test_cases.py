"""Every kind of fault in tests/cases, served by an origin."""

import io
import json
import re
from pathlib import Path

import pytest

from pagetext_frontend.books.binding import bind
from tests.support.books import AWKWARD, PNG, Book, lost_words, sanitised_article
from tests.support.drafts import render
from tests.support.origin import Page
from tests.support.server import code

CASES = sorted(path.parent for path in (Path(__file__).parents[1] / "cases").glob("*/case.json"))


def route(folder, status, headers=None, file=None, requires_cookie=""):
    page = Page((folder / file).read_bytes() if file else b"", status, headers or {})
    return lambda seen: page if requires_cookie in seen.headers.get("Cookie", "") else Page(status=403)


def publish(origin, folder):
    case = json.loads((folder / "case.json").read_bytes())
    origin.prefix = ""
    origin.routes = {path: route(folder, **answer) for path, answer in case["routes"].items()}
    return case


@pytest.mark.only_in("serve")
@pytest.mark.parametrize("folder", CASES, ids=lambda folder: folder.name)
def test_the_case_reads_as_expected(server, origin, folder):
    case = publish(origin, folder)
    result = server.one(origin.url(case["path"]), formats=["html", "text", "markdown"], refresh=True)

    expect = case["expect"]
    assert result["status"] == expect.pop("status"), result
    assert code(result) == expect.pop("error_code", code(result))
    if "error" in result:
        assert re.search(r"\. (?:Open|Check|Try|Ask|Sign in|Look)\b", result["error"]["message"]), (
            "it gives no next step"
        )
    article = result.get("article")
    if article:
        article["rendered_markdown"] = render(article["markdown"])
    for name, wanted in expect.items():
        form, _, how = name.rpartition("_") if name.endswith(("_has", "_lacks", "_once")) else (name, "", "")
        if name in ("published", "language"):
            assert article[name].startswith(wanted)
        elif name == "word_count":
            assert wanted[0] <= article[name] <= wanted[1]
        elif not how:
            assert article[name] == wanted
        for string in wanted if how else ():
            flowed = form == "text" and "\n" not in string
            body = " ".join(article[form].split()) if flowed else article[form]
            count = body.count(string.replace("{origin}", origin.url("")))
            assert {"has": count > 0, "lacks": count == 0, "once": count == 1}[how], (name, string, body)


@pytest.mark.only_in("serve")
def test_a_book_of_every_case_is_valid_and_loses_no_word(server, origin, tmp_path):
    """It is bound here, since the cases' pictures are on hosts that the tests do not have."""
    articles = []
    for folder in CASES:
        case = publish(origin, folder)
        if case["expect"]["status"] == "ok":
            articles.append(server.one(origin.url(case["path"]), refresh=True)["article"])
    odd = {"title": "<\x00\ud800&", "authors": [" ", "\x1b"], "language": "en_US.UTF-8"}
    articles += [sanitised_article(body, **odd) for body in AWKWARD.values()]
    file = io.BytesIO()
    bind(file, "\x00", articles, [("<a\x00", "b&")], lambda _, address: PNG if len(address) % 2 else None)

    book = Book(file.getvalue())
    assert book.epubcheck(tmp_path) == []
    assert [*filter(None, map(lost_words, articles, book.chapters))] == []
    assert len(book.chapters) == len(articles) + 2
