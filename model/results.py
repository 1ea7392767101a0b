"""What became of a page."""

from dataclasses import dataclass
from enum import StrEnum

from evaluation import matching


class Status(StrEnum):
    OK = "ok"
    BLANK = "blank"
    LOOPING = matching.LOOPING
    TRUNCATED = "truncated"
    EMPTY = "empty"
    INCOMPLETE = "incomplete"
    FAILED = "failed"


FAILURES = {
    Status.LOOPING: "the model fell into a loop, and a retry did not get out of it",
    Status.TRUNCATED: "the model reached the length limit",
    Status.EMPTY: "the page is not blank, but the model wrote nothing",
    Status.INCOMPLETE: "the output lacks much of the PDF's text layer",
    Status.FAILED: "the model's scores overflowed; try --precision float32",
}
"""The statuses that are failures, each with its usual cause."""


@dataclass(frozen=True, slots=True)
class Transcript:
    """What the model wrote, in its own dialect."""

    text: str
    status: Status
    tokens: int = 0
    retried: bool = False


@dataclass(frozen=True, slots=True)
class Figure:
    box: tuple[float, float, float, float]
    """Left, top, right and bottom, as shares of the page."""
    offset: int
    """Where it stands in the page's markup."""
    image: str | None = None
    """Its file, relative to the output folder."""


@dataclass(frozen=True, slots=True)
class Prediction:
    """A row of `predictions.jsonl`."""

    doc: str
    page: int
    markdown: str
    """Markup. On a page that failed, what could be saved, and then a marker."""
    status: Status
    reason: str | None = None
    """Set exactly when the page failed."""
    coverage: float | None = None
    """The share of the text layer's long lines that the output holds. None if there are none."""
    tokens: int = 0
    retried: bool = False
    figures: tuple[Figure, ...] = ()
    raw: str = ""
    """The model's own text."""
