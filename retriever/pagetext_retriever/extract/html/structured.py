"""The article's text from JSON-LD, for pages that leave it to a script to show."""

import re
from html import escape, unescape

from pagetext_retriever.extract import trace
from pagetext_retriever.extract.html.body import Body, read_body
from pagetext_retriever.extract.html.clues import Clues
from pagetext_retriever.extract.html.metadata import LinkedData
from pagetext_retriever.extract.html.parse import parse

_TAG = re.compile(r"</(?:p|div|h\d|li|a|em|strong)>|<br ?/?>", re.IGNORECASE)
# A page that shows this much has its own body, and the longer text is likely padded with captions or code.
_OWN_CHARACTERS = 1500


def fuller_body(shown: Body, linked: LinkedData, *, base: str, clues: Clues, id_prefix: str) -> Body:
    stated = linked.article_body if len(shown.text) < _OWN_CHARACTERS else None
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
