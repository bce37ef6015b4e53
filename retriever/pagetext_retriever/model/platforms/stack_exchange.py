"""Questions on Stack Exchange's sites, from its API. Without a key that allows an address 300 calls a day."""

import re
import time

from pagetext_common.errors import TRY_LATER, Code, PageError
from pagetext_retriever.model.platforms.row import Answer, Platform, Requests, deleted

SITE_NAMES = {
    "stackoverflow.com": "Stack Overflow",
    "serverfault.com": "Server Fault",
    "superuser.com": "Super User",
    "askubuntu.com": "Ask Ubuntu",
    "mathoverflow.net": "MathOverflow",
    "stackapps.com": "Stack Apps",
    "stackexchange.com": "Stack Exchange",
}
_HOSTS = "|".join(map(re.escape, SITE_NAMES))
_API = "https://api.stackexchange.com/2.3"
_THROTTLED = 502
"""An `error_id`. Its status is 400."""
_DAY = 86400
_COMMENT_PAGES = 3


def _requests(link: re.Match[str]) -> Requests:
    """The question, its answers if it has any, then the comments on all of them."""
    query, question = f"site={link[1]}&filter=withbody", link[3]
    if link[2] == "a":
        question = _first((yield f"{_API}/answers/{link[3]}?site={link[1]}"), "answer", "question_id")
    answer = yield f"{_API}/questions/{question}?{query}"
    posts = [question]
    if _first(answer, "question", "answer_count") and _has_quota(answer):
        # With the question, these are the 100 ids that one call takes.
        answer = yield f"{_API}/questions/{question}/answers?{query}&sort=votes&pagesize=99"
        posts += [int(each["answer_id"]) for each in _unless_throttled(answer).json()["items"]]
    for page in range(1, _COMMENT_PAGES + 1):
        if not _has_quota(answer):
            return
        ids = ";".join(map(str, posts))
        answer = yield f"{_API}/posts/{ids}/comments?{query}&sort=creation&order=asc&pagesize=100&page={page}"
        if not answer.json().get("has_more"):
            return


def _first(answer: Answer, noun: str, field: str) -> int:
    if (items := _unless_throttled(answer).json()["items"]) == []:
        raise deleted("Stack Exchange", noun)
    return int(items[0][field])


def _unless_throttled(answer: Answer) -> Answer:
    if answer.json().get("error_id") == _THROTTLED:
        message = f"Stack Exchange's page is walled, and its API allows no more calls for now. {TRY_LATER}"
        raise PageError(Code.HTTP_ERROR, message, 429, int(_pause(answer)))
    return answer


def _has_quota(answer: Answer) -> bool:
    return answer.json().get("quota_remaining") != 0


def _pause(answer: Answer) -> float:
    said = answer.json()
    if said.get("error_id") == _THROTTLED:
        seconds = re.search(r"(\d{1,6}) seconds", str(said.get("error_message")))
        return int(seconds[1]) if seconds else 60
    if not _has_quota(answer):
        return _DAY - time.time() % _DAY
    # Callers who wait exactly as long as they are told still get throttled.
    return backoff + 1 if isinstance(backoff := said.get("backoff"), int | float) else 0


STACK_EXCHANGE = Platform(
    name="Stack Exchange",
    link=rf"https?://(?:www\.)?((?:[a-z\d-]+\.)*(?:{_HOSTS}))\.?/(questions|q|a)/(\d+)(?:[/?#]|$)",
    requests=_requests,
    reader="platforms.stack_exchange",
    only_if_walled=True,
    noun="question",
    pause=_pause,
)
