"""Office files and books, by link, by upload and from the command line."""

import json

from tests.support.articles import long_story
from tests.support.office import pptx, shape, text_row, xlsx
from tests.support.origin import Page
from tests.support.server import code, run
from tests.support.zips import DOT, chapter, docx, epub, para, zipped

FILES = {"docx": docx(para("Locks", "Title") + para("Words")), "epub": epub({"a.xhtml": chapter("Words")})}


def upload(server, file):
    query = {"url": "https://gazette.example/file", "formats": "html,text"}
    return server.http.post("/1.0/extractions", params=query, content=file)


def test_the_bytes_tell_the_kind_by_link_and_by_upload(server, origin):
    for kind, file in FILES.items():
        linked = server.one(origin.add(f"/{kind}.html", Page(file, headers={"Content-Type": "text/html"})))
        for article in (linked["article"], upload(server, file).json()["article"]):
            assert (article["kind"], article["title"], article["html"]) == (kind, "Locks", "<p>Words</p>")
    others = {"/cut": FILES["docx"][:-40], "/other": zipped({"a.txt": "Words"})}
    results = server.batch([origin.add(path, Page(file)) for path, file in others.items()])
    assert list(map(code, results)) == ["unreadable", "unsupported_type"]


def test_get_reads_a_file(tmp_path):
    for kind, file in FILES.items():
        (tmp_path / kind).write_bytes(file)
    printed = run("get", *(str(tmp_path / kind) for kind in FILES), "--format", "json").stdout
    assert [json.loads(line)["article"]["kind"] for line in printed.splitlines()] == list(FILES)


def test_get_reads_slides_sheets_and_data(tmp_path):
    files = {"a.pptx": pptx(shape("Ebb")), "a.xlsx": xlsx(text_row("Ebb")), "a.tsv": b"Ebb\t1", "a.json": b'["Ebb"]'}
    for name, file in files.items():
        (tmp_path / name).write_bytes(file)
    printed = run("get", *(str(tmp_path / name) for name in files), "--format", "json").stdout
    assert [json.loads(line)["article"]["kind"] for line in printed.splitlines()] == [
        "slides",
        "table",
        "table",
        "text",
    ]


def test_a_book_of_our_own_reads_back(server, origin):
    urls = [origin.add(f"/{name}", long_story(name)) for name in "ab"]
    book = server.http.post("/1.0/books", json={"urls": urls, "wait": 40, "title": "Week 9"}).content
    article = upload(server, book).json()["article"]
    assert article["title"] == "Week 9"
    for result in server.batch(urls, formats=["text"]):
        assert result["article"]["text"] in article["text"]


def test_no_entity_or_linked_file_is_loaded(server, origin, tmp_path):
    (secret := tmp_path / "secret").write_text("Swordfish")
    (picture := tmp_path / "dot.gif").write_bytes(DOT)
    for address in (secret.as_uri(), picture.as_uri(), origin.add("/secret", "Swordfish")):
        dtd = f'<!DOCTYPE a SYSTEM "{address}" [<!ENTITY e SYSTEM "{address}"><!ENTITY % p SYSTEM "{address}">%p;]>'
        linked = para('<w:r><w:drawing><a:blip r:link="x"/><a:chart r:id="x"/></w:drawing></w:r>')
        tags = f'&e;<img src="{address}"/><iframe src="{address}"/><object data="{address}"/>'
        files = (
            (docx(para("&e;"), prolog=dtd), 422),
            (docx(linked + '<w:altChunk r:id="x"/>', {"x": address}), 200),
            (epub({"a.xhtml": "Words"}, "<dc:title>&e;</dc:title>", prolog=dtd), 422),
            (epub({"a.xhtml": chapter(tags, prolog=dtd), address: None}), 200),
        )
        for file, status in files:
            answer = upload(server, file)
            assert (answer.status_code, "Swordfish" in answer.text, "base64" in answer.text) == (status, False, False)
    assert not origin.seen
