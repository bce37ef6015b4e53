import pytest
from hypothesis import given
from hypothesis import strategies as st

from pagetext_common.errors import PageError
from pagetext_common.urls import host_of, normalise, refuse_denied


@pytest.mark.parametrize(
    ("typed", "key"),
    [
        ("example.com/a", "https://example.com/a"),
        ("example.com:8080", "https://example.com:8080/"),
        ("\ufeff HTTP://Example.COM:80/a/../b#c\r\n", "http://example.com/b"),
        ("https://example.com/?utm_source=a&id=1&fbclid=b&id=%2F", "https://example.com/?id=1&id=%2F"),
        ("https://example.com/?utm_source=a", "https://example.com/"),
        ("https://example.com/?gclid_x=1&b&&", "https://example.com/?gclid_x=1&b&&"),
        ("https://bücher.example/é", "https://xn--bcher-kva.example/%C3%A9"),
        ("https://example.com/?utm_source=a#/post/1", "https://example.com/#/post/1"),
        ("https://example.com/#!post", "https://example.com/#!post"),
    ],
)
def test_spellings_of_a_url_share_a_key(typed, key):
    assert normalise(typed, 8000) == key


@pytest.mark.parametrize(
    "typed",
    [
        "",
        "word",
        "two words",
        "/a/path.html",
        "ftp://example.com",
        "mailto:a@example.com",
        "a:b@example.com",
        "https://user@example.com/",
        "https://example.com/" + "é" * 1400,
    ],
)
def test_what_cannot_be_fetched_is_invalid(typed):
    with pytest.raises(PageError) as caught:
        normalise(typed, 8000)
    assert caught.value.failure.code == "invalid_url"


@given(st.text(st.sampled_from("ab./\\?&=#%2 \t\0é|'\"") | st.characters(codec="utf-8")))
def test_a_key_is_printable_ascii_and_its_own_key(tail):
    key = normalise(f"https://example.com/{tail}", 8000)
    assert key.isascii()
    assert key.isprintable()
    assert normalise(key, 8000) == key


def test_a_denied_host_takes_its_subdomains_and_nothing_else():
    for url in ("https://example.com/", "https://a.b.example.com.:8443/"):
        with pytest.raises(PageError):
            refuse_denied(host_of(url), {"example.com"})
    assert refuse_denied(host_of("https://notexample.com/example.com"), {"example.com"}) is None
