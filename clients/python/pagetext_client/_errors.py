"""What the client raises."""

CHECK = "Check the address, and that the server is running."


class PagetextError(Exception):
    """A whole request failed, or a callback did not verify. `status` is None if there is no answer of the server's."""

    def __init__(self, message: str, code: str, status: int | None = None) -> None:
        super().__init__(message)
        self.code, self.status = code, status
