from contextlib import AsyncExitStack, closing

import pytest

from pagetext_common.errors import Code
from pagetext_retriever.reading.assignment import Assignment
from pagetext_retriever.reading.reader import Reader
from pagetext_retriever.scheduling.gates import Ticket
from pagetext_retriever.settings import RetrieverSettings
from pagetext_retriever.site_rules import SiteRules
from pagetext_retriever.store.rows import decode_snapshot, encode_snapshot
from pagetext_retriever.tags.tagger import Tagger
from pagetext_retriever.tags.vocabulary import Vocabulary
from pagetext_retriever.version import Versions
from tests.support.platforms import as_json

# pycurl copies each socket that it is given, and leaves the original to the garbage collector.
pytestmark = [pytest.mark.anyio, pytest.mark.filterwarnings("ignore:unclosed <socket:ResourceWarning")]
LINK, OEMBED = "https://x.com/tide/status/1", "https://publish.x.com/oembed"
POST = as_json({"html": "<blockquote><p>High water at six</p></blockquote>"})


@pytest.fixture
def reader_with(platforms, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", platforms.env["SSL_CERT_FILE"])

    def reader(**more):
        settings, rules = RetrieverSettings(**platforms.settings | more), SiteRules()
        tagger = Tagger(Vocabulary(settings.vocabulary))
        return closing(Reader(settings, rules, Versions(rules, settings.for_readers), tagger))

    return reader


async def visit(reader, link=LINK):
    async with AsyncExitStack() as stack:
        return await reader.from_site(Assignment(link, Ticket()), stack)


async def test_a_stored_snapshot_gives_the_post_again_with_no_request(platforms, reader_with):
    platforms.add(OEMBED, POST)
    with reader_with() as reader:
        copy = await visit(reader)
        snapshot = decode_snapshot("key", encode_snapshot("key", copy.snapshot))
        again = await reader.from_snapshot(Assignment(LINK, Ticket()), snapshot, copy.record)
    assert again.record.revision == copy.record.revision != ""
    assert (copy.record.hosts, len(platforms.seen)) == (["publish.x.com", "x.com"], 1)


@pytest.mark.parametrize(
    ("denied", "code", "asked"),
    [("github.com", Code.FORBIDDEN_ADDRESS, 0), ("githubusercontent.com", Code.NOT_FOUND, 1)],
)
async def test_a_denied_host_is_not_read_by_either_address(platforms, reader_with, denied, code, asked):
    link = "https://github.com/a/b/blob/main/a.py"
    with reader_with(deny_hosts=denied) as reader:
        assert (await visit(reader, link)).failure.code is code
    assert platforms.seen == [link] * asked


async def test_the_other_address_meets_the_guard(platforms, reader_with, origin):
    with reader_with(x_oembed_url=origin.add("/oembed", POST)) as reader:
        await visit(reader)
    assert (origin.connections, platforms.seen) == (0, [LINK])
