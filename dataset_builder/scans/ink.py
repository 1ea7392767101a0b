"""Check what an engine read against the ink of the page."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import numpy as np
from PIL import Image, ImageFilter

from dataset_builder.pdf.geometry import Rect
from dataset_builder.pdf.ink import Mask, find_shapes, window
from dataset_builder.scans.reading import OcrLine

_DARK = 0.72
"""Ink is darker than this share of the paper around it."""
_PATCH = 16


def on_white_paper(grey: Image.Image) -> Image.Image:
    """The page without its tint, its shadows, and the shading behind its text."""
    paper = grey.reduce(_PATCH // 4).filter(ImageFilter.MaxFilter(3)).reduce(4).filter(ImageFilter.MaxFilter(3))
    ground = np.asarray(paper.resize(grey.size, Image.Resampling.BILINEAR), np.float32).clip(90, None)
    return Image.fromarray((np.asarray(grey, np.float32) * 255 / ground).clip(0, 255).astype(np.uint8))


def find_ink(grey: Image.Image) -> Mask:
    return np.asarray(on_white_paper(grey)) < 255 * _DARK


def lies_on_ink(lines: Sequence[OcrLine], ink: Mask) -> bool:
    """Whether the words' boxes hold ink, and the spaces between them do not.

    Another page of the same book has its lines in the same places, but not its spaces.
    """
    words = [_share(ink, word.box) for line in lines for word in line.words]
    if np.mean(np.array(words) > 0.02) < 0.9:
        return False
    spaces = [
        _share(ink, Rect(middle, max(one.box.top, other.box.top), middle, min(one.box.bottom, other.box.bottom)))
        for line in lines
        for one, other in pairwise(line.words)
        if one.box.gap_x(other.box) >= 2
        for middle in [min(one.box.right, other.box.right) + one.box.gap_x(other.box) / 2]
    ]
    return len(spaces) < 8 or bool(np.mean(spaces) < 0.45 * np.mean(words))


def _share(ink: Mask, box: Rect) -> float:
    return np.count_nonzero(inside := window(ink, box)) / (inside.size or 1)


def unread_text(ink: Mask, read: Iterable[Rect], em: float) -> Iterator[Rect]:
    """The ink outside the `read` boxes that has the height and the texture of words."""
    left_over = ink.copy()
    for box in read:
        window(left_over, box.grown(0.15 * em))[:] = False
    # A scanner's dark border would join everything into one shape.
    height, width = ink.shape
    for area in find_shapes(left_over, Rect(0.06 * width, 0.05 * height, 0.94 * width, 0.95 * height), int(em) + 1):
        bands = np.flatnonzero(np.diff(window(left_over, area).any(axis=1), prepend=False, append=False)) + area.top
        for top, bottom in bands.reshape(-1, 2).tolist():
            shape = area._replace(top=top, bottom=bottom)
            if 0.55 * em < shape.height < 1.8 * em and shape.width > 2.5 * em:
                middle = left_over[int(shape.centre_y), int(shape.left) : int(shape.right)]
                if np.count_nonzero(middle[1:] & ~middle[:-1]) > max(5, shape.width / em):
                    yield shape
