"""Keys and values of the pages in a batch, and attention over them.

The tokens of a step stand in one list, feed after feed. Rewinding a page is feeding it at an earlier position.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Protocol

import torch
from torch import Tensor

_CPU_BYTES = 900_000_000
_MOST_ON_CPU = 8
"""With more, a step is bound by arithmetic, and gains nothing."""
_MOST_ON_GPU = 64


@dataclass(frozen=True, slots=True)
class Span:
    """Consecutive positions of one page."""

    slot: int
    start: int
    count: int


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

    def store(self, layer: int, keys: Tensor, values: Tensor) -> None: ...

    def attend(self, layer: int, queries: Tensor, scale: float) -> Tensor:
        """A token sees its page up to its own position. The heads come back side by side."""


class Cache(Protocol):
    def clear(self, slot: int) -> None:
        """To be called before a page takes the slot."""

    def step(self, spans: Sequence[Span]) -> Step: ...


def new_cache(shape: Shape, slots: int) -> Cache:
    return SeparateCache(shape) if shape.device.type == "cpu" else SharedCache(shape, slots)


def positions(spans: Sequence[Span], device: torch.device) -> Tensor:
    return torch.tensor([span.start + offset for span in spans for offset in range(span.count)], device=device)


class SeparateCache:
    """Each page attends alone, so no arithmetic goes into padding. This suits a CPU."""

    def __init__(self, shape: Shape) -> None:
        self._shape = shape
        self._pages: dict[int, tuple[Sequence[Tensor], Sequence[Tensor]]] = {}

    def clear(self, slot: int) -> None:
        shape = self._shape
        # Fresh tensors give back the memory that a long page took.
        keys, values = torch.empty(2, shape.layers, shape.heads, shape.capacity, shape.width, dtype=shape.dtype)
        self._pages[slot] = keys.unbind(), values.unbind()

    def step(self, spans: Sequence[Span]) -> Step:
        return _SeparateStep(self._shape, spans, [self._pages[span.slot] for span in spans])


class _SeparateStep:
    def __init__(
        self, shape: Shape, spans: Sequence[Span], pages: Sequence[tuple[Sequence[Tensor], Sequence[Tensor]]]
    ) -> None:
        self._shape, self._counts = shape, [span.count for span in spans]
        self._pages = list(zip(spans, pages, strict=True))

    def store(self, layer: int, keys: Tensor, values: Tensor) -> None:
        for kind, new in enumerate((keys, values)):
            for (span, page), part in zip(
                self._pages, new.transpose(0, 1).split_with_sizes(self._counts, 1), strict=True
            ):
                page[kind][layer].narrow(1, span.start, span.count).copy_(part)

    def attend(self, layer: int, queries: Tensor, scale: float) -> Tensor:
        heads, group, width = self._shape.heads, self._shape.group, self._shape.width
        # The query heads of a group become rows, so that their keys are read once and never copied.
        grouped = (queries * scale).view(-1, heads, group * width).transpose(0, 1).reshape(heads, -1, width)
        parts, results = grouped.split_with_sizes([count * group for count in self._counts], 1), []
        for (span, (keys, values)), own in zip(self._pages, parts, strict=True):
            end = span.start + span.count
            scores = torch.bmm(own, keys[layer][:, :end].mT)
            if span.count > 1 and span.start < self._shape.capacity:
                scores[:, :, span.start :].masked_fill_(_later(span.count, group), -math.inf)
            results.append(torch.bmm(scores.softmax(-1), values[layer][:, :end]))
        return torch.cat(results, 1).view(heads, len(queries), -1).transpose(0, 1).flatten(1)


@cache
def _later(count: int, group: int) -> Tensor:
    return torch.ones(count, count, dtype=torch.bool).triu(1).repeat_interleave(group, 0)


class SharedCache:
    """All pages attend in one padded call. This suits a GPU, where a call costs more than its arithmetic."""

    def __init__(self, shape: Shape, slots: int) -> None:
        self._shape = shape
        size = (2, shape.layers, slots, shape.heads, shape.capacity, shape.width)
        self._stored = torch.zeros(size, dtype=shape.dtype, device=shape.device)

    def clear(self, slot: int) -> None:
        # A mask does not hide the NaN that a page before may have left.
        self._stored[:, :, slot].zero_()

    def step(self, spans: Sequence[Span]) -> Step:
        return _SharedStep(self._shape, spans, self._stored)


class _SharedStep:
    def __init__(self, shape: Shape, spans: Sequence[Span], stored: Tensor) -> None:
        first, last = min(span.slot for span in spans), max(span.slot for span in spans)
        self._keys, self._values = stored[:, :, first : last + 1, :, : max(span.start + span.count for span in spans)]
        places = [(span.slot - first, offset) for span in spans for offset in range(span.count)]
        self._rows, self._offsets = torch.tensor(places, device=shape.device).unbind(1)
        self._positions = positions(spans, shape.device)
        self._padded = (last + 1 - first, shape.heads, max(span.count for span in spans), shape.group, shape.width)
        reach = self._positions.new_zeros(self._padded[0], self._padded[2])
        reach[self._rows, self._offsets] = self._positions
        seen = torch.arange(self._keys.shape[3], device=shape.device)
        self._mask = seen <= reach.repeat_interleave(shape.group, 1)[:, None, :, None]

    def store(self, layer: int, keys: Tensor, values: Tensor) -> None:
        self._keys[layer][self._rows, :, self._positions] = keys
        self._values[layer][self._rows, :, self._positions] = values

    def attend(self, layer: int, queries: Tensor, scale: float) -> Tensor:
        padded = queries.new_zeros(self._padded)
        padded[self._rows, :, self._offsets] = torch.unflatten(queries, 1, (self._padded[1], -1))
        results = torch.nn.functional.scaled_dot_product_attention(
            padded.flatten(2, 3), self._keys[layer], self._values[layer], self._mask, scale=scale
        )
        return results.reshape(self._padded)[self._rows, :, self._offsets].flatten(1)
