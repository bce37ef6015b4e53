"""Every kind of fault in tests/cases, served by an origin."""

import json
import re
from pathlib import Path

import pytest

from tests.support.drafts import render
from tests.support.origin import Page
from tests.support.server import code

CASES = sorted(path.parent for path in (Path(__file__).parents[1] / "cases").glob("*/case.json"))


def route(folder, status, headers=None, file=None, requires_cookie=""):
    page = Page((folder / file).read_bytes() if file else b"", status, headers or {})
    return lambda seen: page if requires_cookie in seen.headers.get("Cookie", "") else Page(status=403)


@pytest.mark.only_in("serve")
@pytest.mark.parametrize("folder", CASES, ids=lambda folder: folder.name)
def test_the_case_reads_as_expected(server, origin, folder):
    case = json.loads((folder / "case.json").read_bytes())
    origin.prefix = ""
    for path, answer in case["routes"].items():
        origin.add(path, route(folder, **answer))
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
