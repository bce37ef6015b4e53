"""Rate limits, in a moving window."""

import math
import time
from collections import defaultdict, deque
from collections.abc import Sequence

from limits import RateLimitItem

from pagetext_frontend.model.refusals import Refusal


class RateLimiter:
    """Keeps the times of each client's requests. The library counts for each rate, so a new rate would start at 0."""

    def __init__(self) -> None:
        self._times: defaultdict[str, deque[float]] = defaultdict(deque)

    def count(self, name: str, rates: Sequence[RateLimitItem]) -> None:
        """Refuses a request that is over any rate. A refused request is not counted."""
        if not rates:
            return
        times, now = self._times[name], time.time()
        waits = {rate: times[-rate.amount] + rate.get_expiry() - now for rate in rates if len(times) >= rate.amount}
        if (seconds := math.ceil(max(waits.values(), default=0))) > 0:
            message = f"This client's limit is {max(waits, key=waits.__getitem__)}. Ask again in {_in_words(seconds)}."
            raise Refusal(429, message, {"Retry-After": str(seconds)})
        times.append(now)
        oldest = now - max(rate.get_expiry() for rate in rates)
        while times[0] < oldest:
            times.popleft()


def _in_words(seconds: int) -> str:
    """Rounded up, so that whoever waits that long is let in."""
    if seconds < 120:
        return f"{seconds} s"
    parts = zip(divmod(math.ceil(seconds / 60), 60), ("hour", "minute"), strict=True)
    return " and ".join(f"{number} {unit}{'s' * (number > 1)}" for number, unit in parts if number)
