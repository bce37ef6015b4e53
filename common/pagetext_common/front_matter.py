"""An article as a Markdown file, with its metadata in YAML front matter."""

import json
import re
from collections.abc import Mapping

# JSON is valid YAML except for these characters, which YAML forbids or reads as line breaks.
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


def with_front_matter(article: Mapping[str, object], link: str | None, **more: object) -> str:
    """`link` is the address that was asked for."""
    fields = {"title": article["title"], "url": article["url"], "link": None if link == article["url"] else link}
    fields |= {"authors": article["authors"], "date": article["published"], **more}
    fields |= {name: article.get(name) for name in ("archived_at", "paywalled", "incomplete", "tags", "auto_tags")}
    fields["revision"] = article.get("revision")
    return front_matter(fields) + str(article["markdown"]).rstrip("\n") + "\n"


def front_matter(fields: Mapping[str, object]) -> str:
    """Fields with no value are left out. Empty lists are kept."""
    lines = (f"{name}: {json.dumps(it, ensure_ascii=False)}\n" for name, it in fields.items() if it or it == [])
    escaped = _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", "".join(lines))
    return f"---\n{escaped}---\n\n"
