"""Find the n-grams that two texts share, and that neither repeats."""

import numpy as np
from numpy.typing import NDArray

from dataset_builder.pdf.ink import Mask

Positions = NDArray[np.int32]
GRAM = 16
_MULTIPLIER = 0x9E3779B97F4A7C15
_AT_ONCE = 1 << 19
"""About this many n-grams are hashed or sorted at a time, which keeps a book's memory near the size of its text."""


def unique_matches(source: str, source_free: Mask, printed: str, printed_free: Mask) -> tuple[Positions, Positions]:
    """The starts in both texts, in source order, of the n-grams that are unique among the free positions of each."""
    hashes = _hashes(source + printed, np.concatenate((source_free, printed_free)))
    hashes[max(len(source) - GRAM + 1, 0) : len(source)] = 0
    partner = np.full(len(source), -1, np.int32)
    shares = min(len(hashes) // _AT_ONCE + 1, 256)
    share_of = hashes.view(np.uint8)[3::8] % np.uint16(shares)
    for share in range(shares):
        starts = np.flatnonzero((share_of == share) & (hashes != 0))
        starts = starts[np.argsort(hashes[starts])]
        ordered = hashes[starts]
        same = np.concatenate(([False], ordered[1:] == ordered[:-1], [False]))
        pairs = np.flatnonzero(same[1:-1] & ~same[:-2] & ~same[2:])
        low, high = np.minimum(starts[pairs], starts[pairs + 1]), np.maximum(starts[pairs], starts[pairs + 1])
        across = (low < len(source)) & (high >= len(source))
        partner[low[across]] = high[across] - len(source)
    del hashes, share_of
    return np.arange(len(source), dtype=np.int32)[partner >= 0], partner[partner >= 0]


def _hashes(text: str, free: Mask) -> NDArray[np.uint64]:
    """The hash of the n-gram at each position, or 0 where it is not wholly free."""
    result = np.zeros(len(text), np.uint64)
    for start in range(0, len(text) - GRAM + 1, _AT_ONCE):
        part = slice(start, start + _AT_ONCE + GRAM - 1)
        hashes, whole = np.frombuffer(text[part].encode("utf-32-le"), np.uint32).astype(np.uint64), free[part]
        step = 1
        while step < GRAM:
            hashes = hashes[:-step] * np.uint64(pow(_MULTIPLIER, step, 2**64)) + hashes[step:]
            whole = whole[:-step] & whole[step:]
            step *= 2
        result[start : start + len(hashes)] = hashes * whole
    return result
