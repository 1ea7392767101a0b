"""Errors whose message is written for the user."""

from collections.abc import Collection


class TorroneError(Exception):
    """Something the user can put right. The message names the file and the cause."""


class PaperError(TorroneError):
    """One paper cannot be built. The other papers are not affected."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(reason, message)
        self.reason = reason
        """A short code to count by, such as `unreadable_pdf`."""
        self.message = message

    def __str__(self) -> str:
        return self.message


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    if value not in choices:
        raise TorroneError(f"{name} '{value}': expected one of {', '.join(choices)}")
