"""What an origin means by a status other than success."""

import math
import re
import time
from email.utils import mktime_tz, parsedate_tz
from html import unescape
from http.client import responses

from w3lib.encoding import html_to_unicode

from pagetext_common.errors import OPEN_IT, TRY_LATER, Code, Failure, PageError
from pagetext_retriever.extract.html.judge.notices import BOT_WALL, CHALLENGE, asks_proof_of_work
from pagetext_retriever.model.document import media_type
from pagetext_retriever.sources.messages import Response

LONGEST_PAUSE = 3600
_LARGEST_WALL = 128 << 10
_WALL_STATUSES = {403, 405, 406, 418, 429, 503}
_MITIGATION_HEADERS = ("cf-mitigated", "x-vercel-mitigated", "x-amzn-waf-action", "sg-captcha")
_MITIGATIONS = {"challenge", "captcha"}
_MARKUP = re.compile(r"<(script|style)\b.*?(?:</\1|\Z)|<[^>]*>?", re.IGNORECASE | re.DOTALL)


def retry_after(response: Response) -> int | None:
    """The seconds for which a 429 or 503 asks to be left alone."""
    if response.status not in (429, 503):
        return None
    value = response.headers.get("retry-after", "")
    try:
        date = parsedate_tz(value)
        seconds = math.ceil(mktime_tz(date) - time.time() if date else float(value))
    except (ValueError, OverflowError):
        return None
    return min(seconds, LONGEST_PAUSE) if seconds > 0 else None


def pause_failure(response: Response) -> Failure:
    """What the host's other pages are told while its pause lasts."""
    message = f"The site answered {response.status} and asked to be left alone for a while. Try again later."
    return Failure(Code.HTTP_ERROR, message + _contact_hint(response), response.status)


def _contact_hint(response: Response) -> str:
    hint = " Some sites allow more requests once the operator sets PAGETEXT_CONTACT."
    return hint if response.status == 429 and response.lacked_contact else ""


def challenge(response: Response) -> PageError | None:
    """A bot wall, known by its vendor's header or by what a refusal says. Other pages are the extractor's to judge."""
    named = any(response.headers.get(name, "").lower() in _MITIGATIONS for name in _MITIGATION_HEADERS)
    if named or is_proof_of_work(response) or (response.status in _WALL_STATUSES and _reads_as_challenge(response)):
        return PageError(Code.BLOCKED, BOT_WALL, None if response.succeeded else response.status)
    return None


def is_proof_of_work(response: Response) -> bool:
    """Anubis answers with any status that its operator chose, and by default with 200."""
    start = response.body.read(_LARGEST_WALL).decode("latin-1")
    # A feed may hold a wall's markup, unescaped, in an entry.
    return media_type(response.content_type) == "text/html" and asks_proof_of_work(start)


def _reads_as_challenge(response: Response) -> bool:
    source = html_to_unicode(response.content_type, response.body.read())[1]
    # A bare "access denied" or "please wait" is as likely an outage, which is worth another try.
    return CHALLENGE.marks(source) or bool(
        CHALLENGE.said_in(unescape(" ".join(_MARKUP.sub(" ", source).split())[:2000]))
    )


def refusal(response: Response) -> PageError:
    status = response.status
    answered = f"The site answered {status} {responses.get(status, '')}".rstrip()
    if status in (404, 410):
        return PageError(Code.NOT_FOUND, f"{answered}: there is no page at this address. Check the link.", status)
    if status == 401:
        return PageError(Code.BLOCKED, f"{answered}: the page needs a sign-in. {OPEN_IT}", status)
    advice = TRY_LATER if Failure(Code.HTTP_ERROR, "", status).retryable else OPEN_IT
    return PageError(Code.HTTP_ERROR, f"{answered}. {advice}{_contact_hint(response)}", status, retry_after(response))
