"""Place prose by n-grams that occur exactly once in the source and once in the print.

This needs no common order, so it finds floats and notes wherever they went, and it is a sort, so it stays
near linear in the length of a book.
"""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from rapidfuzz.distance import Postfix, Prefix

from dataset_builder.align.grams import GRAM, Positions, unique_matches
from dataset_builder.align.placement import FREE, Placement
from dataset_builder.align.units import Stretch, Unit
from dataset_builder.document import Heading, Table
from dataset_builder.pdf.printed import Indices

_STRONG = 64
"""This many matching keys in a row are no coincidence."""
_ROUNDS = 3
"""Text that is repeated becomes unique once its other copies are placed."""


@dataclass(slots=True, eq=False)
class _Chain:
    """Exact matches of one unit that follow each other closely on one page."""

    unit: Unit
    span: Stretch
    runs: list[Stretch]
    page: int

    @property
    def weight(self) -> int:
        return sum(run.stop - run.start for run in self.runs)


def place_by_anchors(placement: Placement) -> dict[Unit, Counter[int]]:
    """Place what prose can be. Returns, for each table, how much of its text each page seems to print."""
    units = placement.units
    source = "\n".join(unit.key for unit in units) + "\n"
    offsets = np.cumsum([0, *(len(unit.key) + 1 for unit in units)])
    free = np.ones(len(source), bool)
    free[offsets[1:] - 1] = False
    table_pages: dict[Unit, Counter[int]] = defaultdict(Counter)
    for round_number in range(_ROUNDS):
        matches = unique_matches(source, free, placement.printed.key, placement.owner == FREE)
        chains = list(_chains(placement, *matches, offsets))
        # Tables are not claimed here, so every round would find the same matches again.
        for chain in chains if round_number == 0 else ():
            if isinstance(chain.unit.block, Table):
                table_pages[chain.unit][chain.page] += chain.weight
        chains = _plausible(placement, [chain for chain in chains if chain.unit.is_prose and _settle(placement, chain)])
        for chain in sorted(chains, key=lambda chain: -chain.weight):
            _claim(placement, chain)
            offset = offsets[chain.unit.number]
            free[offset + chain.span.start : offset + chain.span.stop] = False
        if not chains:
            break
    return table_pages


def _chains(placement: Placement, starts: Positions, firsts: Positions, offsets: Indices) -> Iterator[_Chain]:
    if not len(starts):
        return
    printed = placement.printed
    opens = np.flatnonzero(np.concatenate(([True], (np.diff(starts) != 1) | (np.diff(firsts) != 1))))
    lengths = np.diff(opens, append=len(starts)) + GRAM - 1
    numbers = np.searchsorted(offsets, starts[opens], "right") - 1
    runs = zip(*(a.tolist() for a in (numbers, starts[opens] - offsets[numbers], firsts[opens], lengths)), strict=True)
    chain = None
    for number, start, first, length in runs:
        run = Stretch(start, start + length, first, first + length)
        if chain and chain.unit.number == number and _follows(placement, chain, run):
            chain.runs.append(run)
            chain.span.stop, chain.span.end = run.stop, run.end
            continue
        if chain:
            yield chain
        chain = _Chain(placement.units[number], Stretch(start, run.stop, first, run.end), [run], printed.page_at(first))
    if chain:
        yield chain


def _follows(placement: Placement, chain: _Chain, run: Stretch) -> bool:
    printed, last = placement.printed, chain.span
    skipped, passed = run.start - last.stop, run.first - last.end
    if passed < -GRAM or printed.page_at(run.first) != chain.page:
        return False
    no_line_between: bool = printed.line_of.item(run.first) - printed.line_of.item(last.end - 1) <= 1
    return no_line_between or abs(passed - skipped) <= 2


def _settle(placement: Placement, chain: _Chain) -> bool:
    """Extend a chain as far as the match is exact, less any toe that it dips into a neighbouring line by chance."""
    printed, key, span = placement.printed, chain.unit.key, chain.span
    back = Postfix.similarity(key[: span.start], printed.key[max(span.first - span.start, 0) : span.first])
    ahead = Prefix.similarity(key[span.stop :], printed.key[span.end : span.end + len(key) - span.stop])
    line = printed.line_at(span.first - back)
    if span.start > back and span.first - back > line.start and line.stop - (span.first - back) < GRAM // 2:
        back = span.first - line.stop
    line = printed.line_at(span.end + ahead - 1)
    if span.stop + ahead < len(key) and span.end + ahead < line.stop and span.end + ahead - line.start < GRAM // 2:
        ahead = line.start - span.end
    for stretch in (span, chain.runs[0]):
        stretch.start, stretch.first = stretch.start - back, stretch.first - back
    for stretch in (span, chain.runs[-1]):
        stretch.stop, stretch.end = stretch.stop + ahead, stretch.end + ahead
    return span.first < span.end


def _plausible(placement: Placement, chains: list[_Chain]) -> list[_Chain]:
    """Drop chance matches: phrases that the source has in one place and the print, say in a figure, in another."""
    printed = placement.printed
    weights: Counter[Unit] = Counter()
    for chain in chains:
        weights[chain.unit] += chain.weight
    chains = [chain for chain in chains if _fills_its_lines(placement, chain)]
    sure: dict[object, list[tuple[int, int, int]]] = defaultdict(list)
    for unit in placement.units:
        for stretch in unit.stretches:
            sure[unit.flow].append((unit.number, stretch.start, printed.page_at(stretch.first)))
    # A block that may be unprinted must be found for a good part, not for a phrase that it quotes.
    chains = [
        chain
        for chain in chains
        if chain.unit.stretches or chain.unit.in_body or weights[chain.unit] > min(0.2 * len(chain.unit.key), 300)
    ]
    strongest: dict[Unit, _Chain] = {}
    for chain in chains:
        if chain.weight >= _STRONG:
            sure[chain.unit.flow].append((chain.unit.number, chain.span.start, chain.page))
        if chain.unit not in strongest or chain.weight > strongest[chain.unit].weight:
            strongest[chain.unit] = chain
    for places in sure.values():
        places.sort()

    def fits(chain: _Chain) -> bool:
        unit = chain.unit
        if unit.is_reference:
            home = unit.stretches[0] if unit.stretches else strongest[unit].span
            if chain.weight < _STRONG and abs(home.first - chain.span.first) > 2 * len(unit.key) + 100:
                return False
        if chain.weight >= _STRONG:
            return True
        places = sure[unit.flow]
        index = bisect_left(places, (unit.number, chain.span.start, 0))
        pages = [page for *_, page in places[max(index - 1, 0) : index + 1]]
        if pages and min(pages) <= chain.page <= max(pages):
            return True
        whole = weights[unit] >= 0.6 * len(unit.key) and not isinstance(unit.block, Heading)
        return whole and not (unit.in_body and len(pages) == 2)

    return [chain for chain in chains if fits(chain)]


def _fills_its_lines(placement: Placement, chain: _Chain) -> bool:
    span, printed = chain.span, placement.printed
    before = min(span.first - printed.line_at(span.first).start, 0 if span.start == 0 else 999)
    after = min(printed.line_at(span.end - 1).stop - span.end, 0 if span.stop == len(chain.unit.key) else 999)
    if isinstance(chain.unit.block, Heading):
        # A heading may run in, but it never starts inside a sentence.
        return span.first - printed.line_at(span.first).start <= span.start + 10
    return chain.weight >= _STRONG or chain.weight >= (0.25 if chain.unit.is_reference else 0.6) * (before + after)


def _claim(placement: Placement, chain: _Chain) -> None:
    span, unit = chain.span, chain.unit
    if (placement.owner[span.first : span.end] == FREE).mean() < 0.5:
        return
    for other in unit.stretches:
        # A heavier match has fixed the order of the pages.
        if (span.start - other.start) * (chain.page - placement.printed.page_at(other.first)) < 0:
            return
    placement.give(unit.number, span.first, span.end)
    for before, after in pairwise(chain.runs):
        if 0 < after.start - before.stop == after.first - before.end < GRAM:
            keys = enumerate(unit.key[before.stop : after.start], before.end)
            changed = [(glyph, key) for glyph, key in keys if placement.printed.key[glyph] != key]
            placement.substitutions += changed if len(changed) <= 3 else []
    for run in chain.runs:
        placement.anchored[run.first : run.end] = True
    unit.stretches.append(span)
    unit.stretches.sort(key=lambda stretch: stretch.start)
