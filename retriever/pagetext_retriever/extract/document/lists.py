"""The labels of a numbered list's items."""

import re
from collections.abc import Iterator

from pagetext_retriever.extract.document.tree import Node

TICKED, UNTICKED = "☑ ", "☐ "
"""How an item of a check list begins, in HTML and text."""
_ROMAN = {1000: "m", 900: "cm", 500: "d", 400: "cd", 100: "c", 90: "xc", 50: "l", 40: "xl"}
_ROMAN |= {10: "x", 9: "ix", 5: "v", 4: "iv", 1: "i"}
_COUNT = r"(?:\d{1,3}|[a-zA-Z]|[ivx]{2,5}|[IVX]{2,5}|[一二三四五六七八九十百]{1,4})"
# "A." may be an initial, and "3 " a quantity, so neither is a label.
_LABEL = re.compile(
    rf"\s*(?:(?P<number>\d{{1,3}})(?:[.)]\s+|[.)]?\s*$)|(?P<clause>(?:\d{{1,3}}\.)+)(?P<last>\d{{1,3}})\.?(?:\s|$)"
    rf"|[(\[（]?{_COUNT}[)\]）、]|第{_COUNT}[条條章节節款项項])"
)


def labelled(listing: Node) -> Iterator[tuple[str, Node]]:
    """Each item, and what a browser counts before it, such as `3` or `iv`. That is empty for a bullet."""
    items = [child for child in listing.children if isinstance(child, Node)]
    step, form = -1 if listing.only("reversed") else 1, listing.get("type")
    number = int(listing.get("start") or (len(items) if step < 0 else 1))
    for item in items:
        number = int(item.get("value") or number) if item.attributes else number
        yield spelled(number, form) if listing.tag == "ol" else "", item
        number += step


def spelled(number: int, form: str) -> str:
    """`form` is the `type` of an `ol`."""
    if form in ("", "1") or not 0 < number < 4000:
        return str(number)
    label = ""
    if form in "iI":
        for value, letters in _ROMAN.items():
            times, number = divmod(number, value)
            label += letters * times
    while number:
        number, letter = divmod(number - 1, 26)
        label = chr(ord("a") + letter) + label
    return label.upper() if form.isupper() else label


def label_once(listing: Node) -> None:
    """Where all items spell out a label, the page hid its counter. The counter stays only if it says the same."""
    found = []
    for count, item in labelled(listing):
        holder, at = _first_words(item) or (item, -1)
        if at < 0 or not (label := _LABEL.match(str(holder.children[at]))):
            return
        # A bare number counts only as an element of its own: in "1 <b>egg</b>" it is a quantity.
        if label[0].strip().isdecimal() and (len(holder.children) > 1 or holder is item or label["number"] != count):
            return
        found.append((count, label, holder, at))
    if all(label["number"] == count and holder.tag != "a" for count, label, holder, _ in found):
        for _, label, holder, at in found:
            holder.children[at] = label.string[label.end() :]
        return
    # Clauses follow one another, as amounts such as 3.5 and 2.1 do not.
    clauses = {(label["clause"], int(label["last"]) - n) for n, (_, label, *_) in enumerate(found) if label["clause"]}
    if not clauses or len(clauses) == 1 < len(found):
        listing.tag, listing.attributes = "ul", listing.only("id") + listing.only("dir")


def _first_words(parent: Node) -> tuple[Node, int] | None:
    for at, child in enumerate(parent.children):
        if isinstance(child, str):
            if child.strip():
                return parent, at
        elif child.tag in ("ul", "ol", "math", "pre", "code", "table"):
            return child, -1
        elif inner := _first_words(child):
            return inner
    return None
