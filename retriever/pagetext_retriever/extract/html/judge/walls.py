"""Pages that stand in an article's place: bot checks, consent and sign-in walls, soft 404s and outages.

No one sign decides, since an article may quote a wall's words, and any page may carry a banner or a login box.
"""

import re
from typing import NamedTuple

from pagetext_common.errors import OPEN_IT, Code, PageError
from pagetext_retriever.extract.html.body import Body
from pagetext_retriever.extract.html.judge import notices
from pagetext_retriever.extract.html.judge.notices import CHALLENGE, CONSENT, MISSING, OUTAGE, SIGN_IN
from pagetext_retriever.extract.html.judge.signs import Signs
from pagetext_retriever.extract.html.metadata.text import key, text_of


class _Wall(NamedTuple):
    notice: notices.Notice
    usual_characters: int
    code: Code
    message: str


_WALLS = (
    _Wall(CHALLENGE, 450, Code.BLOCKED, notices.BOT_WALL),
    _Wall(MISSING, 400, Code.NOT_FOUND, "The site answered that there is nothing at this address. Check the link."),
    _Wall(OUTAGE, 400, Code.UNREACHABLE, "The site answered with a notice that it is down. Try again later."),
    _Wall(CONSENT, 2000, Code.BLOCKED, f"The site asks for consent to cookies before it shows the page. {OPEN_IT}"),
    _Wall(SIGN_IN, 450, Code.BLOCKED, f"The site asks for a sign-in before it shows the page. {OPEN_IT}"),
)
_ENOUGH_POINTS = 3
_STRAY_LINE = 80
_FEW_LINKS, _LONGEST_CHALLENGE = 10, 200_000
# Scripts and tags, but not text, in which an article may quote them. Links and pictures may have any name.
_CODE = re.compile(r"<script\b[^<]*+(?><(?!/script)[^<]*+)*+|<(?!a\b|img\b|meta\b|link\b)\w[^<>]*+", re.IGNORECASE)
_PUZZLE = re.compile(r"difficulty|altcha|hashcash|proof.?of.?work|\bpow[-_./]|[-_/]pow\b", re.IGNORECASE)
_DIFFICULTY = re.compile(r"""difficulty["']?\s*[:=]\s*["']?\d""", re.IGNORECASE)
_HASH_INPUT = re.compile(r"""sha-?256|(?:challenge|salt|seed|prefix)["']?\s*[:=]\s*["'][\w+/=-]+["']""", re.IGNORECASE)


def find_wall(signs: Signs, body: Body) -> PageError | None:
    if _runs_bot_check(signs):
        return PageError(Code.BLOCKED, notices.BOT_WALL)
    scored = [(_points(wall, signs, body), wall) for wall in _WALLS if len(body.text) <= 4 * wall.usual_characters]
    points, wall = max(scored, key=lambda pair: pair[0], default=(0, None))
    return PageError(wall.code, wall.message) if wall and points >= _ENOUGH_POINTS else None


def _runs_bot_check(signs: Signs) -> bool:
    """A page with no menus that runs a bot check's code is one, however long its explanation."""
    links = len(signs.index.tags.get("a", ()))
    if links <= 5 * _FEW_LINKS and notices.asks_proof_of_work(signs.source):
        return True
    if links > _FEW_LINKS or signs.in_article or signs.metadata.published:
        return False
    code = " ".join(_CODE.findall(signs.source[:_LONGEST_CHALLENGE]))
    if not ((marked := CHALLENGE.marks(code)) or _PUZZLE.search(code)):
        return False
    named = any(CHALLENGE.names(name) or CHALLENGE.said_in(name) for name in signs.names)
    # A quiz has a difficulty too, and a form may have a puzzle of its own.
    return named or (signs.is_unindexed and bool(marked or (_DIFFICULTY.search(code) and _HASH_INPUT.search(code))))


def _points(wall: _Wall, signs: Signs, body: Body) -> float:
    notice, text, metadata = wall.notice, body.text, signs.metadata
    named, placed = any(map(notice.names, signs.names)), notice.is_at(metadata.url)
    # Of a wall, the choice of blocks may keep nothing, or only the furniture around it.
    whole_page = named or placed or not (text or body.has_media)
    if not whole_page and len(text) > wall.usual_characters * (2 if notice is CONSENT else 1):
        return 0
    phrases = notice.said_in(f"{signs.headline}\n{text[:1500]}\n{signs.opening if whole_page else ''}")
    points = 2.0 * named + (min(phrases + 1, 3) if phrases else 0) + placed + 4 * notice.marks(signs.source)
    if not points:
        return 0
    points += (named and signs.is_unindexed) + _has_its_form(notice, signs)
    other_characters = sum(len(line) for line in text.split("\n") if len(line) > 30 and not notice.touches(line))
    # On so short a page, a line of the footer may have been chosen too.
    if other_characters <= max(len(text) / 5, _STRAY_LINE * (phrases > 1)):
        points += 1 + notice.dwells_on(f"{signs.headline} {text}")
    elif other_characters > _STRAY_LINE:
        points -= other_characters / 200
    points -= 2 * max(len(text) / wall.usual_characters - 1, 0)
    points -= bool(metadata.published) / 2 + bool(metadata.authors) / 2
    return points - (0 if named else signs.in_article / 2 + _headline_weight(notice, signs))


def _has_its_form(notice: notices.Notice, signs: Signs) -> bool:
    if notice is SIGN_IN:
        return any(field.get("type", "").lower() == "password" for field in signs.index.tagged("input")[:50])
    return notice is CONSENT and any(CONSENT.touches(text_of(each)) for each in signs.index.tagged("button")[:20])


def _headline_weight(notice: notices.Notice, signs: Signs) -> float:
    """A page that has a headline of its own is likely to have a story too."""
    headline = signs.headline
    if " " not in headline or key(headline) == key(signs.metadata.site_name or ""):
        return 0
    if notice.touches(headline):
        return 0 if headline.count(" ") <= 4 else 0.5 if notice.said_in(headline) else 1
    return 1.5 if key(headline) in key(signs.head.title) else 0.5
