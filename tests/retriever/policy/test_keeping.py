import random

import pytest

from pagetext_common import entry
from pagetext_common.article import Article, Metadata
from pagetext_common.urls import digest
from pagetext_retriever.model.records import Claim, Record
from pagetext_retriever.policy.keeping import best, judge

URL, OTHER, LINK = "https://a.example/lock", "https://a.example/other", "https://a.example/latest"


def prose(seed):
    return random.Random(seed).randbytes(600).hex(" ", 3)


def copy(url=URL, title="The lock reopens", word_count=1000, text=0, way=(), is_temporary=False, **fields):
    text = text if isinstance(text, str) else prose(text)
    article = Article(Metadata(url=url, title=title, word_count=word_count, **fields), text, text, "")
    addresses = list(map(digest, [*way, url]))
    return Record(payload=entry.pack(url, article, []), addresses=addresses, is_temporary=is_temporary)


def casino(url=URL, text=1, **fields):
    return copy(url, "The best slots", text=text, **fields)


def latest(page, url, way=(LINK,), is_temporary=True):
    return page(url, way=way, is_temporary=is_temporary)


def verdicts(old, visits, **claim):
    """Whether each visit became the current copy."""
    taken = []
    for new in visits:
        verdict = judge(old, new, Claim(URL, **claim), 1)
        old = verdict.old if verdict.objection else verdict.new
        taken.append(not verdict.objection)
    return taken


NAMED = {"site_name": "Gazette"}
CASES = {
    "half of the words": (copy(), copy(word_count=500), False),
    "under half": (copy(), copy(word_count=499), True),
    "a new paywall": (copy(), copy(paywalled=True), True),
    "the same paywall": (copy(paywalled=True), copy(paywalled=True), False),
    "newly incomplete": (copy(), copy(incomplete=True), True),
    "more pages": (copy(incomplete=True), copy(incomplete=True, page_count=2), False),
    "fewer pages": (copy(incomplete=True, page_count=3), copy(incomplete=True, page_count=2), True),
    "a front page": (copy(), copy("https://a.example/", "Home"), True),
    "a takeover, with no names": (copy(), casino(), True),
    "a takeover, under another name": (copy(**NAMED), casino(site_name="Slots"), True),
    "a takeover, with common words": (copy(title="What this lock means"), copy(title="What this pays", text=1), True),
    "a takeover, with the site's name": (copy(title="Lock - Gazette", **NAMED), copy(title="Gazette", text=1), True),
    "a takeover in Chinese": (
        copy(title="船闸重新开放", text="运河上的船闸今天开放" * 9),
        casino(text="在线赌场" * 30),
        True,
    ),
    "an edit in Chinese": (copy(title="船闸重新开放"), copy(title="旧船闸已修好", text=1), False),
    "a new redirect to another story": (copy(**NAMED), casino(OTHER, way=[URL], is_temporary=True, **NAMED), True),
    "a move": (copy(), copy(OTHER, "Open again", way=[URL]), False),
    "a new headline": (copy(), copy(title="Open again"), False),
    "a rewrite": (copy(), copy(title="Boats are back at the LOCK", text=1), False),
    "a daily page": (copy(**NAMED), casino(site_name="gazette"), False),
    "the latest story": (latest(copy, URL), latest(casino, OTHER), False),
    "the latest story, stored by 0.3": (latest(copy, URL, is_temporary=None), latest(casino, OTHER), False),
    "a link that was permanent": (latest(copy, URL, is_temporary=False), latest(casino, OTHER), True),
    "a link that now leaves the site": (latest(copy, URL), latest(casino, "https://b.example/x"), True),
    "a link whose story now redirects": (latest(copy, URL), latest(casino, OTHER, [LINK, URL]), True),
}


@pytest.mark.parametrize(("old", "new", "set_aside"), CASES.values(), ids=CASES)
def test_what_is_set_aside(old, new, set_aside):
    assert verdicts(old, [new]) == [not set_aside]
    assert verdicts(old, [new], refresh=True, force=True) == [True]


@pytest.mark.parametrize(("fields", "believed"), [({}, True), ({"title": "Sold"}, False), ({"paywalled": True}, False)])
def test_a_second_visit_confirms_only_a_whole_text_under_the_old_title(fields, believed):
    new = copy(word_count=5, **fields)
    assert verdicts(copy(), [new, new]) == [False, believed]
    assert verdicts(copy(), [new, copy(word_count=5, text=prose(0) + "!", **fields)]) == [False, False]


def test_no_number_of_a_clients_refreshes_makes_a_short_copy_current():
    assert not any(verdicts(copy(), [copy(word_count=5, text=n // 2) for n in range(10)], refresh=True))


def test_a_page_moves_on_once_its_own_address_has_given_three_unlike_texts():
    days = [copy(title=title, text=n) for n, title in enumerate(["Monday", "Tuesday", "Friday", "Sunday"], 1)]
    assert verdicts(copy(), [*days, casino(word_count=9)]) == [False, True, True, True, False]
    assert verdicts(copy(), [casino(word_count=9, text=n) for n in range(1, 4)]) == [False, False, True]
    assert not any(verdicts(copy(), [casino(text=f"{prose(1)} {n}") for n in range(5)]))
    assert not any(verdicts(copy(), [casino(OTHER, text=n, way=[URL]) for n in range(1, 6)]))


def test_of_several_retrievers_copies_the_latest_that_is_no_worse_is_served():
    def chosen(*copies):
        return best([copy(fetched_at=str(time), **fields).payload for time, fields in enumerate(copies)])

    assert (chosen({}, {}), chosen({}, {"paywalled": True}), chosen({"paywalled": True}, {})) == (1, 0, 1)
    assert chosen({"word_count": 600}, {"archived_at": "2019"}) == 0
