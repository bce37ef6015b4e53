import pytest

from pagetext_common.errors import SetupError
from tests.support.pasted import ALONE, NO_LINK

A = "https://a.example/one"
SPACED = [f"{A} two", f"{A} (planet)", f"{A}?q=two words"]


@pytest.mark.parametrize("line", [*SPACED, f"{A} read later", f'"{A} für Ada"', f"- {A}\u00a0privé"])
def test_a_line_whose_words_may_be_a_note_is_refused_by_its_number(read, line):
    with pytest.raises(SetupError, match="line 2 holds more than a URL"):
        read(f"{A}\n{line}")


def test_a_line_gives_the_same_link_as_on_the_page(read):
    links = read("\r\n".join(["# A comment", "", *(f"<{line}>" if line in SPACED else line for line in ALONE)]))
    assert [link.url for link in links] == list(ALONE.values())
    assert [link.url for link in links if link.refusal] == ["feed://a.example/rss"]


@pytest.mark.parametrize(
    "url",
    [
        "https://a.example/0,1518,123,00.html",
        "https://a.example/story/0,,1234567,00.html",
        "https://a.example/7,75399,123,locks-and-weirs.html?page=2",
        "https://a.example/place/Berlin,+Germany/@52.5,-13.4,15z/data=!3m1",
        "https://a.example/?ids=1,2",
        "https://a.example/?ids=1234567890,1234567891",
        "https://a.example/?fields=id,name&sort=a|b",
        "https://a.example/wiki/Washington,_D.C.",
        "https://a.example/wiki/1,2-Dichloroethane",
        "https://a.example/w_300,h_200/lock.jpg",
        "https://a.example/one;jsessionid=A1?a=1;b=2",
        "https://a.example/one#:~:text=Locks,Weirs",
        "a.example/@52.5,13.4,15z",
        "intranet:8080/a",
    ],
)
def test_a_url_keeps_its_commas(read, url):
    assert [(link.url, link.refusal) for link in read(f"{url}\nURL\n{url}")] == [(url, "")] * 2


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("url", [A, f"{A}.html", f"{A}?id=7", "https://a.example", "a.example/one", "a.example"])
def test_a_row_without_its_header_is_named(read, url, separator):
    rows = [
        "@,Locks,,Unread,1700000000,[]",
        '@,A lock,,Private,1700000000,"[""health""]"',
        '"@,Locks,,Unread,1700000000"',
        '"@","Locks"',
        "@,,,Unread",
        "@,1984,2,3,1700000000",
        "@,2023-11-14",
        "@,Locks",
        "@,health",
        "@,运河",
        "@,10 locks",
        "@,Locks,paper.pdf",
        "@,,,0",
        "Locks,@,1700000000,health,unread",
        "A lock,@",
    ]
    for row in rows:
        with pytest.raises(SetupError, match=r"^list: line 2 holds more than a URL.*header row"):
            read(f"{A}\n{row.replace(',', separator).replace('@', url)}")


@pytest.mark.parametrize("line", [f"{A} {A}", f"{A} - Title", f"See {A}", f"{A}  Locks", f"{A} Locks 1700000000"])
def test_a_line_with_a_note_is_named(read, line):
    with pytest.raises(SetupError, match="line 2 holds more than a URL"):
        read(f"{A}\r{line}")


def test_brackets_say_that_a_doubtful_line_is_one_url(read):
    assert [link.url for link in read(f'["A" title]({A},Locks)\n<{A},Locks>')] == [f"{A},Locks"] * 2


def test_a_line_with_no_web_link_is_refused_in_its_place(read):
    lines = [line for line in NO_LINK if "ASP.NET" not in line] + ["ann@example.com", "./a.html", "javascript:a(1, 2)"]
    expected = [(line, f"list: line {number} holds no web link") for number, line in enumerate(lines, 1)]
    assert [(link.url, link.refusal) for link in read("\n".join(lines))] == expected
