"""Pages that only send their reader on, by a meta refresh, a Refresh header, a script, a frame or their query."""

import re
from html import escape
from itertools import islice
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

from lxml.html import HtmlElement

from pagetext_common.urls import host_of, resolve
from pagetext_retriever.extract.html.body import Body
from pagetext_retriever.extract.html.framesets import main_frame
from pagetext_retriever.extract.html.notices import FORWARDING

_REFRESH = re.compile(r"""\s*(\d{1,9})?[\d.]*+\s*+[;,]?\s*+(?:url\s*=\s*)?(?:'([^']*)|"([^"]*)|(.*))""", re.I | re.S)
LONGEST_NOTICE = 1000
_LONGEST_STUB = 60_000
_SCRIPT = re.compile(r"<script\b[^>]{0,500}>([^<]*+(?:<(?!/script)[^<]*+)*+)", re.IGNORECASE)
_MOVES = re.compile(r"\blocation(?:\.href)?\s*=(?!=)|\blocation\.(?:replace|assign)\(")
_SENT = re.compile(rf"""(?:{_MOVES.pattern})\s*(["'])((?:(?!\1)[^\n]){{1,2000}})\1(?!\s*\+)""")
_STRING = re.compile(r"""(["'`])((?:(?!\1)[^\n]){1,2000})\1""")
_CONDITION = re.compile(r"\bif\b|&&|\|\||cookie|click|catch")
_ESCAPE = re.compile(r"\\(?:(/)|(?:u00|x)([2-7][0-9a-fA-F]))")
_REFERRER = re.compile(r"utm_\w+|ref(?:err?er)?|from|source|via", re.IGNORECASE)


class Refresh(NamedTuple):
    seconds: int
    url: str


def find_refresh(root: HtmlElement, header: str | None, url: str, base: str) -> Refresh | None:
    """One inside noscript is for browsers without scripts, and mostly leads to a page that complains of that."""
    metas = (meta for meta in root.iter("meta") if meta.get("http-equiv", "").strip().lower() == "refresh")
    stated = [(meta.get("content", ""), base) for meta in metas if next(meta.iterancestors("noscript"), None) is None]
    for value, relative_to in [(header or "", url), *stated[:5]]:
        parts = _REFRESH.match(value)
        target = resolve(relative_to, parts[2] or parts[3] or parts[4]) if parts else None
        if parts and target and target.partition("#")[0] != url.partition("#")[0]:
            return Refresh(int(parts[1] or 0), target)
    return None


def find_script_target(root: HtmlElement, source: str, url: str, base: str, *, is_wall: bool) -> Refresh | None:
    """Where a stub's script leads, if the page offers the same address in another way or does nothing else."""
    scripts = [code for code in _SCRIPT.findall(source) if "location" in code] if len(source) < _LONGEST_STUB else []
    if not any(map(_MOVES.search, scripts)):
        return None
    strings = {resolve(base, _unescaped(text)) for code in scripts for _, text in _STRING.findall(code)}
    offered = [resolve(base, link.get("href")) for link in islice(root.iter("a"), 30)]
    for meta in root.iter("meta"):
        if meta.get("http-equiv", "").lower() == "refresh" and (parts := _REFRESH.match(meta.get("content", ""))):
            offered.insert(0, resolve(base, parts[2] or parts[3] or parts[4]))
    targets = [target for target in offered if target and target in strings and urlsplit(target).path != "/"]
    if not is_wall and not _CONDITION.search(" ".join(scripts)):
        targets += [
            to for code in scripts for _, text in _SENT.findall(code) if (to := resolve(base, _unescaped(text)))
        ]
    return next((Refresh(0, to) for to in targets if to.partition("#")[0] != url.partition("#")[0]), None)


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda escape: escape[1] or chr(int(escape[2], 16)), text)


def find_frame(root: HtmlElement, base: str) -> Refresh | None:
    return Refresh(60, target) if (target := main_frame(root, base)) else None


def find_wrapped(root: HtmlElement, url: str, base: str, headline: str, body: Body) -> str | None:
    """The address in the query of a link wrapper: a page that is only a notice about leaving for that address."""
    query = urlsplit(url).query
    arguments = [("", unquote(query))] if query.startswith("http") else []
    lines = [] if body.is_outskirts else [line for line in body.text.splitlines() if line != headline]
    for name, value in arguments + parse_qsl(query)[:20]:
        target = resolve(url, value) if value.startswith(("/", "http://", "https://")) else None
        if not target or target == url or _REFERRER.fullmatch(name):
            continue
        links = [link for link in islice(root.iter("a"), 50) if resolve(base, link.get("href")) == target]
        offered = any(host_of(target) != host_of(url) or _stands_alone(link) for link in links)
        shown = offered or target in body.text or (bool(links) and f'href="{escape(target)}"' in body.html)
        announced = FORWARDING.said_in(f"{headline}\n{body.text}") > 0
        own = sum(len(line) for line in lines if value not in line and not FORWARDING.touches(line))
        if (shown or announced) and own < (400 if shown and announced else 150):
            return target
    return None


def _stands_alone(link: HtmlElement) -> bool:
    """Not as a part of the site's menus."""
    in_menu = next(link.iterancestors("li", "nav", "header", "footer"), None) is not None
    in_row = any(each is not None and each.tag == "a" for each in (link.getprevious(), link.getnext()))
    return not (in_menu or in_row) and link.get("href") != "/"


def only_forwards(refresh: Refresh, body: Body, *, is_wall: bool) -> bool:
    """The longer a page lets its reader stay, the less text it needs to count as an article."""
    # A soft 404 often sends its reader to the front page, which is not what was asked for.
    if is_wall and urlsplit(refresh.url).path == "/":
        return False
    own = sum(len(line) for line in body.text.split("\n") if len(line) > 200 or not FORWARDING.touches(line))
    if refresh.seconds > 15:
        return body.is_outskirts or not (body.text or body.has_media)
    return own < (200 if refresh.seconds <= 1 or f'href="{escape(refresh.url)}' in body.html else 60)
