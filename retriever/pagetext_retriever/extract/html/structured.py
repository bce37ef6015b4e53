"""The article's text or the recipe from JSON-LD, for pages that leave it to a script to show."""

import re
from dataclasses import replace
from html import escape, unescape

from pagetext_retriever.extract import trace
from pagetext_retriever.extract.html.body import Body, read_body
from pagetext_retriever.extract.html.clues import Clues, terms
from pagetext_retriever.extract.html.declared import Declared
from pagetext_retriever.extract.html.parse import parse

_TAG = re.compile(r"</(?:p|div|h\d|li|a|em|strong)>|<br ?/?>", re.IGNORECASE)
# A page that shows this much has its own body, and the longer text is likely padded with captions or code.
_OWN_CHARACTERS = 1500


def fuller_body(shown: Body, *, base: str, clues: Clues, id_prefix: str) -> Body:
    stated = clues.declared.article_body if len(shown.text) < _OWN_CHARACTERS else None
    if not stated or len(stated) <= 2 * len(shown.text):
        return shown
    if not _TAG.search(stated):
        # int() refuses a numeric entity of thousands of digits.
        stated = unescape(re.sub(r"&#\d{9,};?", "", stated))
    if not _TAG.search(stated):
        stated = "".join(f"<p>{escape(line)}</p>" for line in stated.splitlines() if line.strip())
    trace.note("choose", "the page shows little, so the text in its JSON-LD was read")
    root = parse(f"<div>{stated}")
    body = read_body(root, base=base, clues=clues, within=root.findall("body/*"), id_prefix=id_prefix)
    # A picture's page may describe itself in a line.
    return body if len(body.text) > 2 * len(shown.text) + 200 * shown.has_media else shown


def with_recipe(shown: Body, declared: Declared) -> Body | None:
    """Adds the ingredients or the steps, if the page does not show them."""
    if not declared.ingredients:
        return None
    words, html, lines = set(terms(shown.text)), "", []
    for tag, part in (("ul", declared.ingredients), ("ol", declared.steps)):
        wanted = set(terms(" ".join(part)))
        if len(wanted - words) > len(wanted) / 2:
            items = "\n".join(part).split("\n")
            html += f"<{tag}>{''.join(f'<li>{escape(item)}</li>' for item in items)}</{tag}>"
            lines += items
    return replace(shown, html=shown.html + html, text="\n".join([shown.text, *lines]).lstrip()) if lines else None
