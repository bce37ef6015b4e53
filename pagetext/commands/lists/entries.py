"""A JSON list of entries: Wallabag's export, or Omnivore's metadata."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from pagetext.commands.lists.fields import folded, link_of
from pagetext.commands.lists.link import Link
from pagetext_common.errors import SetupError

_START = re.compile(r'\s*(?:\{\s*["}]|\[\s*+(?:[{"]|\]?\s*\Z))')
_MARKDOWN_LINK = re.compile(r"\s*\[[^\[\]\n]*\]\(\S+\)[^\S\n]*$", re.MULTILINE)


def recognises(text: str) -> bool:
    return bool(_START.match(text)) and not _MARKDOWN_LINK.match(text)


def read(text: str, name: str, text_of: Callable[[str], str] | None = None) -> Iterator[Link]:
    """`text_of` gives what Omnivore kept under a slug."""
    for number, entry in enumerate(_parsed(text, name), 1):
        place = f"{name}: entry {number}"
        fields = {folded(key): value for key, value in entry.items()} if isinstance(entry, dict) else {"url": entry}
        if "url" not in fields or not isinstance(fields["url"], str | None):
            raise SetupError(f'{place} has no "url", so this is not an export of Wallabag or Omnivore.')
        link = link_of(fields, place)
        if str(fields.get("state")).lower() == "deleted":
            yield replace(link, refusal=f"{place} was deleted in Omnivore")
        elif text_of and "slug" in fields:
            yield replace(link, kept_html=partial(text_of, str(fields["slug"])))
        else:
            yield link


def _parsed(text: str, name: str) -> list[object]:
    try:
        entries = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise SetupError(f"{name} is not valid JSON: {error}. Export it again.") from None
    if isinstance(entries, list):
        return entries
    raise SetupError(f"{name} is JSON, but not a list of entries as Wallabag and Omnivore export it.")
