"""What an origin means by a status other than success."""

import math
import time
from email.utils import mktime_tz, parsedate_tz
from http.client import responses

from pagetext_common.errors import Code, PageError
from pagetext_retriever.fetch.transfer import Response

_LONGEST_PAUSE = 3600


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
    return min(seconds, _LONGEST_PAUSE) if seconds > 0 else None


def refusal(response: Response) -> PageError:
    status = response.status
    answered = f"The site answered {status} {responses.get(status, '')}".rstrip()
    if status in (404, 410):
        return PageError(Code.NOT_FOUND, f"{answered}: there is no page at this address.", status)
    if status == 401:
        return PageError(Code.BLOCKED, f"{answered}: the page needs a sign-in.", status)
    return PageError(Code.HTTP_ERROR, f"{answered}.", status, retry_after(response))
