import json
import struct
import zipfile

import pytest

from pagetext.commands.lists import archives
from pagetext.commands.lists.reading import read_list
from pagetext_common.errors import SetupError
from tests.support.exports import EXPORTS, Row
from tests.support.zips import zipped

A = "https://a.example/one"
PART = {"part_000000.csv": f"title,url\nLocks,{A}\n"}
ROWS = [Row(f"{A}/{n}", html=f"<p>Text {n}</p>") for n in range(230)]


def omnivore(entries, texts):
    listed = json.dumps([{"url": A, **entry} for entry in entries])
    return {"metadata_0_to_20.json": listed, **{f"content/{slug}.html": text for slug, text in texts.items()}}


def with_header_field(content, offset, form, value):
    struct.pack_into(form, content := bytearray(content), content.rindex(b"PK\x01\x02") + offset, value)
    return bytes(content)


@pytest.mark.parametrize("product", ["pocket", "omnivore"])
def test_an_export_may_be_unpacked_or_packed_again(product, tmp_path, read):
    path = EXPORTS[product](tmp_path, ROWS)
    with zipfile.ZipFile(path) as archive:
        archive.extractall(tmp_path / "all/export")
        members = {f"export/{name}": archive.read(name) for name in sorted(archive.namelist(), reverse=True)}
    forks = {f"__MACOSX/{name}".replace("export/", "export/._"): b"\0\5\26\7" for name in members}
    expected = [(link.url, link.kept_html()) for link in read_list(str(path))]
    for links in (read(zipped(forks | members)), read_list("all/export"), read_list("all")):
        assert [(link.url, link.kept_html()) for link in links] == expected


def test_omnivores_newsletters_keep_their_text_and_its_deleted_items_do_not(read):
    entries = [
        {"slug": "a", "url": "https://omnivore.app/no_url?q=1"},
        {"slug": "a", "state": "Deleted"},
        {"slug": "b"},
    ]
    links = read(zipped(omnivore(entries, {"a": "<p>Kept</p>", "b": "Your link is being saved..."})))
    assert [(link.refusal, link.kept_html()) for link in links] == [
        ("list: metadata_0_to_20.json: entry 1 holds no web link", "<p>Kept</p>"),
        ("list: metadata_0_to_20.json: entry 2 was deleted in Omnivore", ""),
        ("", ""),
    ]


def test_omnivores_pictures_get_their_own_addresses_back(read):
    html = '<img src="{0}https://a.example/a.png?w=1" srcset="{0}https://a.example/b.png 2x,{0}http://a.example/c 3x">'
    proxy = f"https://proxy-prod.omnivore-image-cache.app/320x0,s{'a_-B' * 10}xyz/"
    assert read(zipped(omnivore([{"slug": "a"}], {"a": html.format(proxy)})))[0].kept_html() == html.format("")


def test_no_name_in_an_export_leads_to_a_file_outside_it(read, tmp_path):
    (tmp_path / "secret.html").write_text("<p>Secret</p>")
    members = omnivore([{"slug": slug} for slug in ("../../secret", str(tmp_path / "secret"), "linked")], {})
    (tmp_path / "export/content").mkdir(parents=True)
    (tmp_path / "export/content/linked.html").symlink_to(tmp_path / "secret.html")
    (tmp_path / "export/metadata_0_to_20.json").write_text(members["metadata_0_to_20.json"])
    links = read(zipped({**members, "../part_000000.csv": PART["part_000000.csv"]})) + read_list("export")
    assert [link.kept_html() for link in links] == [""] * 7
    assert not (tmp_path.parent / "part_000000.csv").exists()


def test_two_texts_under_one_slug_are_given_to_neither_link(read):
    content = zipped(omnivore([{"slug": "a"}] * 2, {"a": "One", "b": "Two"})).replace(b"content/b", b"content/a")
    assert [link.kept_html() for link in read(content)] == ["", ""]


def test_a_damaged_text_is_told_only_when_it_is_read(read, capsys):
    content = zipped(omnivore([{"slug": "a"}], {"a": "Kept"}), zipfile.ZIP_STORED).replace(b"Kept", b"Kelp")
    (link,) = read(content)
    assert (capsys.readouterr().err, link.kept_html()) == ("", "")
    assert "damaged" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (zipped(PART)[:-30], "damaged or cut short"),
        (with_header_field(zipped(PART), 8, "<H", 1), "is encrypted"),
        (zipped(PART, zipfile.ZIP_BZIP2), "not compressed with deflate"),
        (zipped({"xl/workbook.xml": "<a/>"}), "holds neither Pocket's"),
        (zipped({}), "holds neither Pocket's"),
        (zipped({"part_000000.csv": A}), "part_000000.csv has no header row"),
        (zipped({"part_000000.csv": "\n" * 2_000_000}), "unpacks to over 100 times its size"),
        (with_header_field(zipped({"part_000000.csv": "\n" * 2_000_000}), 24, "<I", 10), "damaged"),
    ],
    ids=range(8),
)
def test_a_zip_that_cannot_be_read_is_told_by_its_cause(read, content, cause):
    with pytest.raises(SetupError, match=f"^list.*{cause}"):
        read(content)


@pytest.mark.parametrize(("limit", "cause"), [("_MOST_MEMBERS", "over 0 files"), ("_MOST_MIB", "over 0 MiB")])
def test_a_zip_has_limits(read, monkeypatch, limit, cause):
    monkeypatch.setattr(archives, limit, 0)
    with pytest.raises(SetupError, match=cause):
        read(zipped(PART))
