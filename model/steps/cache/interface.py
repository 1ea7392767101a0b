"""What every cache offers.

The tokens of a step stand in one list, feed after feed. Rewinding a page is feeding it at an earlier position.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import torch
from torch import Tensor

_CPU_BYTES = 900_000_000
_MOST_ON_CPU = 8
"""With more, a step is bound by arithmetic, and gains nothing."""
_MOST_ON_GPU = 128


class Span(NamedTuple):
    """Consecutive positions of one page."""

    slot: int
    start: int
    size: int


@dataclass(frozen=True, slots=True)
class Shape:
    layers: int
    heads: int
    """Of keys and values."""
    group: int
    """The query heads that share one of those."""
    width: int
    capacity: int
    dtype: torch.dtype
    device: torch.device

    def batch_size(self, usual_length: int) -> int:
        """How many pages fit in memory, and are worth decoding together."""
        token_bytes = 2 * self.layers * self.heads * self.width * self.dtype.itemsize
        if self.device.type != "cuda":
            # A CPU's memory is taken only where it is written to, so a page costs its own length.
            return max(1, min(_CPU_BYTES // (token_bytes * usual_length), _MOST_ON_CPU))
        free, _ = torch.cuda.mem_get_info(self.device)
        return max(1, min(free // 2 // (token_bytes * self.capacity), _MOST_ON_GPU))


class Step(Protocol):
    """The cache as one step sees it. Tensors are tokens by heads by width."""

    positions: Tensor
    """Of its tokens, and of any filling after them."""

    def store(self, layer: int, keys: Tensor, values: Tensor) -> None: ...

    def attend(self, layer: int, queries: Tensor, scale: float) -> Tensor:
        """A token sees its page up to its own position. The heads come back side by side."""


class Cache(Protocol):
    shape: Shape

    def clear(self, slot: int) -> None:
        """To be called before a page takes the slot."""

    def step(self, spans: Sequence[Span]) -> Step:
        """The spans are in the order of their slots. A step holds until the next is made."""

    def score(self, network: Callable[[Tensor], Tensor], tokens: list[int]) -> Tensor:
        """Run the latest step. The network is the same each time, and gets a token for each of the step's positions."""
        return network(torch.tensor(tokens, device=self.shape.device))


def positions(spans: Sequence[Span], device: torch.device) -> Tensor:
    return torch.tensor([span.start + offset for span in spans for offset in range(span.size)], device=device)
