import pytest

from pagetext_common.errors import SetupError

A, B = "https://a.example/one", "https://b.example/two"
START = "<!DOCTYPE NETSCAPE-Bookmark-file-1>\n<DL><p>\n"


def test_markup_in_a_title_a_note_or_a_bookmarklet_neither_hides_nor_adds_a_link(read):
    links = read(
        f'{START}<DT><A HREF="{A}">The <textarea> tag &amp; <!--</A>\n<DD>See <a href="{B}/note">this</a>\n'
        f"<DT><A HREF=\"javascript:write('<a href={B}/code>')\">Write</A>\n"
        f"<DT><H3>Private</H3>\n<DD>A folder\n<DL><p><dt><a\n  href='{B}'\n  >Two</a\n>"
    )
    assert [(link.url, link.title) for link in links if not link.refusal] == [
        (A, "The <textarea> tag & <!--"),
        (B, "Two"),
    ]
    assert [link.refusal for link in links] == ["", "list: line 5 holds no web link", ""]


def test_a_title_with_a_no_break_space_still_marks_an_export(read):
    assert [link.url for link in read(f'<title>Instapaper:\u00a0Export</title><li><a href="{A}">One</a>')] == [A]


@pytest.mark.parametrize(
    "broken", [f'<A HREF="{A}>One</A>\n<DT><A HREF="{B}">Two</A>', f'<A HREF="{A}', f"<A HREF={A}"]
)
def test_a_bookmark_that_is_not_closed_is_named(read, broken):
    with pytest.raises(SetupError, match="line 3 has a link whose tag or quote is not closed"):
        read(f"{START}<DT>{broken}")
