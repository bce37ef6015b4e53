from hypothesis import given
from hypothesis import strategies as st

from pagetext_retriever.validators import Validators

URL = "https://example.com/"
DATE = "Mon, 01 Jan 2024 10:00:00 GMT"


@given(st.text(st.characters(codec="latin-1"), max_size=200))
def test_validators_come_back_whole_or_not_at_all(etag):
    wrapped = Validators.of(URL, {"etag": etag, "last-modified": DATE}).wrap("v1")
    assert len(wrapped) <= 128
    assert wrapped.isascii()
    back = Validators.unwrap(wrapped, "v1")
    assert (back.etag, back.last_modified) in [(etag, DATE), (etag, ""), ("", DATE)]


def test_a_new_version_or_another_address_is_fetched_without_them():
    wrapped = Validators.of(URL, {"etag": '"1"'}).wrap("v1")
    assert Validators.unwrap(wrapped, "v1").headers_for(URL) == ['If-None-Match: "1"']
    assert Validators.unwrap(wrapped, "v2").headers_for(URL) == []
    assert Validators.unwrap(wrapped, "v1").headers_for(URL + "moved") == []
