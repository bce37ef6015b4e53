import base64
import random

import pytest

from pagetext_retriever.extract.finish.article import finish
from tests.support.drafts import draft
from tests.support.pages import PARAGRAPHS, page, paragraphs


@pytest.mark.parametrize(
    "markup",
    ["<ul><li>A boat" * 500, "<select>" + "<option>A town" * 200_000 + "</select>"],
    ids=["nested lists", "options"],
)
def test_an_article_is_read_beside_extreme_markup(markup):
    assert PARAGRAPHS[0] in finish(draft(page(body=paragraphs() + markup))).markdown


def test_large_inlined_pictures_give_way_to_their_alt_text():
    def picture(size, alt):
        data = base64.b64encode(random.Random(size).randbytes(size)).decode()
        return f'<figure><img alt="{alt}" src="data:image/png;base64,{data}"></figure>'

    body = paragraphs(PARAGRAPHS[:2]) + picture(300_000, "Gates <b>shut</b>") + picture(3000, "Small")
    html = finish(draft(page(body=body + paragraphs(PARAGRAPHS[2:])))).html
    assert "Gates &lt;b&gt;shut&lt;/b&gt;" in html
    assert html.count("<img") == 1 and len(html) < 6000
