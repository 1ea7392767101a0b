"""The order in which boxes on a page are read."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from dataset_builder.pdf.geometry import Rect

_ACROSS, _DOWN = 0, 1
_BAND_GAP, _WIDE_BAND_GAP = 18.0, 45.0
_SLACK = 3.0
"""Boxes that overlap by fewer pixels than this are still apart."""


class _Box(NamedTuple):
    drawn: int
    rect: Rect


def reading_order[Item](boxes: Sequence[tuple[Item, Rect]]) -> list[Item]:
    """Columns from left to right, each from the top; whatever spans columns parts them into bands.

    `boxes` come in the order in which the PDF draws them.
    """
    ordered = []
    pending = [[_Box(index, rect) for index, (_, rect) in enumerate(boxes)]]
    while pending:
        group = sorted(pending.pop())
        if len(parts := _cut(group)) > 1:
            pending += reversed(parts)
        else:
            ordered += sorted(group, key=lambda box: round(box.rect.top / 4))
    return [boxes[box.drawn][0] for box in ordered]


def _cut(boxes: list[_Box]) -> list[list[_Box]]:
    if len(boxes) < 2:
        return [boxes]
    if len(bands := _drawn_bands(boxes)) > 1:
        return bands
    if len(bands := _split(boxes, _DOWN, _WIDE_BAND_GAP)) > 1 and _has_columns(bands[-1]):
        return bands
    if len(columns := _split(boxes, _ACROSS)) > 1:
        return columns
    # Two columns may happen to have a gap at the same height, and still belong together.
    bands = []
    for band in _split(boxes, _DOWN):
        if bands and _has_columns(bands[-1] + band) and (_has_columns(bands[-1]) or _has_columns(band)):
            bands[-1] += band
        else:
            bands.append(band)
    return bands


def _has_columns(boxes: list[_Box]) -> bool:
    return len(_split(boxes, _ACROSS)) > 1


def _drawn_bands(boxes: list[_Box]) -> list[list[_Box]]:
    """Cut where a gap runs across the page and the PDF draws all that is above it first."""
    tops = [*accumulate((box.rect.top for box in reversed(boxes)), min)][::-1]
    bottoms = [*accumulate((box.rect.bottom for box in boxes), max)]
    cuts = [index for index in range(1, len(boxes)) if tops[index] - bottoms[index - 1] > _BAND_GAP]
    return [boxes[start:stop] for start, stop in pairwise([0, *cuts, len(boxes)])]


def _split(boxes: list[_Box], axis: int, gap: float = -_SLACK) -> list[list[_Box]]:
    groups: list[list[_Box]] = []
    reach = 0.0
    for box in sorted(boxes, key=lambda box: box.rect[axis]):
        if not groups or box.rect[axis] > reach + gap:
            groups.append([])
            reach = box.rect[axis + 2]
        groups[-1].append(box)
        reach = max(reach, box.rect[axis + 2])
    return groups
