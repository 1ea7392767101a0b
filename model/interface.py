"""What decoding and converting need from a model, whatever its family."""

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
    drafts: bool = True
    """Whether it is cheap to feed it tokens on trial."""
    scaffold: str = ""
    """A sample of what it writes around a page's text, from which the first drafts are made."""


@dataclass(frozen=True, slots=True)
class Opening:
    token: int
    """To be fed first, at position 0."""
    room: int
    """The most tokens that the model can write."""


@dataclass(frozen=True, slots=True)
class Feed:
    """Tokens for the page in a slot. What it was fed from that position on is forgotten."""

    slot: int
    position: int
    tokens: Sequence[int]


class Batch(Protocol):
    """Pages being decoded together, each in a numbered slot, with their cache."""

    def open(self, slot: int, image: Image) -> Opening:
        """Look at a page, in place of the slot's last one."""

    def feed(self, feeds: Sequence[Feed]) -> Tensor:
        """For every token of the feeds in turn, the scores of the token after it."""


class PageModel(Protocol):
    traits: Traits

    def batch(self, slots: int) -> Batch: ...

    def text(self, tokens: Sequence[int]) -> str:
        """What the tokens spell, in the model's dialect."""

    def tokens(self, text: str) -> list[int]:
        """The reverse."""
