"""An article as a Markdown file that says what it is, in YAML front matter."""

import json
import re
from collections.abc import Mapping

_FIELDS = {
    "title": "title",
    "url": "url",
    "authors": "authors",
    "date": "published",
    "tags": "tags",
    "auto_tags": "auto_tags",
}
# JSON is YAML, but for these: YAML forbids them, or takes them for line breaks.
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


def with_front_matter(article: Mapping[str, object]) -> str:
    """What is unknown is left out, but for an empty list."""
    values = {key: article[name] for key, name in _FIELDS.items() if article.get(name) is not None}
    lines = "".join(f"{key}: {json.dumps(value, ensure_ascii=False)}\n" for key, value in values.items())
    lines = _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", lines)
    return f"---\n{lines}---\n\n" + str(article["markdown"]).rstrip("\n") + "\n"
