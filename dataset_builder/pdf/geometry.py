"""Rectangles on a page, in pixels at 96 dpi from its top left corner."""

import cmath
from collections.abc import Iterable
from math import radians
from typing import NamedTuple

LAYOUT_DPI = 96
"""Layout is always analysed at this resolution, so labels do not depend on the images' resolution."""


class Rect(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def centre_x(self) -> float:
        return (self.left + self.right) / 2

    @property
    def centre_y(self) -> float:
        return (self.top + self.bottom) / 2

    def gap_x(self, other: Rect) -> float:
        """The horizontal distance, negative where the two overlap."""
        return max(self.left, other.left) - min(self.right, other.right)

    def gap_y(self, other: Rect) -> float:
        return max(self.top, other.top) - min(self.bottom, other.bottom)

    def distance(self, other: Rect) -> float:
        return max(self.gap_x(other), self.gap_y(other))

    def holds_centre(self, other: Rect) -> bool:
        return self.left <= other.centre_x <= self.right and self.top <= other.centre_y <= self.bottom

    def grown(self, margin: float) -> Rect:
        return Rect(self.left - margin, self.top - margin, self.right + margin, self.bottom + margin)

    def mirrored(self, page_width: float) -> Rect:
        return Rect(page_width - self.right, self.top, page_width - self.left, self.bottom)

    def turned(self, quarters: int) -> Rect:
        """As seen after turning the page clockwise about its origin."""
        rect = self
        for _ in range(quarters % 4):
            rect = Rect(-rect.bottom, rect.left, -rect.top, rect.right)
        return rect

    def rotated(self, degrees: float, page: tuple[int, int]) -> Rect:
        """The box around it after turning a page of this size anticlockwise about its centre."""
        centre, turn = complex(*page) / 2, cmath.rect(1, -radians(degrees))
        corners = (centre + (complex(x, y) - centre) * turn for x in self[::2] for y in self[1::2])
        return union(Rect(corner.real, corner.imag, corner.real, corner.imag) for corner in corners)


def union(rects: Iterable[Rect]) -> Rect:
    lefts, tops, rights, bottoms = zip(*rects, strict=True)
    return Rect(min(lefts), min(tops), max(rights), max(bottoms))
