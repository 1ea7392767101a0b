"""What decoding and converting need from a model, whatever its family."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from PIL.Image import Image
    from torch import Tensor


class Dialect(StrEnum):
    """What a model writes."""

    MARKUP = "markup"
    DOCTAGS = "doctags"
    MARKDOWN = "markdown"


@dataclass(frozen=True, slots=True)
class Traits:
    dialect: Dialect
    dpi: int
    """The resolution at which PDFs are rendered for it."""
    batch_size: int
    """How many pages are decoded together, unless the user says."""
    stop_tokens: frozenset[int]
    banned_tokens: tuple[int, ...] = ()


class Batch(Protocol):
    """Pages being decoded together, a row for each, with their cache."""

    logits: Tensor
    """For each row, the scores of its next token."""
    room: Sequence[int]
    """For each page that the batch began with, the most tokens that the model can write."""

    def feed(self, tokens: Tensor) -> None:
        """Append the same number of tokens to every row, and renew `logits`."""

    def keep(self, rows: Tensor) -> None:
        """Drop the other rows. `logits` is stale until the next `feed`."""


class PageModel(Protocol):
    traits: Traits

    def start(self, images: Sequence[Image]) -> Batch:
        """Look at the pages, up to the first token."""

    def text(self, tokens: Sequence[int]) -> str:
        """What the tokens spell, in the model's dialect."""
