import pytest

from pagetext_common import entry
from pagetext_common.article import Article, Metadata
from pagetext_retriever.policy.keeping import objection


def copy(url="https://a.example/lock", title="Lock", word_count=1000, **fields):
    return entry.unpack(
        entry.pack(url, Article(Metadata(url=url, title=title, word_count=word_count, **fields), "", "x", ""), [])
    )


@pytest.mark.parametrize(
    ("old", "new", "set_aside"),
    [
        (copy(), copy(word_count=500), False),
        (copy(), copy(word_count=499), True),
        (copy(), copy(paywalled=True), True),
        (copy(paywalled=True), copy(paywalled=True), False),
        (copy(), copy(incomplete=True), True),
        (copy(incomplete=True), copy(incomplete=True, page_count=2), False),
        (copy(incomplete=True, page_count=3), copy(incomplete=True, page_count=2), True),
        (copy(), copy("https://a.example/", "Home"), True),
    ],
)
def test_what_is_set_aside(old, new, set_aside):
    assert (objection(old, new, None) is not None) == set_aside


@pytest.mark.parametrize(("fields", "believed"), [({}, True), ({"title": "Sold"}, False), ({"paywalled": True}, False)])
def test_a_second_visit_confirms_only_a_whole_text_under_the_old_title(fields, believed):
    new = copy(word_count=5, **fields)
    assert (objection(copy(), new, new.text_checksum) is None) == believed
    assert objection(copy(), new, new.text_checksum + 1)
