"""Pages that only send their reader on, by a meta refresh, a Refresh header, a script or a frame."""

import re
from html import escape
from itertools import islice
from typing import NamedTuple
from urllib.parse import urlsplit

from lxml.html import HtmlElement

from pagetext_common.urls import resolve
from pagetext_retriever.extract.html.body import Body
from pagetext_retriever.extract.html.notices import FORWARDING
from pagetext_retriever.extract.html.repair.embeds import is_player

_REFRESH = re.compile(r"""\s*(\d{1,9})?[\d.]*+\s*+[;,]?\s*+(?:url\s*=\s*)?(?:'([^']*)|"([^"]*)|(.*))""", re.I | re.S)
LONGEST_NOTICE = 1000
_LONGEST_STUB = 60_000
_SCRIPT = re.compile(r"<script\b[^>]{0,500}>([^<]*+(?:<(?!/script)[^<]*+)*+)", re.IGNORECASE)
_MOVES = re.compile(r"\blocation(?:\.href)?\s*=(?!=)|\blocation\.(?:replace|assign)\(")
_SENT = re.compile(rf"""(?:{_MOVES.pattern})\s*(["'])((?:(?!\1)[^\n]){{1,2000}})\1(?!\s*\+)""")
_STRING = re.compile(r"""(["'`])((?:(?!\1)[^\n]){1,2000})\1""")
_CONDITION = re.compile(r"\bif\b|&&|\|\||cookie|click|catch")
_ESCAPE = re.compile(r"\\(?:(/)|(?:u00|x)([2-7][0-9a-fA-F]))")
_UNSEEN_FRAME = re.compile(r"hidden=|display:\s*none|visibility:\s*hidden|(?<!-)(?:width|height)[=:]\s*\d{1,2}(?:px)?;")
_MAIN_FRAME = re.compile(r"main|content|body|article", re.IGNORECASE)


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
    """The frame that may be all there is to the page. Read this before repairs, which drop frames."""
    frames = [
        frame
        for frame in islice(root.iter("iframe", "frame"), 10)
        if next(frame.iterancestors("noscript"), None) is None
        and not is_player(frame.get("src", ""))
        and not _UNSEEN_FRAME.search(" ".join(f"{name}={value};" for name, value in frame.items()))
    ]
    named = [frame for frame in frames if _MAIN_FRAME.search(f"{frame.get('name')} {frame.get('id')}")]
    frames = named or (frames[-1:] if all(frame.tag == "frame" for frame in frames) else frames)
    target = resolve(base, frames[0].get("src")) if len(frames) == 1 else None
    return Refresh(60, target) if target else None


def only_forwards(refresh: Refresh, body: Body, *, is_wall: bool) -> bool:
    """The longer a page lets its reader stay, the less text it needs to count as an article."""
    # A soft 404 often sends its reader to the front page, which is not what was asked for.
    if is_wall and urlsplit(refresh.url).path == "/":
        return False
    own = sum(len(line) for line in body.text.split("\n") if len(line) > 200 or not FORWARDING.touches(line))
    if refresh.seconds > 15:
        return not body.text and not body.has_media
    return own < (200 if refresh.seconds <= 1 or f'href="{escape(refresh.url)}' in body.html else 60)
