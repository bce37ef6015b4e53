"""A link from an export's named fields: a row's cells, a bookmark's attributes or an object's keys."""

import ast
import json
import re
import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial

from pagetext.commands.lists.addresses import refusal_of, url_in_field
from pagetext.commands.lists.dates import iso_date
from pagetext.commands.lists.kept import from_wallabag
from pagetext.commands.lists.link import Link
from pagetext_common.errors import SetupError

Fields = Mapping[str, object]  # By folded name.

URL_NAMES = ("url", "urls", "link", "links", "href", "uri", "articleurl", "pageurl", "sourceurl")
_TITLE_NAMES = ("title", "name")
_TAG_NAMES = ("tags", "documenttags", "labels", "tag")
_SAVED_NAMES = (
    *("timeadded", "timestamp", "saveddate", "savedat", "adddate", "createdat", "created", "creationdate"),
    *("saved", "added", "dateadded", "datesaved"),
)
_WALLABAG_NAMES = {"mimetype", "isarchived", "isread"}
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def folded(name: str) -> str:
    return re.sub(r'[\s_"\ufeff\u200b-]', "", name).lower()


def link_of(fields: Fields, place: str, tag_separator: str = ",") -> Link:
    url = url_in_field(_text(_first(fields, URL_NAMES)), place)
    title = _words(_first(fields, _TITLE_NAMES))
    is_wallabag = not _WALLABAG_NAMES.isdisjoint(fields)
    return Link(
        url,
        title="" if title in (url, "No title found") else title,  # Pocket's and Wallabag's stand-ins.
        tags=_tags(_first(fields, _TAG_NAMES), tag_separator),
        saved=_saved(_text(_first(fields, _SAVED_NAMES)), place, day_first=is_wallabag),
        kept_html=partial(from_wallabag, _text(fields.get("content"))) if is_wallabag else str,
        authors=_names(_first(fields, ("publishedby", "author"))),
        published=_published(_text(fields.get("publishedat"))),
        refusal=refusal_of(url, place),
    )


def _first(fields: Fields, names: Sequence[str]) -> object:
    return next((fields[name] for name in names if name in fields), None)


def _text(value: object) -> str:
    # JSON can hold half a surrogate pair, which no file can.
    return "" if value is None else str(value).encode(errors="replace").decode().strip()


def _words(value: object) -> str:
    return " ".join(_CONTROL.sub(" ", _text(value)).split())


def _names(value: object) -> tuple[str, ...]:
    listed = value if isinstance(value, list) else [value]
    names = (each.get("label", each.get("name")) if isinstance(each, dict) else each for each in listed)
    return tuple(dict.fromkeys(filter(None, map(_words, names))))


def _tags(value: object, separator: str) -> tuple[str, ...]:
    if not isinstance(value, str):
        return _names(value)
    if (written := value.strip()).startswith("["):
        # Instapaper writes a JSON list, and Readwise a Python one.
        for parse in (json.loads, ast.literal_eval):
            with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError), warnings.catch_warnings():
                warnings.simplefilter("ignore")
                if isinstance(tags := parse(written), list):
                    return _names(tags)
    return _names(written.split(separator))


def _saved(written: str, place: str, *, day_first: bool) -> str | None:
    try:
        return iso_date(written, day_first=day_first)
    except ValueError:
        raise SetupError(
            f"{place} has {written[:40]!r} as the date that it was saved, which does not name one day for certain. "
            "Write it as YYYY-MM-DD, or leave it empty."
        ) from None


def _published(written: str) -> str | None:
    """Readers took this from the page, so it may be nonsense that the person never saw."""
    try:
        return iso_date(written)
    except ValueError:
        return None
