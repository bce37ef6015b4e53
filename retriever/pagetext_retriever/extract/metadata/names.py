"""From a byline to the names in it."""

import re

from pagetext_retriever.extract.metadata.dates import find_days
from pagetext_retriever.extract.metadata.text import clean, key

_VERB = r"written|posted|published|submitted|started|words|story|text|article|geschrieben|verfasst|erstellt|ein beitrag"
_VERB += r"|veröffentlicht|écrit|publié|rédigé|escrito|publicado|scritto"
LEAD = re.compile(
    rf"(?:(?:{_VERB}) )?(?:by|von|par|por)\b:? ?|(?:about|meet) the authors?:? ?"
    r"|(?:authors?|author\(s\)|autor(?:in|en|a)?|auteure?|автор|text|作者|记者|文) ?[:：/] ?",
    re.IGNORECASE,
)
_LOWER_LEAD = re.compile(r"^(?:(?:di|door|av|af|de|from) (?=\S+ \S)|(?:[Aa]uthor|[Aa]utor(?:in)?) )")
_ADDRESS = re.compile(r"(?:https?://|www\.)\S+|(?<!\S)\S*@\S+|\([^()]*\)|\[[^\[\]]*\]")
_END = re.compile(
    r"\s[-–—]\s|[|•·]|\s(?:on|am|le|in|at|für|for|vom)(?:\s|$)|\s\d+(?:[\s:.]|$)"
    r"|\b(?i:(?:last )?updated|published|posted|(?:medically )?reviewed|edited|aktualisiert|veröffentlicht)\b"
)
_BETWEEN = re.compile(r"\s*[,;、，]\s*(?:and |& )?|\s(?:and|und|et|y|e|&|with|и|/|\+|AND|UND)\s")
_ROLE = re.compile(
    r"\b(?:editor|writer|reporter|correspondent|contributor|columnist|director|manager|founder|officer|president"
    r"|specialist|analyst|professor|head of|ceo|cto|redakteur(?:in)?|korrespondent(?:in)?|journalist(?:in|e)?)s?\b",
    re.IGNORECASE,
)
_TRAILING_ROLE = re.compile(rf"(?: (?:senior|staff|chief|contributing|managing|associate))* {_ROLE.pattern}$", re.I)
_DEGREE = re.compile(r"(?:[A-Z]\.?){2,5}(?:-[A-Z]+)?|Ph\.? ?D\.?|Psy\.?D\.?|[MB]\.?(?:Sc|Ed)\.?|Esq\.?")
_SUFFIX = re.compile(r"(?:Jr|Sr|Inc|Ltd|LLC|II|III)\.?")
_NOBODY = frozenset(
    {"by", "von", "author", "authors", "autor", "unknown", "none", "null", "undefined", "follow", "share"}
)


def split_authors(text: str) -> list[str]:
    """Each name in a byline, without the words, roles, addresses and dates around it."""
    names: list[str] = []
    for part in _BETWEEN.split(_names_only(clean(text, 600))):
        name = part.strip(" ,:;/-–—*")
        if names and _SUFFIX.fullmatch(name):
            names[-1] += f", {name}"
            continue
        if (bare := _TRAILING_ROLE.sub("", name)).count(" ") == 1 and not names:
            name = bare
        if _is_name(name) and not (names and (_ROLE.search(name) or _DEGREE.fullmatch(name))):
            names.append(name)
    return distinct(names)


def distinct(names: list[str]) -> list[str]:
    first: dict[str, str] = {}
    for name in names:
        first.setdefault(key(name), name)
    return list(first.values())[:50]


def _names_only(text: str) -> str:
    text = " ".join(_ADDRESS.sub(" ", text).split()).lstrip("-–—|•·/ ")
    lead = LEAD.match(text)
    text = text[lead.end() :] if lead else _LOWER_LEAD.sub("", text)
    text = text[: next((start for start, _, _ in find_days(text)), None)]
    return _END.split(text, maxsplit=1)[0]


def _is_name(name: str) -> bool:
    return 1 < len(name) <= 70 and name.count(" ") < 6 and any(map(str.isalpha, name)) and key(name) not in _NOBODY
