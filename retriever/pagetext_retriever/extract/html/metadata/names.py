"""From a byline to the names in it."""

import re

from pagetext_retriever.extract.html.metadata.dates import find_days
from pagetext_retriever.extract.html.metadata.text import clean, key

_VERB = (
    r"written|authored|recipe|review|report|posted|published|submitted|started|words|story|text|article"
    r"|geschrieben|verfasst|erstellt|ein beitrag|veröffentlicht|écrit|publié|rédigé|escrito|publicado|scritto"
)
_CJK_LEAD = (
    r"(?:(?:取材|構成|写真)[・･&＆])?(?:作者|撰文|撰稿|著者|筆者|執筆者?|投稿者|ライター|文|글|작성자)(?:[・･](?:写真|撮影))?"
    r" ?[:：/／=＝|｜] ?|(?:本报|本報)?[记記]者[ :：/／]+"
)
LEAD = re.compile(
    rf"(?:(?:{_VERB}) )?(?:by|von|par|por)(?: ?: ?| |$)|(?:about|meet) the authors?:? ?"
    r"|(?:authors?|author\(s\)|autor(?:in|en|a)?|auteure?|автор|text|contributors?) ?[:：/] ?"
    rf"|{_CJK_LEAD}",
    re.IGNORECASE,
)
_LOWER_LEAD = re.compile(r"^(?:(?:di|door|av|af|de|from) (?=\S+ \S)|(?:vom|[Aa]uthor|[Aa]utor(?:in)?) )")
_ADDRESS = re.compile(r"(?:https?://|www\.)\S+|(?<!\S)\S*@\S+|\([^()]*\)|\[[^\[\]]*\]")
_END = re.compile(
    r"\s[\u3040-\u9fff\uac00-\ud7af]{1,6}[:：／＝]|\s[\u4e00-\u9fff]{1,2}/|[｜（）【】]"
    r"|\s[-–—]\s|[|•·⋅●∙]|\s(?:on|am|le|in|at|für|for|For(?= The)|vom)(?:\s|$)|(?:^|\s)\d+(?:[\s:.–-]|$)"
    r"|\b(?i:(?:last )?updated|published|posted|(?:medically )?reviewed|edited|aktualisiert|veröffentlicht)\b"
)
_BETWEEN = re.compile(r"\s*[,;、，]\s*(?:and |& )?|\s(?:and|und|et|y|e|&|with|и|/|\+|A(?:nd|ND)|UND)\s")
_ROLE = re.compile(
    r"\b(?:editor|writer|reporter|correspondent|contributor|columnist|director|manager|founder|officer|president"
    r"|expert|reviewer|specialist|analyst|professor|head of|ceo|cto"
    r"|redakteur(?:in)?|korrespondent(?:in)?|journalist(?:in|e)?)s?\b",
    re.IGNORECASE,
)
_TRAILING_ROLE = re.compile(rf"(?: (?:senior|staff|chief|contributing|managing|associate))* {_ROLE.pattern}$", re.I)
_OUTLET = re.compile(
    r"\b(?:news\w*|times|gazette|herald|tribune|journal|chronicle|magazine?|daily|weekly|observer|media|radio|network"
    r"|(?:associated|canadian|free) press|\w*zeitung|\w+(?:blatt|anzeiger)|nachrichten|diario|reuters|afp|dpa"
    r"|college|foundation|association)\b",
    re.IGNORECASE,
)
AFFILIATION = re.compile(
    r"\b(?:universi(?:t[yäéà]|dad)\w*|institut\w*|laborator\w+|(?:department|school|faculty|college|academy) of"
    r"|cent(?:er|re) for)\b|\w (?:road|avenue|building)$|\w \d{5}\b",
    re.IGNORECASE,
)
_DEGREE = re.compile(r"(?:[A-Z]\.?){2,5}(?:-[A-Z]+)?|Ph\.? ?D\.?|Psy\.?D\.?|[MB]\.?(?:Sc|Ed)\.?|Esq\.?")
_OF_THE = re.compile(r"^(?:(?:of|from|special to) )?(?:the )?", re.IGNORECASE)
_FULL_STOP = re.compile(r"(?<=[a-z]{3})(?<!Corp)\.$")
_SUFFIX = re.compile(r"(?:Jr|Sr|Inc|Ltd|LLC|II|III)\.?")
_NOBODY = re.compile(
    r"by|von|via|(?:topic|post|the)?authors?|autor(?:in)?|unknown|none|null|undefined|follow|share|home|about|profile"
    r"|(?:mon|tues|wednes|thurs|fri|satur|sun)day|(?:mon|diens|donners|frei|sams|sonn)tag|mittwoch|mon|tue|wed|thu|fri|sat"
    r"|\d*min(?:ute)?s?read|(?:read|learn|view|see)(?:more|all|bio|profile).*|last(?:updated?|modified)|log(?:in|out)|sign(?:in|up)?"
    r"|authors?(?:and|links).*|contributions|information|details|biography|affiliations?|abstract"
    r"|(?:tableof)?contents|relatedposts"
    r"|作者(?:简介|信息)?|关注|原创|发[表布]于|只看该作者|name|comments?|publisher|youtube|twitter|facebook|instagram|linkedin|github|bluesky|mastodon"
)
_PARTICLES = frozenset(
    {"al", "bin", "da", "de", "del", "den", "der", "di", "dos", "du", "la", "le", "van", "von", "zu"}
)


def split_authors(text: str) -> list[str]:
    """Each name in a byline, without the words, roles, addresses and dates around it."""
    names: list[str] = []
    after_role = False
    for part in _BETWEEN.split(_names_only(clean(text, 600))):
        # An agency or an outlet follows a slash: "Ada Quill/Wire".
        name = re.sub(r"(?<= )(\S+)/\S*$", r"\1", part).strip(" ,:;/-–—*")
        name = _FULL_STOP.sub("", name)
        if names and _SUFFIX.fullmatch(name):
            names[-1] += f", {name}"
            continue
        if (bare := _TRAILING_ROLE.sub("", name)).count(" ") == 1 and not names:
            name = bare
        if names and (_ROLE.search(name) or _DEGREE.fullmatch(name)):
            after_role = bool(_ROLE.search(name))
        elif names and is_person(names[0]) and (_OUTLET.search(name) or AFFILIATION.search(name) or name.islower()):
            after_role = True
        elif _is_name(name) and not (names and name.startswith("The ")) and (is_person(name) or not after_role):
            names.append(name)
    return distinct(names)


def without_site(names: list[str], sites: set[str]) -> list[str]:
    """A byline's names less the site's own, where that follows an author. `sites` holds the keys of its spellings."""
    if not names or not sites:
        return names
    # A blog may bear its owner's name, and the owner may be a co-author.
    others = [name for name in names[1:] if key(name) not in sites or is_person(name)]
    return distinct([_before_site(name, sites) for name in (names[0], *others)])


def _before_site(name: str, sites: set[str]) -> str:
    parts = name.split()
    for at in range(2, len(parts)):
        rest = _OF_THE.sub("", " ".join(parts[at:]))
        # One short word may be a surname that the site shares.
        if key(rest) in sites and len(rest) > 5 and is_person(person := " ".join(parts[:at])):
            return person
    return name


def distinct(names: list[str]) -> list[str]:
    first: dict[str, str] = {}
    for name in names:
        first.setdefault(key(name), name)
    return list(first.values())[:500]


def is_person(name: str) -> bool:
    """Whether a name has the shape of a person's: a few words, each with a capital."""
    parts = [part for part in name.split() if part not in _PARTICLES]
    shaped = 2 <= len(parts) <= 4 and all(part[0].isalpha() and not part.islower() for part in parts)
    return shaped and not (_ROLE.search(name) or AFFILIATION.search(name) or re.search(r"[:!?]", name))


def _names_only(text: str) -> str:
    text = " ".join(_ADDRESS.sub(" ", text).split()).lstrip("-–—|•·/ ")
    lead = LEAD.match(text)
    text = text[lead.end() :] if lead else _LOWER_LEAD.sub("", text)
    text = text[: next((start for start, _, _ in find_days(text)), None)]
    text = _END.split(text, maxsplit=1)[0]
    inverted = re.fullmatch(r"(\w[\w'’-]+), (\w[\w-]+(?: \w\.)?)", text)
    if inverted and inverted[2].istitle() and not _ROLE.search(text) and not _SUFFIX.fullmatch(inverted[2]):
        return f"{inverted[2]} {inverted[1]}"
    return text


def _is_name(name: str) -> bool:
    return (
        1 < len(name) <= 70 and name.count(" ") < 6 and any(map(str.isalpha, name)) and not _NOBODY.fullmatch(key(name))
    )
