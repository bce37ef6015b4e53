"""Plain text and Markdown, both from the sanitised HTML."""

import re
from html import unescape

from html_to_markdown import ConversionOptions, PreprocessingOptions, convert

# The sanitiser writes every tag in one way, and escapes each quotation mark within a value.
_TAG = re.compile(r'<(/?\w+)(?: [\w-]+="[^"]*")*>')
_PARAGRAPHS = "header p h1 h2 h3 h4 h5 h6 blockquote figure figcaption pre table ul ol dl details hr".split()
_BREAKS = dict.fromkeys(_PARAGRAPHS, 2) | dict.fromkeys(("li", "dt", "dd", "tr", "caption", "summary"), 1)
_READINGS = re.compile(r"<(r[tp])>[^<]*</\1>")

_MARKDOWN = ConversionOptions(
    escape_misc=True,
    escape_asterisks=True,
    escape_underscores=True,
    extract_metadata=False,
    compact_tables=True,
    br_in_tables=True,
    sub_symbol="<sub>",
    sup_symbol="<sup>",
    preprocessing=PreprocessingOptions(enabled=False),
)
# Within a word, these marks mean nothing to Markdown. Code is matched so that it is passed over.
_IDLE_ESCAPE = re.compile(r"(\\[\\`]|(?P<fence>`++)[\s\S]*?(?P=fence))|(?<=\w)\\(?=[-=+])")


def to_text(html: str) -> str:
    """A blank line between paragraphs, a line for each list item or row, and a tab between cells."""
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


def to_markdown(html: str) -> str:
    return _IDLE_ESCAPE.sub(lambda match: match[1] or "", convert(html, _MARKDOWN).content or "")
