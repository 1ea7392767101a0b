"""Make a scan fit for reading: white paper, level lines."""

import numpy as np
from PIL import Image

from dataset_builder.scans.ink import on_white_paper

_MOST_SKEW = 4.0
"""In degrees."""
_GRAIN = 225
"""Anything lighter is the paper's grain or the sensor's noise."""


def cleaned(grey: Image.Image) -> tuple[Image.Image, float]:
    """The page, and by how many degrees it was turned anticlockwise about its centre."""
    # The curve darkens hairlines, which a scan leaves grey.
    white = on_white_paper(grey).point([round(255 * min(value / _GRAIN, 1) ** 1.6) for value in range(256)])
    angle = _skew(white)
    return white.rotate(angle, Image.Resampling.BICUBIC, fillcolor=255), angle


def _skew(page: Image.Image) -> float:
    """The angle at which the ink falls into the sharpest rows."""
    rows, columns = np.nonzero(np.asarray(page)[:, ::5] < 128)
    if len(rows) < 500:
        return 0.0
    step = len(rows) // 60_000 + 1
    rows, columns = rows[::step], 5 * columns[::step]

    def sharpness(angle: float) -> float:
        levelled = np.rint(rows - columns * np.tan(np.radians(angle))).astype(int)
        return float(np.square(np.bincount(levelled - levelled.min())).sum())

    rough = max(sorted(np.arange(-_MOST_SKEW, _MOST_SKEW + 0.1, 0.2).tolist(), key=abs), key=sharpness)
    return float(round(max((rough + np.arange(-0.14, 0.15, 0.02)).tolist(), key=sharpness), 2))
