"""Each reader's export, in its own form, from invented rows: `EXPORTS[name](folder, rows)` gives the file."""

import csv
import io
import json
from datetime import datetime, timedelta, timezone
from html import escape
from typing import NamedTuple

from tests.support.zips import zipped

WALLABAG_NOTICE = (
    "wallabag can't retrieve contents for this article. "
    'Please <a href="https://doc.wallabag.example/errors">troubleshoot this issue</a>.\n'
)


class Row(NamedTuple):
    url: str
    title: str = ""
    tags: tuple[str, ...] = ()
    saved: str = "2023-11-14T22:13:20Z"
    html: str = ""

    @property
    def time(self):
        return datetime.fromisoformat(self.saved)

    @property
    def epoch(self):
        return int(self.time.timestamp())

    @property
    def javascript_time(self):
        return self.saved.replace("Z", ".000Z")


def _csv(header, rows):
    csv.writer(text := io.StringIO(), lineterminator="\n").writerows([header.split(","), *rows])
    return text.getvalue()


def _pocket_csv(rows):
    cells = ([row.title or row.url, row.url, row.epoch, "|".join(row.tags), "unread"] for row in rows)
    return _csv("title,url,time_added,tags,status", cells)


def _pocket_zip(rows):
    parts = {f"part_{at // 200:06}.csv": _pocket_csv(rows[at : at + 200]) for at in range(0, len(rows), 200)}
    highlights = [{"url": row.url, "title": row.title, "highlights": [{"quote": "A lock"}]} for row in rows[:1]]
    return zipped({**parts, "annotations/part_000000.json": json.dumps(highlights)})


def _pocket_html(rows):
    items = "".join(
        f'\t\t\t<li><a href="{escape(row.url)}" time_added="{row.epoch}" tags="{escape(",".join(row.tags))}">'
        f"{escape(row.title or row.url)}</a></li>\n"
        for row in rows
    )
    return (
        "<!DOCTYPE html>\n<html>\n\t<head>\n\t\t<title>Pocket Export</title>\n\t</head>\n\t<body>\n"
        f"\t\t<h1>Unread</h1>\n\t\t<ul>\n{items}\t\t</ul>\n"
        "\t\t<h1>Read Archive</h1>\n\t\t<ul>\n\t\t</ul>\n\t</body>\n</html>\n"
    )


def _instapaper(rows):
    cells = ([row.url, row.title, "", "Private", row.epoch, json.dumps(list(row.tags))] for row in rows)
    return _csv("URL,Title,Selection,Folder,Timestamp,Tags", cells)


def _instapaper_old(rows):
    return _csv("URL,Title,Selection,Folder", ([row.url, row.title, "", "Private"] for row in rows))


def _instapaper_html(rows):
    items = "".join(f'<li><a href="{escape(row.url)}">{escape(row.title)}</a>\n' for row in rows)
    return (
        "<!DOCTYPE html>\n<html>\n<head>\n<title>Instapaper: Export</title>\n</head>\n<body>\n"
        f"<h1>Private</h1>\n<ol>\n{items}</ol>\n</body>\n</html>\n"
    )


def _raindrop(rows):
    note, cover = "My note,\non two lines", "https://covers.example/a.jpg"
    cells = (
        [n, row.title, note, "", row.url, "Private", ", ".join(row.tags), row.javascript_time, cover, "", "false"]
        for n, row in enumerate(rows, 683000001)
    )
    return _csv("id,title,note,excerpt,url,folder,tags,created,cover,highlights,favorite", cells)


def _readwise(rows):
    cells = (
        [row.title, row.url, f"01h{n:023}", list(row.tags) or "", row.time, 0, "later", True]
        for n, row in enumerate(rows)
    )
    return _csv("Title,URL,ID,Document tags,Saved date,Reading progress,Location,Seen", cells)


def _bookmarks(rows):
    items = "".join(
        f'        <DT><A HREF="{row.url}" ADD_DATE="{row.epoch}" ICON_URI="https://covers.example/a.ico" '
        f'TAGS="{escape(",".join(row.tags))}">{escape(row.title)}</A>\n        <DD>My note\n'
        for row in rows
    )
    return (
        '<!DOCTYPE NETSCAPE-Bookmark-file-1>\n<META HTTP-EQUIV="Content-Type" CONTENT="text/html; charset=UTF-8">\n'
        '<TITLE>Bookmarks</TITLE>\n<H1>Bookmarks</H1>\n<DL><p>\n    <DT><H3 ADD_DATE="1600000000">Private</H3>\n'
        f"    <DL><p>\n{items}    </DL><p>\n</DL><p>\n"
    )


def _wallabag(rows):
    entries = [
        {
            "is_archived": 0,
            "is_starred": 0,
            "tags": row.tags,
            "id": n,
            "title": row.title or "No title found",
            "url": row.url,
            "content": row.html or WALLABAG_NOTICE,
            "created_at": row.time.astimezone(timezone(timedelta(hours=2))).strftime("%Y-%m-%dT%H:%M:%S%z"),
            "annotations": [],
            "mimetype": "text/html",
        }
        for n, row in enumerate(rows, 1)
    ]
    return json.dumps(entries, indent=4).replace("/", "\\/")


def _omnivore(rows):
    entries = [
        {
            "id": f"00000000-0000-4000-8000-{n:012}",
            "slug": f"story-{n}",
            "title": row.title,
            "author": None,
            "url": row.url,
            "state": "Active",
            "labels": row.tags,
            "savedAt": row.javascript_time,
            "publishedAt": None,
        }
        for n, row in enumerate(rows)
    ]
    lists = {
        f"metadata_{at}_to_{min(at + 20, len(rows))}.json": json.dumps(entries[at : at + 20], indent=2)
        for at in range(0, len(rows), 20)
    }
    page = '<DIV class="page" id="readability-page-1">{}</DIV>'
    texts = {f"content/story-{n}.html": page.format(row.html) for n, row in enumerate(rows) if row.html}
    return zipped({**lists, **texts, "highlights/story-0.md": "> A lock"})


def _writer(file_name, form):
    def write(folder, rows):
        content = form([Row(*row) for row in rows])
        (folder / file_name).write_bytes(content.encode() if isinstance(content, str) else content)
        return folder / file_name

    return write


EXPORTS = {
    "pocket": _writer("pocket.zip", _pocket_zip),
    "pocket-csv": _writer("part_000000.csv", _pocket_csv),
    "pocket-html": _writer("ril_export.html", _pocket_html),
    "instapaper": _writer("instapaper-export.csv", _instapaper),
    "instapaper-old": _writer("instapaper-old.csv", _instapaper_old),
    "instapaper-html": _writer("instapaper-export.html", _instapaper_html),
    "raindrop": _writer("raindrop.csv", _raindrop),
    "readwise": _writer("readwise.csv", _readwise),
    "bookmarks": _writer("bookmarks.html", _bookmarks),
    "wallabag": _writer("All articles.json", _wallabag),
    "omnivore": _writer("omnivore.zip", _omnivore),
}
WITH_TEXTS = {"wallabag", "omnivore"}
WITH_NO_TAGS_OR_DATES = {"instapaper-old", "instapaper-html"}
