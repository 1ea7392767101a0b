"""Grow anchored units over the neighbouring lines that print the rest of their text."""

from itertools import zip_longest

from rapidfuzz.distance import LCSseq

from dataset_builder.align.placement import FREE, Placement
from dataset_builder.align.units import Stretch, Unit
from dataset_builder.pdf.lines import Line

_LONG = 12
"""A line of this many glyphs does not resemble the source by chance."""
_REACH = 6_000
"""How many glyphs of floats and notes may interrupt a paragraph."""


def grow_units(placement: Placement) -> None:
    for unit in placement.units:
        _grow_unit(placement, unit)


def grow_out_of_turn(placement: Placement) -> None:
    """Give units the long lines nearby that spell a part of their text still missing, wherever the PDF draws them."""
    for unit in placement.units:
        if not unit.stretches or not unit.is_prose:
            continue
        starts = [0, *(stretch.stop for stretch in unit.stretches)]
        stops = [*(stretch.start for stretch in unit.stretches), len(unit.key)]
        missing = [(start, stop) for start, stop in zip(starts, stops, strict=True) if stop - start >= 2 * _LONG]
        known = len(unit.stretches)
        for line in placement.free_on(placement.first_page(unit) - 1, placement.last_page(unit) + 1) if missing else ():
            for start, stop in missing if len(line) >= 2 * _LONG else ():
                if (at := unit.key.find(placement.printed.key_of(line), start, stop)) >= 0:
                    placement.place(unit, [line], Stretch(at, at + len(line), line.start, line.stop))
                    break
        if len(unit.stretches) > known:
            _grow_unit(placement, unit)


def _grow_unit(placement: Placement, unit: Unit) -> None:
    stretches = unit.stretches
    for stretch, following in zip_longest(stretches, stretches[1:]):
        if not (following and _bridge(placement, unit, stretch, following)):
            _grow(placement, unit, stretch, following.start if following else len(unit.key), forward=True)
    for index, stretch in enumerate(stretches):
        _grow(placement, unit, stretch, stretches[index - 1].stop if index else 0, forward=False)


def _bridge(placement: Placement, unit: Unit, before: Stretch, after: Stretch) -> bool:
    """Take everything between two stretches, if the lines run on from one to the other without a jump."""
    if not 0 <= after.first - before.end <= 2 * (after.start - before.stop) + 200:
        return False
    owners = placement.owner[before.end : after.first]
    lines = placement.printed.lines_between(before.end - 1, after.first + 1)
    if ((owners >= 0) & (owners != unit.number)).any() or lines[0].page != lines[-1].page:
        return False
    if lines[0].frame.top > lines[-1].frame.bottom:
        return False
    placement.give(unit.number, before.end, after.first)
    before.stop, before.end = after.start, after.first
    return True


def _grow(placement: Placement, unit: Unit, stretch: Stretch, limit: int, *, forward: bool) -> None:
    step = 1 if forward else -1
    wanted = (unit.key[stretch.stop : limit] if forward else unit.key[limit : stretch.start])[::step]
    if not wanted:
        return
    # A citation may be printed in quite another form, so its letters must not attract scraps of a formula.
    own_words = (unit.own_words[stretch.stop : limit] if forward else unit.own_words[limit : stretch.start])[::step]
    printed = placement.printed
    edge = stretch.end - 1 if forward else stretch.first
    last = printed.line_at(edge)
    taken, matched = "", 0
    for line in _lines_beyond(placement, unit, edge, forward=forward):
        key = printed.key_of(line)[::step]
        rest = len(wanted) - matched
        trial = LCSseq.similarity(wanted[: int(1.2 * len(taken + key)) + 30], taken + key)
        gain = trial - matched
        if printed.line_at(line.start) is last:
            accepted = len(key) <= rest + 8 or gain >= 0.75 * len(key)
        elif len(key) < _LONG and (
            LCSseq.similarity(own_words[matched : matched + 40], key) < min(len(key), 3)
            or (forward and _leads_another(placement, unit, line))
        ):
            accepted = False
        elif _adjacent(last, line):
            accepted = gain >= 0.7 * len(key)
        else:
            accepted = gain >= 0.85 * len(key) and (len(key) >= _LONG or gain >= max(0.8 * rest, 3))
        if not accepted:
            continue
        placement.give(unit.number, line.start, line.stop)
        taken, matched, last = taken + key, trial, printed.line_at(line.start)
        if forward:
            stretch.end = line.stop
        else:
            stretch.first = line.start
        if matched == len(wanted):
            break
    if forward:
        stretch.stop += matched
    else:
        stretch.start -= matched


def _lines_beyond(placement: Placement, unit: Unit, edge: int, *, forward: bool) -> list[Line]:
    """The free lines from a glyph up to the next one of the same flow, nearest first."""
    owners = (
        placement.owner[edge + 1 : edge + _REACH] if forward else placement.owner[max(edge - _REACH, 0) : edge][::-1]
    )
    reach = len(owners)
    changes = [0, *((owners[1:] != owners[:-1]).nonzero()[0] + 1).tolist()] if reach else []
    for change in changes:
        owner = owners.item(change)
        if owner > FREE and (placement.units[owner].flow == unit.flow or (not unit.in_body and change < 2)):
            reach = change
            break
    return (
        placement.free_lines(edge + 1, edge + 1 + reach) if forward else placement.free_lines(edge - reach, edge)[::-1]
    )


def _leads_another(placement: Placement, unit: Unit, line: Line) -> bool:
    """Whether a line is the marker or the label of the next unit."""
    if line.stop == len(placement.owner):
        return False
    following = placement.printed.line_at(line.stop)
    owners = placement.owner[line.stop : following.stop]
    return abs(following.base - line.base) < 1 and bool(((owners > FREE) & (owners != unit.number)).any())


def _adjacent(one: Line, other: Line) -> bool:
    return (
        (one.page, one.turn) == (other.page, other.turn)
        and one.frame.gap_y(other.frame) < 1.5 * one.size
        and one.frame.gap_x(other.frame) < 30 * one.size
    )
