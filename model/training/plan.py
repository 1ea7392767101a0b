"""Which pages make up each batch. It is a function of the seed and the batch's number, so nothing need be saved."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_BATCHES_SORTED_TOGETHER = 50


class Draw(NamedTuple):
    source: int
    position: int


class Plan:
    """An endless series of batches.

    Each source is read in shuffled passes, at a pace set by its weight. The pages of a block of batches are sorted by
    length and cut into batches, and these are shuffled.
    """

    def __init__(
        self, lengths: Sequence[Sequence[int]], weights: Sequence[float] | None, batch_size: int, seed: int
    ) -> None:
        """`lengths` has those of each source's labels, with 0 for a page to leave out."""
        self._lengths = [np.asarray(each, np.int32) for each in lengths]
        self._usable = [np.flatnonzero(each) for each in self._lengths]
        self.pages = sum(map(len, self._usable))
        self._weights = [Fraction(weight) for weight in weights or map(len, self._usable)]
        self._batch_size, self._seed = batch_size, seed
        # A block longer than a pass would sort the copies of a page into one batch.
        self._block_size = max(1, min(_BATCHES_SORTED_TOGETHER, self.pages // batch_size))
        self._passes: dict[int, tuple[int, NDArray[np.intp]]] = {}
        self._block: tuple[int, list[list[Draw]]] = (-1, [])

    def batch(self, number: int) -> list[Draw]:
        block, place = divmod(number, self._block_size)
        if self._block[0] != block:
            self._block = block, self._make_block(block)
        return self._block[1][place]

    def _make_block(self, block: int) -> list[list[Draw]]:
        size = self._block_size * self._batch_size
        spans = zip(self._shares(block * size), self._shares((block + 1) * size), strict=True)
        draws = [self._draw(source, number) for source, span in enumerate(spans) for number in range(*span)]
        draws.sort(key=lambda draw: self._lengths[draw.source][draw.position])
        starts = np.random.default_rng([self._seed, 0, block]).permutation(range(0, size, self._batch_size))
        return [draws[start : start + self._batch_size] for start in starts]

    def _shares(self, total: int) -> list[int]:
        """How many of the first `total` pages come from each source. No share falls as the total grows."""
        shares: list[int] = []
        for source, weight in enumerate(self._weights):
            shares.append((total - sum(shares)) * weight // sum(self._weights[source:]))
        return shares

    def _draw(self, source: int, number: int) -> Draw:
        passes, place = divmod(number, len(self._usable[source]))
        if source not in self._passes or self._passes[source][0] != passes:
            rng = np.random.default_rng([self._seed, 1, source, passes])
            self._passes[source] = passes, rng.permutation(self._usable[source])
        return Draw(source, int(self._passes[source][1][place]))
