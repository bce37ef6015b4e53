"""The one verdict on a page. Each test looks at the length of the text first, so a long article passes at once."""

from enum import Enum, auto
from typing import NamedTuple

from pagetext_common.errors import OPEN_IT, Code, PageError
from pagetext_retriever.extract import trace
from pagetext_retriever.extract.draft import Shell
from pagetext_retriever.extract.html.body import Body
from pagetext_retriever.extract.html.judge.forwarding import find_target
from pagetext_retriever.extract.html.judge.gone import is_deleted, is_parked, replaces_story
from pagetext_retriever.extract.html.judge.shells import is_empty
from pagetext_retriever.extract.html.judge.signs import Signs
from pagetext_retriever.extract.html.judge.teasers import is_teaser, without_pitch
from pagetext_retriever.extract.html.judge.walls import find_wall

_PARKED = "The site is gone: its domain is parked, for sale or expired. Look for the page in a web archive."
_DELETED = "The site says that the page has been deleted. Look for it in a web archive."
_REPLACED = "The page is gone: its address leads to a front page or a list of other stories. Check the link."
_PAID = "The article is for subscribers, and the page shows none of it. Sign in with your browser."


class Is(Enum):
    ARTICLE = auto()
    TEASER = auto()
    WALL = auto()
    GONE = auto()
    PARKED = auto()
    FORWARD = auto()
    EMPTY = auto()


class Verdict(NamedTuple):
    page: Is
    error: PageError | None = None
    """Why there is nothing to read."""
    target: str | None = None
    """Where a page that only forwards leads."""
    opening: Body | None = None
    """A teaser's text, without the offer that follows it."""


def judge(signs: Signs, body: Body) -> Verdict:
    verdict = _first_that_fits(signs, body)
    trace.note("judge", f"the verdict is: {verdict.page.name.lower()}")
    return verdict


def _first_that_fits(signs: Signs, body: Body) -> Verdict:
    if is_parked(signs, body.text):
        return Verdict(Is.PARKED, PageError(Code.NOT_FOUND, _PARKED))
    wall = PageError(Code.NOT_FOUND, _DELETED) if is_deleted(signs, body) else find_wall(signs, body)
    if target := find_target(signs, body, is_wall=wall is not None):
        return Verdict(Is.FORWARD, target=target)
    if not wall and replaces_story(signs, body.text):
        wall = PageError(Code.NOT_FOUND, _REPLACED)
    if wall and wall.failure.code is Code.NOT_FOUND:
        return Verdict(Is.GONE, wall)
    if is_teaser(signs, body.text):
        opening = without_pitch(body)
        error = PageError(Code.BLOCKED, _PAID) if is_empty(signs, opening) else wall
        return Verdict(Is.TEASER, error, opening=opening)
    if wall:
        return Verdict(Is.WALL, wall)
    if not is_empty(signs, body):
        return Verdict(Is.ARTICLE)
    if signs.has_scripts:
        return Verdict(Is.EMPTY, Shell(Code.NO_CONTENT, "The page is empty until its scripts run."))
    return Verdict(Is.EMPTY, PageError(Code.NO_CONTENT, f"The page holds no article. {OPEN_IT}"))
