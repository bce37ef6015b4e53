"""One callback, from its hand-off to its end. Data dirs hold these fields: add one with a default, but change none."""

from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True, kw_only=True)
class Delivery:
    webhook_id: str
    page: str
    """The key of the page that it waits for."""
    spelling: str
    """That page's URL as the client sent it."""
    receiver: str = field(repr=False)
    secret: str = field(repr=False)
    client: str = ""
    body: str = ""
    """Empty until the page's work has ended, which makes the delivery due."""
    due_since: float = 0
    failed_tries: int = 0
    not_before: float = 0

    @property
    def identity(self) -> tuple[str, str, str]:
        """The same for a poll that repeats a hand-off."""
        return self.spelling, self.receiver, self.secret

    @property
    def server(self) -> str:
        """The receiver's host and port."""
        return self.receiver.split("/")[2]
