"""Find displayed formulas and algorithms on scanned pages by their place, since OCR makes little of them."""

from collections.abc import Iterator, Sequence
from functools import cache
from math import inf

import numpy as np
from rapidfuzz.distance import Indel

from dataset_builder.align.evidence import Evidence
from dataset_builder.align.misreadings import SURE, reads_as_display, reads_as_number
from dataset_builder.align.placement import FREE, Placement, gaps_in
from dataset_builder.align.proofreading import words_of
from dataset_builder.align.strays import TAG
from dataset_builder.align.units import Stretch, Unit
from dataset_builder.document import Equation, Listing, Part, Picture, Table
from dataset_builder.folding import fold
from dataset_builder.pdf.geometry import Rect, union
from dataset_builder.pdf.ink import Mask
from dataset_builder.pdf.lines import Line
from dataset_builder.pdf.printed import Indices, Print, glyphs_of

_WIDEST_SPACE = 3.5
"""In ems, above or below a formula."""
_MOST_BANDS = 80

_Band = list[Line]
"""Lines that overlap in height."""


def place_by_position(placement: Placement) -> None:
    for unit in placement.units:
        if isinstance(unit.block, Listing) and unit.stretches:
            _extend_listing(placement, unit)
    _place_displays(placement)


def _extend_listing(placement: Placement, unit: Unit) -> None:
    """The lines of an algorithm are mostly formulas. Take those at its ends, for as long as its text is not used up."""
    owned = np.flatnonzero(placement.owner == unit.number)
    lacking = len(unit.key) - len(owned)
    for edge, direction in ((owned.item(-1), 1), (owned.item(0), -1)) if len(owned) else ():
        for band in _bands(placement, edge, direction):
            if 2 * lacking < (length := sum(map(len, band))):
                break
            lacking -= length
            for line in band:
                placement.give(unit.number, line.start, line.stop)


def _place_displays(placement: Placement) -> None:
    """Share out the free lines between two placed blocks among the formulas and scraps of text that belong there."""
    for before, missing, after in list(gaps_in(placement.flows[Part.BODY])):
        wanted = [unit for unit in missing if unit.key and not isinstance(unit.block, Table | Picture)]
        if not any(isinstance(unit.block, Equation) for unit in wanted):
            continue
        below = _bands(placement, before.stretches[-1].end - 1, 1) if before else []
        above = _bands(placement, after.stretches[0].first, -1)[::-1] if after else []
        seen = {line.start for band in below for line in band}
        bands = below + [band for band in above if seen.isdisjoint(line.start for line in band)]
        if len(wanted) <= len(bands) <= _MOST_BANDS:
            for unit, lines in zip(wanted, _shared_out(placement, wanted, bands), strict=False):
                starts = [line.start for line in lines]
                placement.place(unit, lines, Stretch(0, len(unit.key), min(starts), max(line.stop for line in lines)))


def _bands(placement: Placement, glyph: int, direction: int) -> list[_Band]:
    """The free lines under (1) or over (-1) a glyph's, in its column, up to the next line that has an owner."""
    origin = placement.printed.line_at(glyph)
    if not placement.printed.pages[origin.page].scan:
        return []
    lines = placement.lines_on(origin.page)
    column = _column(origin, [line for line in lines if placement.unit_of(line)])

    def span(line: Line) -> tuple[float, float]:
        return (line.frame.top, line.frame.bottom) if direction > 0 else (-line.frame.bottom, -line.frame.top)

    reach = span(origin)[1]
    beyond = (line for line in lines if column.gap_x(line.frame) < 0 and sum(span(line)) / 2 > reach)
    bands: list[_Band] = []
    for line in sorted(beyond, key=lambda line: sum(span(line))):
        near, far = span(line)
        if placement.owner[line.start] != FREE:
            # What stands level with that line is part of it.
            return [own for band in bands if (own := [one for one in band if sum(span(one)) / 2 < near])]
        if near > reach + _WIDEST_SPACE * origin.size:
            break
        if not bands or near > reach - 0.15 * origin.size:
            bands.append([])
        bands[-1].append(line)
        reach = max(reach, far)
    return bands


def _column(origin: Line, owned: list[Line]) -> Rect:
    long = [line.frame for line in owned if line.frame.gap_x(origin.frame) < 0 and line.frame.width > 12 * line.size]
    return union([origin.frame, *sorted(long, key=origin.frame.gap_y)[:4]]).grown(0.3 * origin.size)


def _shared_out(placement: Placement, units: Sequence[Unit], bands: list[_Band]) -> list[list[Line]]:
    """The way to cut the bands, in order, that gives each unit the most of its own symbols."""
    keys = ["".join(map(placement.printed.key_of, band)) for band in bands]

    @cache
    def best(index: int, start: int) -> tuple[float, tuple[int, ...]]:
        if index == len(units):
            return (0.0 if start == len(bands) else inf), ()
        block = units[index].block
        wanted = sorted(
            units[index].key + (fold(f"({block.tag})") if isinstance(block, Equation) and block.tag else "")
        )
        return min(
            (Indel.distance(wanted, sorted("".join(keys[start:stop]))) + rest, (stop, *stops))
            for stop in range(start + 1, len(bands) - len(units) + index + 2)
            for rest, stops in [best(index + 1, stop)]
        )

    stops = best(0, 0)[1]
    return [[line for band in bands[a:b] for line in band] for a, b in zip((0, *stops), stops, strict=False)]


def prints_display(block: Equation, glyphs: Indices, evidence: Evidence) -> bool:
    """Whether the glyphs can be the formula, with the source's number and no other."""
    printed = evidence.printed
    for body, number in _numberings(glyphs, evidence):
        if block.tag and len(number):
            numbered = reads_as_number(fold(f"({block.tag})"), *words_of(number, printed)[0])
        elif len(number):
            (key, confidence), *_ = words_of(number, printed)
            if TAG.fullmatch(key) and confidence >= SURE / 2 and key not in fold(block.math.visible):
                return False
            continue
        else:
            numbered = not block.tag
        if numbered and len(body):
            words = words_of(body, printed)
            blots = _blots_in(printed, body, number)
            if reads_as_display(block.math, words, blots, evidence.source_words):
                return True
    return False


def _blots_in(printed: Print, body: Indices, number: Indices) -> int:
    """The patches of ink around a formula's glyphs, but for those of its number and of other lines."""
    lines = printed.lines_of(body)
    page = printed.pages[lines[0].page]
    if not page.scan:
        return 0
    x, y = page.scan.blots.T

    def within(box: Rect) -> Mask:
        found: Mask = (x > box.left) & (x < box.right) & (y > box.top) & (y < box.bottom)
        return found

    area = union(line.box for line in lines).grown(1.2 * lines[0].size)
    own = {printed.line_at(line.start).start for line in lines}
    inside = within(area)
    for other in (*(line for line in page.lines if line.start not in own), *printed.lines_of(number)):
        if other.box.distance(area) < 0:
            inside &= ~within(other.box.grown(2))
    return int(np.count_nonzero(inside))


def _numberings(glyphs: Indices, evidence: Evidence) -> Iterator[tuple[Indices, Indices]]:
    """The ways to part a display into a formula and a number: its rightmost word, its leftmost, or none."""
    printed = evidence.printed
    words: list[Line] = []
    for line in printed.lines_of(glyphs):
        starts = [glyph for glyph in range(line.start, line.stop) if glyph == line.start or printed.spaced[glyph]]
        words += (printed.part_of(line, a, b) for a, b in zip(starts, [*starts[1:], line.stop], strict=True))
    for outer in (max(words, key=lambda word: word.frame.right), min(words, key=lambda word: word.frame.left)):
        yield glyphs_of([word for word in words if word is not outer]), glyphs_of([outer])
    yield glyphs, glyphs[:0]
