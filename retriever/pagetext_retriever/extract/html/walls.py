"""Pages that stand in an article's place: bot checks, consent and sign-in walls, soft 404s, outages and script shells.

No one sign decides, since an article may quote a wall's words, and any page may carry a banner or a login box.
"""

import re
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple, Self

from lxml import etree
from lxml.html import HtmlElement

from pagetext_common.article import Metadata
from pagetext_common.errors import OPEN_IT, Code, PageError
from pagetext_retriever.extract.draft import Shell
from pagetext_retriever.extract.html.body import Body
from pagetext_retriever.extract.html.metadata.text import key, text_of, tidy
from pagetext_retriever.extract.html.notices import (
    BOT_WALL,
    CHALLENGE,
    CONSENT,
    MISSING,
    OUTAGE,
    SCRIPT,
    SIGN_IN,
    Notice,
    asks_proof_of_work,
)


class _Wall(NamedTuple):
    notice: Notice
    usual_characters: int
    code: Code
    message: str


_WALLS = (
    _Wall(CHALLENGE, 450, Code.BLOCKED, BOT_WALL),
    _Wall(MISSING, 400, Code.NOT_FOUND, "The site answered that there is nothing at this address. Check the link."),
    _Wall(OUTAGE, 400, Code.UNREACHABLE, "The site answered with a notice that it is down. Try again later."),
    _Wall(CONSENT, 2000, Code.BLOCKED, f"The site asks for consent to cookies before it shows the page. {OPEN_IT}"),
    _Wall(SIGN_IN, 450, Code.BLOCKED, f"The site asks for a sign-in before it shows the page. {OPEN_IT}"),
)
_ENOUGH_POINTS = 3
_LONGEST_SHELL = 300
_STRAY_LINE = 80
_TITLE_PARTS = re.compile(r"\s[-–—·•»/]\s|::|[|｜‹]")
_MOUNT = re.compile(
    r"""<(?:div|main)[^<>]{0,200}\bid=["']?(?:root|app|__next|__nuxt|___gatsby|svelte|mount|main|content|application|(?:react|vue|app)[-_]\w+)\b[^<>]{0,200}>\s*</|<app-root"""
)
_SCRIPT = re.compile(r"<script\b(?![^<>]{0,200}ld\+json)", re.IGNORECASE)
_FEW_LINKS, _LONGEST_CHALLENGE = 10, 200_000
# Scripts and tags, but not text, in which an article may quote them. Links and pictures may have any name.
_CODE = re.compile(r"<script\b[^<]*+(?:<(?!/script)[^<]*+)*+|<(?!a\b|img\b|meta\b|link\b)\w[^<>]*+", re.IGNORECASE)
_PUZZLE = re.compile(r"difficulty|altcha|hashcash|proof.?of.?work|\bpow[-_./]|[-_/]pow\b", re.IGNORECASE)
_DIFFICULTY = re.compile(r"""difficulty["']?\s*[:=]\s*["']?\d""", re.IGNORECASE)
_HASH_INPUT = re.compile(r"""sha-?256|(?:challenge|salt|seed|prefix)["']?\s*[:=]\s*["'][\w+/=-]+["']""", re.IGNORECASE)
_THIN, _THIN_BESIDE_MOUNT = 500, 1500
_OWN_PROSE = etree.XPath("boolean((//h1|//h2|//p|//pre)[not(ancestor::*[self::header|self::footer|self::nav])])")


@dataclass(frozen=True, slots=True)
class Signs:
    """What repair would take out of the tree."""

    source: str
    title: str
    headline: str
    in_article: bool
    unindexed: bool
    asks_password: bool
    has_menus: bool
    buttons: list[HtmlElement]

    @classmethod
    def of(cls, root: HtmlElement, source: str) -> Self:
        title = next((tidy(title.text or "", 300) for title in root.iter("title")), "")
        headings = (heading for tag in ("h1", "h2") for heading in islice(root.iter(tag), 3))
        # A heading that is a link is a masthead or a teaser.
        heading = next((each for each in headings if each.find("a") is None), None)
        return cls(
            source,
            title,
            "" if heading is None else text_of(heading)[:300],
            heading is not None and next(heading.iterancestors("article"), None) is not None,
            any(meta.get("name") == "robots" and "noindex" in meta.get("content", "") for meta in root.iter("meta")),
            any(field.get("type", "").lower() == "password" for field in islice(root.iter("input"), 50)),
            next(islice(root.iter("a"), _FEW_LINKS, None), None) is not None,
            list(islice(root.iter("button"), 20)),
        )


def find_wall(root: HtmlElement, signs: Signs, metadata: Metadata, body: Body) -> PageError | None:
    if asks_proof_of_work(signs.source) or _is_bare_challenge(signs, metadata):
        return PageError(Code.BLOCKED, BOT_WALL)
    walls = (wall for wall in _WALLS if len(body.text) <= 4 * wall.usual_characters)
    scored = [(_points(wall, root, signs, metadata, body), wall) for wall in walls]
    points, wall = max(scored, key=lambda pair: pair[0], default=(0, None))
    if wall and points >= _ENOUGH_POINTS:
        return PageError(wall.code, wall.message)
    if _is_shell(root, signs, body):
        return Shell(Code.NO_CONTENT, "The page is empty until its scripts run.")
    if body.is_outskirts:
        failure = Shell if _SCRIPT.search(signs.source) else PageError
        return failure(Code.NO_CONTENT, f"The page has a heading, menus or a footer, but no article. {OPEN_IT}")
    return None


def _is_bare_challenge(signs: Signs, metadata: Metadata) -> bool:
    """A page with no menus that runs a bot check's code is one, however long its explanation."""
    if signs.has_menus or signs.in_article or metadata.published:
        return False
    code = " ".join(_CODE.findall(signs.source[:_LONGEST_CHALLENGE]))
    marked, puzzle = CHALLENGE.marks(code), _PUZZLE.search(code) is not None
    if not (marked or puzzle):
        return False
    named = any(CHALLENGE.names(name) or CHALLENGE.said_in(name) for name in (signs.title, signs.headline))
    # A quiz has a difficulty too, and a form may have a puzzle of its own.
    solves = _DIFFICULTY.search(code) is not None and _HASH_INPUT.search(code) is not None
    return named or (signs.unindexed and (marked or solves))


def _points(wall: _Wall, root: HtmlElement, signs: Signs, metadata: Metadata, body: Body) -> float:
    notice, text = wall.notice, body.text
    named = notice.names(signs.headline) or any(map(notice.names, _title_parts(signs, metadata)))
    placed = notice.is_at(metadata.url)
    if len(text) > wall.usual_characters and not (named or placed or notice is CONSENT):
        return 0
    # Of a wall, the choice of blocks may keep nothing, or only the furniture around it.
    whole_page = named or placed or not (text or body.has_media)
    phrases = notice.said_in(f"{signs.headline}\n{text[:1500]}\n{_opening(root) if whole_page else ''}")
    points = 2.0 * named + (min(phrases + 1, 3) if phrases else 0) + placed + 4 * notice.marks(signs.source)
    if not points:
        return 0
    points += named and signs.unindexed
    points += signs.asks_password if notice is SIGN_IN else notice is CONSENT and _asks_consent(signs)
    lines = (line for line in text.split("\n") if len(line) > 30)
    other_characters = sum(len(line) for line in lines if not notice.touches(line))
    if other_characters <= len(text) / 5:
        points += 1 + notice.dwells_on(f"{signs.headline} {text}")
    elif other_characters > _STRAY_LINE:
        points -= other_characters / 200
    points -= 2 * max(len(text) / wall.usual_characters - 1, 0)
    points -= bool(metadata.published) / 2 + bool(metadata.authors) / 2
    return points - (0 if named else signs.in_article / 2 + _headline_weight(notice, signs, metadata))


def _title_parts(signs: Signs, metadata: Metadata) -> list[str]:
    """Not the site's name, which may be anything."""
    parts = _TITLE_PARTS.split(signs.title)[:4]
    if len(parts) > 1 and signs.headline and key(signs.headline) == key(parts[0]) != key(metadata.site_name or ""):
        return parts[:1]
    return parts


def _headline_weight(notice: Notice, signs: Signs, metadata: Metadata) -> float:
    """A page that has a headline of its own is likely to have a story too."""
    headline = signs.headline
    if " " not in headline or key(headline) == key(metadata.site_name or ""):
        return 0
    if notice.touches(headline):
        return 0 if headline.count(" ") <= 4 else 0.5 if notice.said_in(headline) else 1
    return 1.5 if key(headline) in key(signs.title) else 0.5


def _asks_consent(signs: Signs) -> bool:
    return any(CONSENT.touches(text_of(button)) for button in signs.buttons)


def _opening(root: HtmlElement) -> str:
    body = root.find("body")
    pieces = () if body is None else islice(filter(str.strip, body.itertext()), 300)
    return " ".join(piece[:500] for piece in pieces)[:4000]


def has_mount(source: str) -> bool:
    """Whether the page has an empty element for a script to draw it in."""
    return _MOUNT.search(source) is not None


def is_thin(source: str, body: Body) -> bool:
    if len(body.text) >= _THIN_BESIDE_MOUNT or not _SCRIPT.search(source):
        return False
    return len(body.text) < _THIN or has_mount(source)


def _is_shell(root: HtmlElement, signs: Signs, body: Body) -> bool:
    if len(body.text) > _LONGEST_SHELL or (body.has_media and not body.text) or not _SCRIPT.search(signs.source):
        return False
    lines = [line for line in body.text.splitlines() if line != signs.headline or len(line) > 150]
    if signs.in_article and lines and not SCRIPT.touches(lines[0][:12]):
        return False
    waiting = [line for line in lines if SCRIPT.said_in(line) or (len(line) < 40 and SCRIPT.touches(line))]
    if sum(map(len, lines)) - sum(map(len, waiting)) <= (30 if waiting else 0):
        return bool(waiting) or not body.has_media
    if body.has_media or not has_mount(signs.source):
        return False
    # With no headline, a line or two around an empty mount point are the page's frame.
    return not _OWN_PROSE(root) or (not signs.headline and len(lines) < 4)
