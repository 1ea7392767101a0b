"""Find the units that have no anchor, among the free lines near their neighbours: formulas and short text."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import accumulate

from rapidfuzz.distance import Indel

from dataset_builder.align.placement import Placement, gaps_in
from dataset_builder.align.units import Unit, content_of, key_of
from dataset_builder.document import Equation, Float, Footnote, Heading, Math, Part, Picture, Table, Text
from dataset_builder.folding import UNKNOWN, fold
from dataset_builder.pdf.lines import Line

_NO_SYMBOL = re.compile(rf"[{UNKNOWN}()\[\]{{}}|∑∏∫∬√]")
_MOST_LINES = 1_500
"""A search looks no further than this, so that a paper of unmatched lines still takes linear time."""


def search_flows(placement: Placement, *, body: bool) -> None:
    """Search for the missing units of the body, or for those of every other flow."""
    if not body:
        _search_footnotes(placement)
    for name, flow in placement.flows.items():
        if (name is Part.BODY) == body and not isinstance(name, int):
            for before, missing, after in list(gaps_in(flow)):
                _fill(placement, before, [unit for unit in missing if _searchable(unit)], after)


def _searchable(unit: Unit) -> bool:
    return bool(unit.key) and not isinstance(unit.block, Table | Picture)


def _fill(placement: Placement, before: Unit | None, missing: list[Unit], after: Unit | None) -> None:
    """The longest unit is the surest, and each one that is found narrows the search for the rest."""
    for unit in sorted(missing, key=lambda unit: -len(unit.key)):
        index = missing.index(unit)
        previous = next((other for other in reversed(missing[:index]) if other.stretches), before)
        following = next((other for other in missing[index + 1 :] if other.stretches), after)
        for lines, needed in _places(placement, unit, previous, following):
            if found := _best_window(placement, unit, lines[:_MOST_LINES], needed):
                placement.place(unit, found)
                break


def _places(
    placement: Placement, unit: Unit, before: Unit | None, after: Unit | None
) -> Iterator[tuple[list[Line], float]]:
    """Where to look, likeliest first, with the similarity that each place demands."""
    pages = placement.pages_between(before, after)
    if unit.in_body or unit.is_reference:
        first = before.stretches[-1].end if before else 0
        end = after.stretches[0].first if after else len(placement.owner)
        yield placement.free_lines(first, end), 0.66
        if pages:
            yield placement.free_on(pages[0], pages[-1]), 0.85
        return
    if isinstance(unit.block, Heading) and unit.block.level > 1:
        if after:
            yield (
                placement.free_lines(after.stretches[0].first - 2 * len(unit.key) - 300, after.stretches[0].first),
                0.85,
            )
        return
    for neighbour, page in ((before, placement.last_page), (after, placement.first_page)):
        if neighbour and (isinstance(unit.flow, Float) or len(unit.key) > 8):
            yield placement.free_on(page(neighbour), page(neighbour)), 0.8
    if isinstance(unit.block, Heading):
        yield placement.free_on(0, 1), 0.85
    elif isinstance(unit.flow, Float) and unit.is_caption and not pages:
        page_number = _page_near(placement, unit)
        yield placement.free_on(page_number - 2, page_number + 4), 0.8
        if len(unit.key) > 8:
            yield placement.free_on(page_number + 5, len(placement.printed.pages)), 0.9


def _page_near(placement: Placement, unit: Unit) -> int:
    """The last page of the body text that comes before a unit in the source."""
    earlier = (placement.units[number] for number in range(unit.number - 1, -1, -1))
    return next((placement.last_page(other) for other in earlier if other.stretches and other.in_body), 0)


def _search_footnotes(placement: Placement) -> None:
    for unit in placement.units:
        if isinstance(unit.block, Footnote) and unit.key and not unit.stretches:
            page = _page_near(placement, unit)
            if found := _best_window(placement, unit, placement.free_on(page - 1, page + 1), 0.85):
                placement.place(unit, found)


def _spellings(unit: Unit) -> set[str]:
    """The keys that a unit may print: with and without its number or marker."""
    block, key = unit.block, unit.key
    if isinstance(block, Equation):
        tag = fold(f"({block.tag})") if block.tag else ""
        return {key, key + tag}
    plain = key_of(inline for inline in content_of(block) if not (isinstance(inline, Text) and inline.generated))
    marker = fold(block.mark if isinstance(block, Footnote) else getattr(block, "marker", ""))
    return {key, marker + key, plain if len(plain) > 3 else key}


def _best_window(placement: Placement, unit: Unit, lines: list[Line], needed: float) -> list[Line]:
    """The consecutive lines most like the unit, if they are alike enough."""
    keys = [placement.printed.key_of(line) for line in lines]
    spellings = _spellings(unit)
    has_maths = any(isinstance(inline, Math) for inline in content_of(unit.block))
    if has_maths:
        # Big delimiters and operators seldom have a code.
        keys = [_NO_SYMBOL.sub("", key) for key in keys]
        spellings = {_NO_SYMBOL.sub("", key) or key for key in spellings}
    text, ends = "".join(keys), [0, *accumulate(map(len, keys))]
    scored = []
    for wanted in sorted(spellings):
        for start in range(len(lines)):
            nearest = bisect_left(ends, ends[start] + len(wanted), start + 1)
            for stop in range(max(nearest - 2, start + 1), min(nearest + 3, len(ends))) if keys[start] else ():
                score = Indel.normalized_similarity(wanted, text[ends[start] : ends[stop]], score_cutoff=0.4)
                if score and keys[stop - 1] and lines[stop - 1].page - lines[start].page <= 1:
                    scored.append((score, start, stop, wanted))
    # Of equals, a heading is the one nearest to its text, and anything else the first.
    direction = 1 if isinstance(unit.block, Heading) and unit.block.level > 1 else -1
    scored.sort(key=lambda item: (item[0], direction * item[1]), reverse=True)
    if has_maths:
        # The print orders scripts and limits differently, so the symbols count for more than their order.
        scored = [
            (0.2 * score + 0.8 * _same_symbols(wanted, text[ends[start] : ends[stop]]), start, stop, wanted)
            for score, start, stop, wanted in scored[:24]
        ]
    score, start, stop, _ = max(scored, key=lambda item: item[0], default=(0.0, 0, 0, ""))
    return lines[start:stop] if score >= needed else []


def _same_symbols(one: str, other: str) -> float:
    return Indel.normalized_similarity("".join(sorted(one)), "".join(sorted(other)))
