"""An article as a Markdown file, with its metadata in YAML front matter."""

import json
import re
from collections.abc import Mapping

_FIELDS = {
    "title": "title",
    "url": "url",
    "authors": "authors",
    "date": "published",
    "archived_at": "archived_at",
    "tags": "tags",
    "auto_tags": "auto_tags",
}
# JSON is valid YAML except for these characters, which YAML forbids or reads as line breaks.
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


def with_front_matter(article: Mapping[str, object]) -> str:
    """Fields with no value are left out. Empty lists are kept."""
    values = {key: article[name] for key, name in _FIELDS.items() if article.get(name) is not None}
    lines = "".join(f"{key}: {json.dumps(value, ensure_ascii=False)}\n" for key, value in values.items())
    lines = _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", lines)
    return f"---\n{lines}---\n\n" + str(article["markdown"]).rstrip("\n") + "\n"
