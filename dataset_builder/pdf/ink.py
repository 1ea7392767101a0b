"""What a rendered page shows: which lines are visible, and what is drawn besides text."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from isal import isal_zlib
from numpy.typing import NDArray

from dataset_builder.pdf.geometry import Rect
from dataset_builder.pdf.lines import Line
from dataset_builder.pdf.render import Pixels
from dataset_builder.pdf.textlayer import Glyphs

Mask = NDArray[np.bool_]
_CONTRAST, _PALE = 70, 225
_SMALLEST_LEGIBLE = 2.0
"""A font size in pixels."""


class Edges(NamedTuple):
    """Where the colour changes. Flat shading behind text has no edges, and white text on it has."""

    brightness: NDArray[np.uint8]
    upright: Mask
    """From left to right only: every glyph has such edges, and a horizontal rule has none."""
    any_way: Mask


def find_edges(pixels: Pixels) -> Edges:
    green = np.ascontiguousarray(pixels[..., 1])
    upright, any_way = np.zeros(green.shape, bool), np.zeros(green.shape, bool)
    np.not_equal(green[:, 1:], green[:, :-1], out=upright[:, 1:])
    np.not_equal(green[1:], green[:-1], out=any_way[1:])
    any_way |= upright
    return Edges(green, upright, any_way)


def is_visible(line: Line, edges: Edges, *, white: bool) -> bool:
    """White text counts only on an even, dark ground. Elsewhere it is hidden, or part of a picture."""
    if line.size < _SMALLEST_LEGIBLE or not window(edges.upright, line.box).any():
        return False
    if not white:
        return True
    values = window(edges.brightness, line.box)
    ground = np.median(values)
    return bool(ground < _PALE and (values < ground - 30).mean() < 0.1 and (values > (ground + 255) / 2).mean() > 0.02)


def window[Value: np.generic](mask: NDArray[Value], rect: Rect) -> NDArray[Value]:
    left, top, right, bottom = rect
    return mask[max(int(top), 0) : max(int(bottom + 1), 0), max(int(left), 0) : max(int(right + 1), 0)]


def mark_drawn_gaps(glyphs: Glyphs, pixels: Pixels) -> None:
    """Find the gaps in upright lines that are not empty: a picture, a rule, or a glyph without a code."""
    starts, ends, size = glyphs["right"][:-1] + 1, glyphs["left"][1:] - 1, glyphs["size"][1:]
    gaps = np.flatnonzero((ends > starts + 0.5) & (ends - starts < 1.5 * size) & (glyphs["turn"][1:] == 0))
    xs = starts[gaps, None] + (ends - starts)[gaps, None] * np.array([0.15, 0.5, 0.85])
    base, em = glyphs["base"][gaps + 1, None], size[gaps, None]
    ys = np.hstack((base - em * np.array([0.6, 0.46, 0.33, 0.2]), base + np.array([-1.0, 0.0, 0.9, 2.5])))
    rows, columns = ys.astype(int).clip(0, pixels.shape[0] - 1), xs.astype(int).clip(0, pixels.shape[1] - 1)
    samples = pixels[rows[:, :, None], columns[:, None, :], 1].astype(np.int16)
    dark = samples.max(axis=(1, 2), keepdims=True, initial=0) - samples > _CONTRAST
    glyphs["drawn"][gaps + 1] = drawn = np.count_nonzero(dark[:, :4], axis=(1, 2)) >= 2
    ruled = np.count_nonzero(np.count_nonzero(dark[:, 4:7], axis=2) == 3, axis=1) > 0
    glyphs["underscored"][gaps + 1] = ruled & ~drawn & ~dark[:, 7, 1] & ((ends - starts)[gaps] < 0.6 * size[gaps])


class Graphics:
    """The edges of a page that no line of text accounts for. Held compressed, since books have many pages."""

    def __init__(self, edges: Mask, text: Iterable[Rect]) -> None:
        for rect in text:
            window(edges, rect.grown(1))[:] = False
        self._shape = edges.shape
        self._packed = isal_zlib.compress(np.packbits(edges).data, 1)

    @property
    def mask(self) -> Mask:
        return _unpack(self._packed, self._shape)

    def drawn_in(self, rect: Rect) -> bool:
        return bool(window(self.mask, rect).any())


@lru_cache(maxsize=2)
def _unpack(packed: bytes, shape: tuple[int, int]) -> Mask:
    bits = np.unpackbits(np.frombuffer(isal_zlib.decompress(packed), np.uint8), count=shape[0] * shape[1])
    return bits.view(bool).reshape(shape)


def find_shapes(mask: Mask, within: Rect, gap: int = 8) -> list[Rect]:
    """Boxes around the marks in an area, cut apart wherever a clear strip of `gap` pixels runs right through."""
    shapes = []
    pending = [(max(int(within.left), 0), max(int(within.top), 0), window(mask, within))]
    while pending:
        x, y, area = pending.pop()
        rows = _stretches(area.any(axis=1), gap)
        for top, bottom in rows:
            columns = _stretches(area[top:bottom].any(axis=0), gap)
            if len(columns) == 1:
                shapes.append(Rect(x + columns[0][0], y + top, x + columns[0][1], y + bottom))
            else:
                pending += [(x + left, y + top, area[top:bottom, left:right]) for left, right in columns]
    return shapes


def _stretches(marked: Mask | np.bool_, gap: int) -> list[tuple[int, int]]:
    places = np.flatnonzero(marked)
    if not len(places):
        return []
    breaks = np.flatnonzero(places[1:] - places[:-1] > gap)
    starts, ends = [int(places[0]), *places[breaks + 1].tolist()], [*places[breaks].tolist(), int(places[-1])]
    return [(start, end + 1) for start, end in zip(starts, ends, strict=True)]
