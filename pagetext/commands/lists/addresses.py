"""Whether a line or a cell is a web link and nothing else. Whatever passes is sent to a site."""

import re
import unicodedata

from pagetext_common.errors import SetupError

# The page's links.js tidies a line in the same way.
_INVISIBLE = re.compile("[\ufeff\u200b\u200e\u200f\u202a-\u202e]")
_FULL_WIDTH = re.compile("ｈｔｔｐｓ?：／／[！-～]+|https?：(?:／／|//)", re.IGNORECASE)
_WRAPPED = re.compile(r'^(?:<([^<>]+)>|"([^"]+)"|\[[^\[\]]*\]\((\S+)\))$')
_AMPERSAND = re.compile(r"&(?:amp|#0*38|#x0*26);", re.IGNORECASE)
_SECOND_LINK = re.compile(r"[\s,;|\uff0c\uff1b、]\W?(?:https?://|www\.|[\w-]+\.[a-z.]{2,}/)|\t", re.IGNORECASE)
_SPACED_FILE = re.compile(r"\S*[^/\s]/\S*[^/\s] [^/]*\.(?:x?html?|pdf|txt)", re.IGNORECASE)
_FILE_NAME = (
    r"[^/]*\.(?:[jt]sx?|json|txt|pdf|x?html?|css|[ct]sv|xml|php|exe|docx?|pptx?|xlsx?|ods|png|jpe?g)(?:[/?#]|$)"
)

_LETTER = r"[^\s!-@\[-`{-~，；、]"  # \w lacks the vowel signs of many scripts.
_LABEL = rf"(?>{_LETTER}|[\d_-])++"
_HOST = rf"(?:{_LABEL}\.)+{_LETTER}{_LABEL}\.?|localhost|\d+(?:\.\d+){{3}}|\[[\da-f:]+\]|{_LETTER}{_LABEL}(?=:\d+/)"
_WEB_LINK = re.compile(rf"https?:\S|(?!{_FILE_NAME})(?://)?(?:{_HOST})(?::\d+)?(?:[/?#]|$)", re.IGNORECASE)
_ANY_LINK = re.compile(r"://|\w\.\w+/")
# These may hold spaces, commas and other addresses of their own.
_OTHER_SCHEME = re.compile(r"(?:javascript|data|place|mailto|file):\S|javascript: ?\w+[.(]", re.IGNORECASE)
# What readers write for an e-mail or an upload.
_MADE_UP = re.compile(r"https://(?:omnivore\.app/no_url|readwise\.io/reader/document_raw_content/)")

_SEPARATOR = re.compile(r"[,;|\t]")
_SEPARATOR_IN_HOST = re.compile(r"(?>https?:/*)?+[^/?#]*[,;|，；]", re.IGNORECASE)
_CELLS = re.compile(
    r"""
      ^[^,;|]*+[,;|].*[\s"] | \s\s                              # Words or quotes after a separator, or columns.
    | (?<!\d)[,;|]{2} | [,;|]{2}(?!\d)                          # An empty cell, but not /0,,123,00.html.
    | (?<![=,]\d{10})[,;|\s] (?: 1\d{9}(?:\d{3}){0,2} | \d{4}-\d\d-\d\d(?:T[\d:.+Z-]+)? | \[[^\]]*\] ) (?:[,;|\s]|$)
    """,
    re.VERBOSE,
)
_LIST_IN_QUERY = re.compile(r"(?<=[?&])[^=&,;|]+=[a-z_.-]+(?:[,|][a-z_.-]+)+(?=&|$)")
_WORD_CELL = re.compile(r"[,;|](?:[^\W\d_][^,;|=]*+(?!=)|$)")
_FILE_AT_END = re.compile(r"\.(?:[sx]?html?|php|aspx?|pdf|jpe?g|png|gif|webp)(?:\?|$)", re.IGNORECASE)


def tidied(text: str) -> str:
    return _FULL_WIDTH.sub(lambda wide: unicodedata.normalize("NFKC", wide[0]), _INVISIBLE.sub("", text)).strip()


def holds_link(text: str) -> bool:
    return bool(_ANY_LINK.search(text)) or any(_WEB_LINK.match(cell.strip(' "')) for cell in _SEPARATOR.split(text))


def refusal_of(url: str, place: str) -> str:
    return "" if _WEB_LINK.match(url) and not _MADE_UP.match(url) else f"{place} holds no web link"


def url_in_line(line: str, place: str) -> str:
    """Nothing but the line's end shows where its URL ends, so a row of a table has to be told from a URL's commas."""
    url = _unwrapped(line)
    if _OTHER_SCHEME.match(url) or not holds_link(url):
        return url
    is_marked = _WRAPPED.match(line) and not line.startswith('"')
    is_row = _SEPARATOR_IN_HOST.match(url) or (not is_marked and (_CELLS.search(url) or _has_word_cell(url)))
    if is_row or _SECOND_LINK.search(url) or (not is_marked and _may_have_note(url)):
        raise SetupError(
            f"{place} holds more than a URL. Put one URL on each line, or give a table with its header row, "
            "where a column is named url. If the line is one URL, put it in <>."
        )
    return url


def refuse_row_in_cell(url: str, place: str) -> None:
    """A spreadsheet may have put a whole row in one cell."""
    if _WEB_LINK.match(url) and _CELLS.search(url):
        raise _more_than_a_url(place)


def url_in_field(field: str, place: str) -> str:
    url = _unwrapped(tidied(field))
    if _OTHER_SCHEME.match(url) or not holds_link(url):
        return url
    if _may_have_note(url) or _SEPARATOR_IN_HOST.match(url) or _SECOND_LINK.search(url):
        raise _more_than_a_url(place)
    return url


def _may_have_note(url: str) -> bool:
    return bool(re.search(r"\s", url)) and not _SPACED_FILE.fullmatch(url)


def _more_than_a_url(place: str) -> SetupError:
    return SetupError(
        f"{place} has more than a URL where its link belongs. "
        "Leave only the link there. If it is one URL, write a space as %20 and a comma as %2C."
    )


def _unwrapped(text: str) -> str:
    return _AMPERSAND.sub("&", _WRAPPED.sub(r"\1\2\3", text)).strip()


def _has_word_cell(url: str) -> bool:
    """`/a,Canals` may be a link and its title. `?fields=id,name` and `/7,canals.html` are links."""
    sent = _LIST_IN_QUERY.sub("", url if re.search("#[/!]", url) else url.partition("#")[0])
    words = _WORD_CELL.finditer(sent)
    return any(word[0][1:].istitle() or not _FILE_AT_END.search(sent, word.start()) for word in words)
