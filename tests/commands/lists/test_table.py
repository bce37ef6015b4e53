import pytest

from pagetext.commands.lists.link import Link
from pagetext_common.errors import SetupError

A, B = "https://a.example/one", "https://b.example/two"
POCKET = "title,url,time_added,tags,status\n"


@pytest.mark.parametrize(
    "text",
    [
        f"Tags,LINK,Folder,Name\nx,{A},Private,Locks\n",
        f'\ufeff"title";"URL";"tags"\r\n\r\n"Locks";"{A}";"x"\r\n;;\r\n',
        f"sep=;\rtitle;url;tags\rLocks;{A};x",
        f"My list,,\n\n# From {B}\ntitle, url ,tags\n# A comment\nLocks, {A} ,x\n",
        f"#\ttitle\turl\ttags\n1\tLocks\t{A}\tx\n",
        f'title,url,tags,note\nLocks,{A},x,"{"word " * 50_000}\n{B}"\n',
    ],
    ids=range(6),
)
def test_columns_are_found_by_name_however_the_file_was_saved(read, text):
    assert read(text) == [Link(A, "Locks", ("x",))]


def test_joined_files_are_read_by_their_own_headers_and_no_row_is_taken_for_one(read):
    links = read(f"{POCKET}#1,{A},,,\nLink,,,,\n\ufeffURL,Title,Selection,Folder\n{B},Two,,Private\nThe end")
    assert [(link.url, link.title, link.refusal) for link in links] == [
        (A, "#1", ""),
        ("", "Link", "list: line 3 holds no web link"),
        (B, "Two", ""),
        ("The end", "", "list: line 6 holds no web link"),
    ]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (f"Locks, weirs,{A},1700000000,,unread", "has 6 of the header's 5 cells"),
        (f"Locks,{A},1700000000", "has 3 of"),
        (f"Locks;{A};1700000000;x;unread", "has 1 of"),
        (f'"Locks,{A},1700000000,,unread\nWeirs,{B},1700000000,,unread', "has a quote that is not closed"),
        (f'"Locks,{A},1700000000,,unread\n"Weirs",{B},1700000000,,unread', "has a quote that is not closed"),
        (f'"Locks,{A},1700000000,,unread\nA pipe of 12",{B},1700000000,,unread', "has a quote that is not closed"),
        (f'Locks,{A},1700000000,"x,unread\nWeirs,{B},1700000000,y",unread', "has a quote that is not closed"),
        (f',"{A},Locks,,Private,1700000000",,,', "has more than a URL"),
        (f"Locks,{A},01/02/2024,,unread", "has '01/02/2024' as the date.*YYYY-MM-DD"),
    ],
)
def test_a_row_that_does_not_fit_is_named_by_its_line(read, rows, cause):
    with pytest.raises(SetupError, match=f"^list: line 4 {cause}"):
        read(f'{POCKET}"On two\nlines",{A},1700000000,,unread\n{rows}\n')


def test_two_columns_of_links_are_ambiguous(read):
    with pytest.raises(SetupError, match="line 1 has two columns named url"):
        read(f"url,URL\n{A},{B}")


@pytest.mark.parametrize(
    ("column", "cell", "tags"),
    [
        ("time_added", "locks, weirs|long reads|", ("locks, weirs", "long reads")),
        ("Timestamp", '[""locks, weirs"", ""\\ud83d\\ude00""]', ("locks, weirs", "😀")),
        ("Saved date", '[\'locks, weirs\', ""it\'s""]', ("locks, weirs", "it's")),
        ("created", "a|b, Long Reads, a|b", ("a|b", "Long Reads")),
        ("created", "[draft], [x]", ("[draft]", "[x]")),
    ],
)
def test_each_product_separates_tags_in_its_own_way(read, column, cell, tags):
    assert read(f'url,{column},tags\n{A},,"{cell}"')[0].tags == tags


def test_wallabags_csv_has_its_text_and_the_day_first(read):
    header = 'Title;URL;Content;Tags;"MIME Type";Language;"Creation date"'
    (link,) = read(f'{header}\nLocks;{A};<p>Kept</p>;"x, y";text/html;en;"01/02/2024 03:04:05"')
    assert (link.tags, link.saved, link.kept_html()) == (("x", "y"), "2024-02-01", "<p>Kept</p>")
    assert read(f"url,content\n{A},My own remark")[0].kept_html() == ""
