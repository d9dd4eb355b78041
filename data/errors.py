"""The one family of errors that users see."""


class RegselError(Exception):
    """A mistake that the user can put right. `cause` and `remedy` are whole sentences."""

    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(cause, remedy)
        self.cause = cause
        self.remedy = remedy

    def __str__(self) -> str:
        return f"{self.cause} {self.remedy}"


class Stopped(Exception):
    """The user stopped work that had nothing to keep yet."""
