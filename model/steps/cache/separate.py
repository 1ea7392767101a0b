"""Each page attends alone, so no arithmetic goes into padding. This suits a CPU."""

import math
from collections.abc import Sequence
from functools import cache

import torch
from torch import Tensor

from model.steps.cache.interface import Cache, Shape, Span, Step, positions


class SeparateCache(Cache):
    def __init__(self, shape: Shape) -> None:
        self.shape = shape
        self._pages: dict[int, tuple[Sequence[Tensor], Sequence[Tensor]]] = {}

    def clear(self, slot: int) -> None:
        shape = self.shape
        # Fresh tensors give back the memory that a long page took.
        keys, values = torch.empty(2, shape.layers, shape.heads, shape.capacity, shape.width, dtype=shape.dtype)
        self._pages[slot] = keys.unbind(), values.unbind()

    def step(self, spans: Sequence[Span]) -> Step:
        return _SeparateStep(self.shape, spans, [self._pages[span.slot] for span in spans])


class _SeparateStep:
    def __init__(
        self, shape: Shape, spans: Sequence[Span], pages: Sequence[tuple[Sequence[Tensor], Sequence[Tensor]]]
    ) -> None:
        self._shape, self._counts = shape, [span.size for span in spans]
        self.positions = positions(spans, shape.device)
        self._pages = list(zip(spans, pages, strict=True))

    def store(self, layer: int, keys: Tensor, values: Tensor) -> None:
        for kind, new in enumerate((keys, values)):
            for (span, page), part in zip(
                self._pages, new.transpose(0, 1).split_with_sizes(self._counts, 1), strict=True
            ):
                page[kind][layer].narrow(1, span.start, span.size).copy_(part)

    def attend(self, layer: int, queries: Tensor, scale: float) -> Tensor:
        heads, group, width = self._shape.heads, self._shape.group, self._shape.width
        # The query heads of a group become rows, so that their keys are read once and never copied.
        grouped = (queries * scale).view(-1, heads, group * width).transpose(0, 1).reshape(heads, -1, width)
        parts, results = grouped.split_with_sizes([count * group for count in self._counts], 1), []
        for (span, (keys, values)), own in zip(self._pages, parts, strict=True):
            end = span.start + span.size
            scores = torch.bmm(own, keys[layer][:, :end].mT)
            if span.size > 1 and span.start < self._shape.capacity:
                scores[:, :, span.start :].masked_fill_(_later(span.size, group), -math.inf)
            results.append(torch.bmm(scores.softmax(-1), values[layer][:, :end]))
        return torch.cat(results, 1).view(heads, len(queries), -1).transpose(0, 1).flatten(1)


@cache
def _later(count: int, group: int) -> Tensor:
    return torch.ones(count, count, dtype=torch.bool).triu(1).repeat_interleave(group, 0)
