import asyncio

import pytest
from pydantic import ValidationError

from pagetext_common.errors import PageError
from pagetext_retriever.model.validators import Validators
from pagetext_retriever.scheduling.gates import Ticket
from pagetext_retriever.settings import PLAIN_USER_AGENT, RetrieverSettings
from pagetext_retriever.site_rules import SiteRules
from pagetext_retriever.sources.visit import Fetcher
from pagetext_retriever.sources.web import Web
from tests.support.origin import Page

pytestmark = pytest.mark.filterwarnings("ignore:unclosed <socket:ResourceWarning")  # pycurl duplicates ours.
WALL = '<script id="anubis_challenge" type="application/json">null</script>'


def fetch(url, **settings):
    async def run():
        fetcher = Fetcher(RetrieverSettings(fetch_allow_networks="127.0.0.1", **settings))
        try:
            with fetcher.visit(Ticket()) as visit:
                await Web(visit, SiteRules(), Validators()).get(url)
        finally:
            await fetcher.transfers.close()

    asyncio.run(run())


@pytest.mark.parametrize(
    ("typed", "sent", "is_in_plain"),
    [
        (" mailto:ops@example.org\n", "ops@example.org", True),
        ("https://example.org/a)(é\\", "https://example.org/a%29%28%C3%A9%5C", True),
        ("https://example.org/Mozilla", "https://example.org/Mozilla", False),
    ],
)
def test_the_contact_is_sent_and_a_wall_still_opens(origin, typed, sent, is_in_plain):
    url = origin.add("/a", lambda seen: Page(WALL if "Mozilla" in seen.headers["User-Agent"] else "<p>In."))
    fetch(url, contact=typed)
    usual, plain = (seen.headers["User-Agent"] for seen in origin.seen)
    assert usual.endswith(f"apps; {sent})")
    assert plain == PLAIN_USER_AGENT + f" ({sent})" * is_in_plain


@pytest.mark.parametrize("typed", ["me", "a@b.org\r\nX: 1", "a@b.org,c@d.org", "https://me:pw@b.org/", "a\0@b.org"])
def test_a_contact_is_one_address(typed):
    with pytest.raises(ValidationError, match="one e-mail address"):
        RetrieverSettings(contact=typed)


@pytest.mark.parametrize(
    ("status", "settings", "is_named"),
    [(429, {}, True), (503, {}, False), (429, {"contact": "a@b.org"}, False), (429, {"user_agent": "mine"}, False)],
)
def test_a_429_names_the_setting_where_it_would_help(origin, status, settings, is_named):
    with pytest.raises(PageError) as caught:
        fetch(origin.add("/a", Page(status=status)), **settings)
    assert ("PAGETEXT_CONTACT" in caught.value.failure.message) == is_named
