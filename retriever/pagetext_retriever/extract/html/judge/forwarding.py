"""Pages that only send their reader on, by a meta refresh, a Refresh header, a script, a frame or their query."""

import re
from urllib.parse import parse_qsl, unquote, urlsplit

from lxml.html import HtmlElement

from pagetext_common.urls import host_of, resolve
from pagetext_retriever.extract.html.body import Body
from pagetext_retriever.extract.html.judge.notices import FORWARDING
from pagetext_retriever.extract.html.judge.signs import Signs

_REFRESH = re.compile(r"""\s*(\d{1,9})?[\d.]*+\s*+[;,]?\s*+(?:url\s*=\s*)?(?:'([^']*)|"([^"]*)|(.*))""", re.I | re.S)
_LONGEST_NOTICE, _LONGEST_STUB = 1000, 60_000
_SCRIPT = re.compile(r"<script\b[^>]{0,500}>([^<]*+(?><(?!/script)[^<]*+)*+)", re.IGNORECASE)
_MOVES = re.compile(r"\blocation(?:\.href)?\s*=(?!=)|\blocation\.(?:replace|assign)\(")
_SENT = re.compile(rf"""(?:{_MOVES.pattern})\s*(["'])((?:(?!\1)[^\n]){{1,2000}})\1(?!\s*\+)""")
_STRING = re.compile(r"""(["'`])((?:(?!\1)[^\n]){1,2000})\1""")
_CONDITION = re.compile(r"\bif\b|&&|\|\||cookie|click|catch")
_ESCAPE = re.compile(r"\\(?:(/)|(?:u00|x)([2-7][0-9a-fA-F]))")
_REFERRER = re.compile(r"utm_\w+|ref(?:err?er)?|from|source|via", re.IGNORECASE)


def find_target(signs: Signs, body: Body, *, is_wall: bool) -> str | None:
    if len(body.text) > _LONGEST_NOTICE:
        return None
    url, is_blank = signs.metadata.url, body.is_outskirts or not (body.text or body.has_media)
    stated = [_refresh(value, signs.base) for value, is_obeyed in signs.refreshes.items() if is_obeyed]
    moves = [_refresh(signs.refresh_header or "", url), *stated, *((0, to) for to in _script_targets(signs, is_wall))]
    seconds, target = next((move for move in moves if move[1].partition("#")[0] not in ("", url)), (0, ""))
    # A soft 404 often sends its reader to the front page, which is not what was asked for.
    if target and not (is_wall and urlsplit(target).path == "/"):
        own = sum(len(line) for line in body.text.split("\n") if len(line) > 200 or not FORWARDING.touches(line))
        # The longer a page lets its reader stay, the less text it needs to count as an article.
        if is_blank or (seconds <= 15 and own < (200 if seconds <= 1 or _links_to(signs, target) else 60)):
            return target
    if is_wall:
        return None
    if is_blank and signs.frame and signs.frame != url and not signs.has_mount:
        return signs.frame
    return None if signs.declared.is_article or signs.in_article or signs.metadata.published else _wrapped(signs, body)


def _refresh(value: str, base: str) -> tuple[int, str]:
    """Its seconds, and its address if it has one."""
    parts = _REFRESH.match(value)
    return (int(parts[1] or 0), resolve(base, parts[2] or parts[3] or parts[4]) or "") if parts else (0, "")


def _script_targets(signs: Signs, is_wall: bool) -> list[str]:
    """Where a stub's script leads, if the page offers the same address in another way or does nothing else."""
    found = _SCRIPT.findall(signs.source) if len(signs.source) < _LONGEST_STUB else []
    code, base = "\n".join(script for script in found if "location" in script), signs.base
    if not _MOVES.search(code):
        return []
    code = _ESCAPE.sub(lambda escape: escape[1] or chr(int(escape[2], 16)), code)
    strings = {resolve(base, text) for _, text in _STRING.findall(code)}
    offered = [_refresh(value, base)[1] for value in signs.refreshes]
    offered += [resolve(base, link.get("href")) or "" for link in signs.index.tagged("a")[:30]]
    sent = [] if is_wall or _CONDITION.search(code) else [resolve(base, text) or "" for _, text in _SENT.findall(code)]
    return [target for target in offered if target in strings and urlsplit(target).path != "/"] + sent


def _wrapped(signs: Signs, body: Body) -> str | None:
    """The address in the query of a link wrapper: a page that is only a notice about leaving for that address."""
    query = urlsplit(url := signs.metadata.url).query
    arguments = [("", unquote(query))] if query.startswith("http") else []
    lines = [] if body.is_outskirts else [line for line in body.text.splitlines() if line != signs.headline]
    for name, value in arguments + parse_qsl(query)[:20]:
        target = resolve(url, value) if value.startswith(("/", "http://", "https://")) else None
        if not target or target == url or _REFERRER.fullmatch(name):
            continue
        offered = any(host_of(target) != host_of(url) or _stands_alone(link) for link in _links_to(signs, target))
        shown = offered or target in body.text
        announced = FORWARDING.said_in(f"{signs.headline}\n{body.text or signs.opening}") > 0
        own = sum(len(line) for line in lines if value not in line and not FORWARDING.touches(line))
        if (shown or announced) and own < (400 if shown and announced else 150):
            return target
    return None


def _links_to(signs: Signs, target: str) -> list[HtmlElement]:
    return [link for link in signs.index.tagged("a")[:50] if resolve(signs.base, link.get("href")) == target]


def _stands_alone(link: HtmlElement) -> bool:
    """Not as a part of the site's menus."""
    in_menu = next(link.iterancestors("li", "nav", "header", "footer"), None) is not None
    in_row = any(each is not None and each.tag == "a" for each in (link.getprevious(), link.getnext()))
    return not (in_menu or in_row) and link.get("href") != "/"
