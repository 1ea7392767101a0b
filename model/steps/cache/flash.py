"""All pages attend in one call of FlashAttention, each to its own length, and a step is replayed as a CUDA graph."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.backends.cuda import SDPAParams, can_use_flash_attention

from model.steps.cache.interface import Cache, Shape, Span, Step
from model.steps.graphs import Graphs

_FEWEST_TOKENS = 32
"""A step of fewer is no faster."""


def flash_runs(shape: Shape) -> bool:
    """It needs 16-bit numbers, a recent CUDA device, and a build of PyTorch that has it."""
    if shape.device.type != "cuda" or shape.width % 8:
        return False
    head = torch.empty(1, 1, 1, shape.width, dtype=shape.dtype, device=shape.device)
    return can_use_flash_attention(SDPAParams(head, head, head, None, 0.0, False, False))


class FlashCache(Cache):
    """Steps are filled up to a power of two, so that a few graphs serve them all."""

    def __init__(self, shape: Shape, slots: int) -> None:
        self.shape, self._slots = shape, slots
        # The filling is stored in a last row, which nothing reads.
        size = (2, shape.layers, slots * shape.capacity + 1, shape.heads, shape.width)
        self._stored = torch.empty(size, dtype=shape.dtype, device=shape.device)
        self._steps: dict[int, _FlashStep] = {}
        self._graphs = Graphs(shape.device)

    def clear(self, slot: int) -> None:
        """Nothing past a page's length is ever read."""

    def step(self, spans: Sequence[Span]) -> Step:
        size = _filled(sum(span.size for span in spans))
        if size not in self._steps:
            self._steps[size] = _FlashStep(self.shape, self._slots, size, self._stored)
        self._steps[size].set(spans)
        return self._steps[size]

    def score(self, network: Callable[[Tensor], Tensor], tokens: list[int]) -> Tensor:
        filling = [0] * (_filled(len(tokens)) - len(tokens))
        return self._graphs.run(network, torch.tensor(tokens + filling))[: len(tokens)]


def _filled(count: int) -> int:
    return max(1 << (count - 1).bit_length(), _FEWEST_TOKENS)


class _FlashStep:
    """Its tensors keep their addresses, where a graph finds them."""

    def __init__(self, shape: Shape, slots: int, size: int, stored: Tensor) -> None:
        self._capacity, self._slots, self._size = shape.capacity, slots, size
        self._keys, self._values = stored
        self._numbers = torch.empty(2 * size + 2 * slots + 1, dtype=torch.int32, device=shape.device)
        self.positions, self._rows, self._first_queries, self._lengths = self._numbers.split_with_sizes(
            [size, size, slots + 1, slots]
        )
        self._first_keys = torch.arange(slots + 1, dtype=torch.int32, device=shape.device) * shape.capacity
        self._causal = True

    def set(self, spans: Sequence[Span]) -> None:
        slots, starts, counts = np.array(list(zip(*spans, strict=True)))
        queries, lengths = np.zeros((2, self._slots), int)
        queries[slots], lengths[slots] = counts, np.minimum(starts + counts, self._capacity)
        firsts = np.append(0, queries.cumsum())
        total = firsts[-1]
        places, rows = np.zeros(self._size, int), np.full(self._size, self._slots * self._capacity)
        places[:total] = np.arange(total) + (starts - firsts[slots]).repeat(counts)
        rows[:total] = places[:total] + (slots * self._capacity).repeat(counts)
        numbers = np.concatenate([places, rows, firsts, lengths], dtype=np.int32)
        self._numbers.copy_(torch.from_numpy(numbers), non_blocking=True)
        self._causal = bool(starts[0] < self._capacity)

    def store(self, layer: int, keys: Tensor, values: Tensor) -> None:
        rows = self._rows[: len(keys)]
        self._keys[layer][rows] = keys
        self._values[layer][rows] = values

    def attend(self, layer: int, queries: Tensor, scale: float) -> Tensor:
        results: Tensor = torch.ops.aten._flash_attention_forward(
            queries,
            self._keys[layer],
            self._values[layer],
            self._first_queries,
            self._first_keys,
            self._size,
            self._capacity,
            dropout_p=0.0,
            is_causal=self._causal,
            return_debug_mask=False,
            scale=scale,
            seqused_k=self._lengths,
        )[0]
        return results.flatten(1)
