"""All pages attend in one padded call. This suits any GPU, where a call costs more than its arithmetic."""

from collections.abc import Sequence

import torch
from torch import Tensor

from model.steps.cache.interface import Cache, Shape, Span, Step, positions


class PaddedCache(Cache):
    def __init__(self, shape: Shape, slots: int) -> None:
        self.shape = shape
        size = (2, shape.layers, slots, shape.heads, shape.capacity, shape.width)
        self._stored = torch.zeros(size, dtype=shape.dtype, device=shape.device)

    def clear(self, slot: int) -> None:
        # A mask does not hide the NaN that a page before may have left.
        self._stored[:, :, slot].zero_()

    def step(self, spans: Sequence[Span]) -> Step:
        return _PaddedStep(self.shape, spans, self._stored)


class _PaddedStep:
    def __init__(self, shape: Shape, spans: Sequence[Span], stored: Tensor) -> None:
        first, last = min(span.slot for span in spans), max(span.slot for span in spans)
        self._keys, self._values = stored[:, :, first : last + 1, :, : max(span.start + span.size for span in spans)]
        places = [(span.slot - first, offset) for span in spans for offset in range(span.size)]
        self._rows, self._offsets = torch.tensor(places, device=shape.device).unbind(1)
        self.positions = positions(spans, shape.device)
        self._padded = (last + 1 - first, shape.heads, max(span.size for span in spans), shape.group, shape.width)
        reach = self.positions.new_zeros(self._padded[0], self._padded[2])
        reach[self._rows, self._offsets] = self.positions
        seen = torch.arange(self._keys.shape[3], device=shape.device)
        self._mask = seen <= reach.repeat_interleave(shape.group, 1)[:, None, :, None]

    def store(self, layer: int, keys: Tensor, values: Tensor) -> None:
        self._keys[layer][self._rows, :, self.positions] = keys
        self._values[layer][self._rows, :, self.positions] = values

    def attend(self, layer: int, queries: Tensor, scale: float) -> Tensor:
        padded = queries.new_zeros(self._padded)
        padded[self._rows, :, self._offsets] = torch.unflatten(queries, 1, (self._padded[1], -1))
        results = torch.nn.functional.scaled_dot_product_attention(
            padded.flatten(2, 3), self._keys[layer], self._values[layer], self._mask, scale=scale
        )
        return results.reshape(self._padded)[self._rows, :, self._offsets].flatten(1)
