"""Give a page's stray lines to the blocks beside them: markers, numbers, punctuation and scraps of formulas."""

import re
from itertools import pairwise

import numpy as np

from dataset_builder.align.placement import Placement
from dataset_builder.align.units import Unit
from dataset_builder.document import Equation, Listing, Table
from dataset_builder.folding import UNKNOWN
from dataset_builder.pdf.geometry import union
from dataset_builder.pdf.lines import Line

TAG = re.compile(r"[(\[]([a-z]{0,4}[.-]?\d[\w.'-]{0,7}|[*†‡]{1,3}|[ivx]{1,4})[)\]]")
"""An equation's number, as a key."""


def attach_strays(placement: Placement, page: int) -> None:
    lines = placement.lines_on(page)
    _attach_enclosed(placement, lines)
    for step in (1, -1):
        ordered = lines[::step]
        for index, (held, line) in enumerate(pairwise(ordered), 1):
            unit = placement.unit_of(held)
            if not unit or placement.unit_of(line) or not _beside(placement, unit, held, line):
                continue
            rival = ordered[index + 1] if step > 0 and index + 1 < len(ordered) else None
            if rival and (other := placement.unit_of(rival)) and other is not unit:
                nearer = line.frame.distance(rival.frame) < line.frame.distance(held.frame) - 0.1 * line.size
                if (
                    nearer
                    and not TAG.fullmatch(placement.printed.key_of(line))
                    and _beside(placement, other, rival, line)
                ):
                    continue
            placement.give(unit.number, line.start, line.stop)
    for line in lines:
        if not placement.unit_of(line):
            _attach_to_nearest(placement, line, lines)


def _attach_enclosed(placement: Placement, lines: list[Line]) -> None:
    """Short lines that are drawn amid a block's lines, and lie amid them, are scraps of its formulas."""
    held = [(index, unit) for index, line in enumerate(lines) if (unit := placement.unit_of(line))]
    for (first, unit), (last, other) in pairwise(held):
        if unit is other and last > first + 1 and not isinstance(unit.block, Table):
            area = union((lines[first].frame, lines[last].frame))
            for line in lines[first + 1 : last]:
                if len(line) < 12 and area.height < 8 * lines[first].size and area.gap_y(line.frame) < line.size:
                    placement.give(unit.number, line.start, line.stop)


def _beside(placement: Placement, unit: Unit, held: Line, line: Line) -> bool:
    if isinstance(unit.block, Table) or held.turn != line.turn:
        return False
    gap_x, gap_y = held.frame.gap_x(line.frame), held.frame.gap_y(line.frame)
    em = min(held.size, line.size)
    if isinstance(unit.block, Equation):
        if set(placement.printed.key_of(line)) == {UNKNOWN}:
            return max(gap_x, gap_y) < 6 * em  # a piece of a tall delimiter
        wordy = sum(map(str.isalpha, placement.printed.key_of(line))) > 12
        return gap_y < (-0.3 if wordy else 1.0) * em and gap_x < 40 * em
    if isinstance(unit.block, Listing) and unit.block.floating and len(line) < 30 and max(gap_x, gap_y) < 0.6 * em:
        return True
    if (
        unit.has_maths
        and len(line) <= 8
        and line.size < 0.85 * max(held.size, line.size)
        and max(gap_x, gap_y) < 0.5 * em
    ):
        return True  # the limit of a sum
    return gap_y < -0.3 * em and gap_x < (40 if isinstance(unit.block, Listing) or len(line) < 3 else 4) * em


def _attach_to_nearest(placement: Placement, line: Line, lines: list[Line]) -> None:
    """Some PDFs draw equation numbers, bullets and odd symbols apart from the text that they belong to."""
    tag = bool(TAG.fullmatch(placement.printed.key_of(line)))
    if len(line) > 6 and not tag:
        return
    options = []
    for other in lines:
        if other.turn == line.turn and other.frame.gap_y(line.frame) < 0 and (unit := placement.unit_of(other)):
            gap = other.frame.gap_x(line.frame) / line.size
            if isinstance(unit.block, Equation):
                reach = 40.0 if tag else 1.0
            elif isinstance(unit.block, Table) or abs(other.base - line.base) > 0.6 * other.size:
                continue
            else:
                opens = other.start <= unit.stretches[0].first < other.stop and line.frame.left < other.frame.left
                reach = 2.5 if opens else 0.5
            if gap < reach:
                options.append((gap, other.start, other, unit))
    if options:
        *_, other, unit = min(options, key=lambda option: option[:2])
        earlier = np.count_nonzero(placement.printed.left[other.start : other.stop] < line.frame.left)
        placement.splice(unit, line, other.start + int(earlier))
