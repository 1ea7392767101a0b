"""Which unit each glyph belongs to. The steps of the alignment fill this in, one after another."""

from bisect import insort
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from dataset_builder.align.units import Stretch, Unit
from dataset_builder.pdf.geometry import Rect
from dataset_builder.pdf.lines import Line
from dataset_builder.pdf.printed import Indices, Print
from dataset_builder.results import Reason

FREE, FURNITURE, IN_PICTURE = -1, -2, -3


@dataclass(frozen=True, slots=True, eq=False)
class Fault:
    """A reason to reject a page."""

    page: int
    reason: Reason
    source: str = ""
    glyphs: Indices = field(default_factory=lambda: np.arange(0))
    area: Rect | None = None
    """Where the fault lies, if that is no text."""


class Placement:
    def __init__(self, units: list[Unit], printed: Print, furniture: Iterable[Line]) -> None:
        self.units = units
        self.printed = printed
        self.owner = np.full(len(printed.key), FREE, np.int32)
        """For each glyph, its unit's number or one of FREE, FURNITURE and IN_PICTURE."""
        self.anchored = np.zeros(len(printed.key), bool)
        """The glyphs that stand in a long, exact match with the source."""
        self.substitutions: list[tuple[int, str]] = []
        """Glyphs that stand, between two exact matches, where the source has another key."""
        self._spliced: dict[Unit, list[tuple[Line, int]]] = defaultdict(list)
        self.flows: dict[Hashable, list[Unit]] = defaultdict(list)
        for unit in units:
            self.flows[unit.flow].append(unit)
        for line in furniture:
            self.owner[line.start : line.stop] = FURNITURE

    def give(self, owner: int, first: int, end: int) -> None:
        """Hand over the glyphs of a range that are still free."""
        owners = self.owner[first:end]
        owners[owners == FREE] = owner

    def place(self, unit: Unit, lines: list[Line], stretch: Stretch) -> None:
        for line in lines:
            self.give(unit.number, line.start, line.stop)
        insort(unit.stretches, stretch, key=lambda stretch: stretch.start)

    def splice(self, unit: Unit, line: Line, before: int) -> None:
        """Hand over a line that the PDF draws out of turn. It is read just before the glyph `before`."""
        self.give(unit.number, line.start, line.stop)
        self._spliced[unit].append((line, before))

    def unit_of(self, line: Line) -> Unit | None:
        owner: int = self.owner.item(line.start)
        return self.units[owner] if owner >= 0 else None

    def free_lines(self, first: int, end: int) -> list[Line]:
        first = max(first, 0)
        free = np.zeros(len(self.owner[first:end]) + 2, bool)
        free[1:-1] = self.owner[first:end] == FREE
        bounds = ((free[1:] != free[:-1]).nonzero()[0] + first).tolist()
        ranges = zip(bounds[::2], bounds[1::2], strict=True)
        return [line for start, stop in ranges for line in self.printed.lines_between(start, stop)]

    def free_on(self, first_page: int, last_page: int) -> list[Line]:
        starts = self.printed.page_starts
        return self.free_lines(*(starts[min(max(page, 0), len(starts) - 1)] for page in (first_page, last_page + 1)))

    def lines_on(self, page: int) -> list[Line]:
        """The page's lines, cut wherever the owner changes, without furniture and text in pictures."""
        first, end = self.printed.page_starts[page : page + 2]
        owners = self.owner[first:end]
        cuts = [first, *((owners[1:] != owners[:-1]).nonzero()[0] + first + 1).tolist(), end]
        ranges = ((start, stop) for start, stop in pairwise(cuts) if start < stop and self.owner[start] >= FREE)
        return [line for start, stop in ranges for line in self.printed.lines_between(start, stop)]

    def first_page(self, unit: Unit) -> int:
        return self.printed.page_at(unit.stretches[0].first)

    def last_page(self, unit: Unit) -> int:
        return self.printed.page_at(unit.stretches[-1].end - 1)

    def pages_between(self, before: Unit | None, after: Unit | None) -> range:
        """The pages on which something may lie that comes between two placed units."""
        ends = [*([self.last_page(before)] if before else []), *([self.first_page(after)] if after else [])]
        return range(min(ends), max(ends) + 1) if ends else range(0)

    def glyphs_by_unit(self) -> list[Indices]:
        """Each unit's glyphs, in the order in which they are read."""
        order = np.argsort(self.owner, kind="stable")
        bounds = np.searchsorted(self.owner[order], np.arange(len(self.units) + 1)).tolist()
        return [
            self._in_source_order(unit, order[bounds[unit.number] : bounds[unit.number + 1]]) for unit in self.units
        ]

    def _in_source_order(self, unit: Unit, glyphs: Indices) -> Indices:
        """A PDF may draw the end of a paragraph before its beginning, elsewhere on the page."""
        if unit not in self._spliced and all(a.first <= b.first for a, b in pairwise(unit.stretches)):
            return glyphs
        places = glyphs.astype(float)
        for line, before in self._spliced[unit]:
            places[(glyphs >= line.start) & (glyphs < line.stop)] = before - 0.5
        firsts = np.array([self.printed.line_at(stretch.first).start for stretch in unit.stretches])
        ranks = np.argsort(firsts, kind="stable")
        stretch_of = ranks[np.maximum(np.searchsorted(firsts[ranks], places + 0.5, "right") - 1, 0)]
        return glyphs[np.lexsort((places, stretch_of))]


def gaps_in(flow: list[Unit]) -> Iterator[tuple[Unit | None, list[Unit], Unit | None]]:
    """Each run of units that are not placed, between its placed neighbours."""
    before: Unit | None = None
    missing: list[Unit] = []
    for unit in flow:
        if not unit.stretches:
            missing.append(unit)
            continue
        if missing:
            yield before, missing, unit
        before, missing = unit, []
    if missing:
        yield before, missing, None
