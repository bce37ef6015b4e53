"""A stored picture is read no faster than its reader takes it."""

from http.client import HTTPResponse, IncompleteRead

import pytest

from tests.contract.test_picture_addresses import illustrated, sources, stored
from tests.support.illustrated import animation, stalled_reader
from tests.support.origin import Page


@pytest.fixture(scope="module")
def gif():
    """Larger than a socket's buffers."""
    return animation(8)


def test_a_large_picture_comes_whole_and_a_stalled_reader_holds_no_copy(server, origin, gif):
    url = illustrated(origin, [origin.add("/large.gif", Page(gif, headers={}))])
    (address,) = sources(stored(server, url))
    answer = server.http.get(address)
    assert answer.content == gif
    still = server.http.get(address, params={"form": "book"})
    assert still.content.startswith(b"\x89PNG") and still.content.endswith(b"IEND\xaeB`\x82")
    condition = {"If-None-Match": answer.headers["ETag"]}
    assert server.http.get(address, headers=condition).status_code == 304

    with stalled_reader(address) as connection, HTTPResponse(connection) as stalled:
        stalled.begin()
        assert stalled.status == 200
        server.http.delete("/1.0/articles", params={"url": url}).raise_for_status()
        assert server.http.get(address, headers=condition).status_code == 404
        with pytest.raises(IncompleteRead):
            stalled.read()
