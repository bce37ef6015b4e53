"""When a link that failed is asked for again. It keeps step with the server, since an early ask uses up a retry."""

import math
import time
from dataclasses import dataclass

from pagetext_client._results import Result

MOST_RETRIES = 3
# The longest `retry_after` that a call with no time limit waits for. The server retries by itself only a claimed link.
_LONGEST_IF_CLAIMED, _LONGEST_OTHERWISE = 300, 10


@dataclass(eq=False)
class Link:
    index: int
    url: str
    due: float = -math.inf
    retries: int = 0
    is_claimed: bool = False
    failed: Result | None = None
    """Its latest error, which is the answer if time ends."""

    @property
    def is_unavailable(self) -> bool:
        return bool(self.failed and self.failed.error and self.failed.error.code == "unavailable")

    def note_pending(self) -> None:
        if not self.is_claimed:  # The server counts its retries from the claim.
            self.is_claimed, self.retries = True, 0
        self.due = -math.inf

    def plan_retry(self, result: Result, deadline: float) -> bool:
        """Sets `due`. False if the result is final, or the server's next try would come too late."""
        error, now = result.error, time.monotonic()
        if not error or not error.retryable or self.retries >= MOST_RETRIES:
            return False
        self.failed, pause = result, error.retry_after or 1
        back_off = pause if self.is_unavailable else pause * 2**self.retries
        # The pause may be the site's own Retry-After, which the server does not double.
        soonest = pause if error.origin_status in (429, 503) else back_off
        longest = _LONGEST_IF_CLAIMED if self.is_claimed else _LONGEST_OTHERWISE
        if now + soonest >= deadline or (deadline == math.inf and pause > longest and not self.is_unavailable):
            return False
        self.due, self.retries = min(now + back_off, deadline), self.retries + 1
        return True


def next_ask(links: list[Link]) -> float:
    """Links that fall due within a second of each other are asked for together."""
    first = min(link.due for link in links)
    return max(link.due for link in links if link.due <= first + 1)
