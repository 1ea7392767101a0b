"""Find a page's blots: the connected patches of ink, of which most characters are one."""

import numpy as np
from numpy.typing import NDArray

from dataset_builder.pdf.ink import Mask

_SMALLEST = 9
"""In pixels. Anything smaller is dust."""


def find_blots(ink: Mask) -> NDArray[np.float32]:
    """The centre of each, as x and y."""
    width = ink.shape[1] + 2
    edges = np.flatnonzero(np.diff(np.pad(ink, ((0, 0), (1, 1))).ravel()))
    starts, stops = edges[::2], edges[1::2]
    # Each run of ink touches a range of the runs in the next row.
    first, end = np.searchsorted(stops, starts + width), np.searchsorted(starts, stops + width, "right")
    counts = np.maximum(end - first, 0)
    upper = np.repeat(np.arange(len(starts)), counts)
    lower = np.arange(len(upper)) + np.repeat(first - np.cumsum(counts) + counts, counts)
    roots = np.arange(len(starts))
    while (apart := roots[upper] != roots[lower]).any():
        upper, lower = upper[apart], lower[apart]
        np.minimum.at(roots, np.maximum(roots[upper], roots[lower]), np.minimum(roots[upper], roots[lower]))
        while (roots != (further := roots[roots])).any():
            roots = further
    lengths = stops - starts
    areas, xs, ys = (np.bincount(roots, lengths * v) for v in (1, (starts % width) + lengths / 2, starts // width))
    kept = areas >= _SMALLEST
    return np.column_stack((xs[kept] / areas[kept], ys[kept] / areas[kept])).astype(np.float32)
