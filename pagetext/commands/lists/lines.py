"""A link on each line."""

import re
from collections.abc import Iterator
from io import StringIO

from pagetext.commands.lists.addresses import refusal_of, tidied, url_in_line
from pagetext.commands.lists.fields import URL_NAMES, folded
from pagetext.commands.lists.link import Link

_LIST_MARKER = re.compile(r"^(?:[-*+•]|\d+[.)])\s+(?:\[[ x]\]\s+)?", re.IGNORECASE)


def read(text: str, name: str) -> Iterator[Link]:
    for number, whole in enumerate(StringIO(text, newline=None), 1):
        for line in map(tidied, whole.splitlines()):
            # A table with one column has a header, and no separator.
            if line and not line.startswith("#") and folded(line) not in URL_NAMES:
                place = f"{name}: line {number}"
                url = url_in_line(_LIST_MARKER.sub("", line), place)
                yield Link(url, refusal=refusal_of(url, place))
