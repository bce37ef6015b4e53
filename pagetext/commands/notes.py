"""An article as the text that `get` prints or saves, with the person's own tags and date."""

import html
import re
from collections.abc import Iterable

import orjson

from pagetext.commands.inputs import Source
from pagetext.commands.lists.link import Link
from pagetext_common.front_matter import with_front_matter
from pagetext_common.markdown_text import heading
from pagetext_frontend.model.schemas import Found

EXTENSIONS = {"markdown": "md", "front matter": "md", "text": "txt", "html": "html", "json": "json"}
# Obsidian ends a tag at white space, and at ASCII or general punctuation other than `_`, `-` and `/`.
_NOT_IN_A_TAG = re.compile(r"[\s\x00-,.:-@\[-^`{-\x9f\u2000-\u206f\u2e00-\u2e7f]+")
_AFTER_A_NAME = {"++": "pp", "+": "-plus", "#": "-sharp"}


def note_of(result: Found, source: Source, form: str, is_from_export: bool) -> str:
    article, link = result["article"], source if isinstance(source, Link) else Link("")
    title, tags = article["title"] or "", [*link.tags, *article["tags"]]
    if form == "html":
        head = f'<!doctype html>\n<meta charset="utf-8">\n<title>{html.escape(title)}</title>\n'
        body = f"<h1>{html.escape(title)}</h1>\n{article['html']}"
        return f'{head}<article dir="{article["direction"]}">\n{body}\n</article>\n'
    if form == "markdown":
        return (f"# {heading(title)}\n\n" if title else "") + article["markdown"].rstrip("\n") + "\n"
    if form == "text":
        return (f"{title}\n\n" if title else "") + article["text"] + "\n"
    own = {name: value for name, value in (("saved", link.saved), ("from_export", is_from_export)) if value}
    if form == "front matter":
        return with_front_matter({**article, "tags": _distinct(map(obsidian_tag, tags))}, link.url, **own)
    return orjson.dumps({**result, **own, "article": {**article, "tags": _distinct(tags)}}).decode() + "\n"


def obsidian_tag(tag: str) -> str:
    """`C`, `C++` and `C#` stay apart. Obsidian takes no tag of digits alone."""
    spelt = re.sub(
        r"(?<=\w)(?:\+\+?|#)(?!\w)", lambda sign: _AFTER_A_NAME[sign[0]], re.sub("['’\u200c\u200d]", "", tag)
    )
    levels = (re.sub("-+", "-", _NOT_IN_A_TAG.sub("-", level)).strip("-") for level in spelt.split("/"))
    spelt = "/".join(filter(None, levels))
    return f"_{spelt}" if spelt.isdecimal() or not spelt else spelt


def _distinct(tags: Iterable[str]) -> list[str]:
    firsts: dict[str, str] = {}
    for tag in filter(None, tags):
        firsts.setdefault(tag.casefold(), tag)
    return list(firsts.values())
