"""Plain text, from the sanitised HTML."""

import re
from html import unescape

# The sanitiser writes every tag in one way, and escapes each quotation mark within a value.
_TAG = re.compile(r'<(/?\w+)(?: [\w-]+="[^"]*")*>')
_PARAGRAPHS = "header p h1 h2 h3 h4 h5 h6 blockquote figure figcaption pre table ul ol dl details hr".split()
_BREAKS = dict.fromkeys(_PARAGRAPHS, 2) | dict.fromkeys(("li", "dt", "dd", "tr", "caption", "summary"), 1)
_READINGS = re.compile(r"<(r[tp])>[^<]*</\1>")
_AFTER_DIGIT = re.compile(r"(?<=\d)<sup(?: [^>]*)?>(?:<a [^>]*>)?(\d+)")
_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


def to_text(html: str) -> str:
    """A blank line between paragraphs, a line for each list item or row, and a tab between cells."""
    html = _AFTER_DIGIT.sub(lambda mark: mark[1].translate(_RAISED), html) if "<sup" in html else html
    first, *rest = _TAG.split(_READINGS.sub("", html))
    parts, breaks, items, in_code, last = [first] if first else [], 0, 0, False, ""
    for tag, text in zip(rest[::2], rest[1::2], strict=True):
        name = tag.removeprefix("/")
        if name in ("li", "td", "th"):
            items += 1 if name == tag else -1
        in_code = tag == "pre" or (in_code and tag != "/pre")
        breaks = max(breaks, min(_BREAKS.get(name, int(name == "br")), 1 if items else 2))
        if tag in ("td", "th") and last != "tr":
            parts.append("\t")
            breaks = 0
        last = tag
        if text and (in_code or not text.isspace() or not breaks):
            parts += ("\n" * breaks, text if in_code or not breaks else text.lstrip())
            breaks = 0
    return unescape("".join(parts)).strip("\n").rstrip()
