"""Find each cell of a table on the page, row by row, following the table over page breaks."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from statistics import median

import numpy as np
from rapidfuzz.distance import Indel

from dataset_builder.align.placement import Placement, gaps_in
from dataset_builder.align.units import Stretch, Unit, key_of
from dataset_builder.document import Math, Row, Table
from dataset_builder.folding import UNKNOWN
from dataset_builder.pdf.geometry import Rect, union
from dataset_builder.pdf.lines import Line
from dataset_builder.pdf.printed import glyphs_of

_MOST_SEEDS = 8


@dataclass(slots=True)
class PrintedRow:
    index: int
    cells: list[list[Line]]
    """Each cell's lines. None are given for a cell that is empty or was not found."""
    found: int
    """How many of the row's keys were found."""


@dataclass(slots=True)
class PrintedTable:
    """The rows of a table that one page prints."""

    unit: Unit
    table: Table
    page: int
    rows: list[PrintedRow]

    @property
    def lines(self) -> list[Line]:
        return [line for row in self.rows for cell in row.cells for line in cell]

    def column_of(self, row: PrintedRow) -> Iterator[tuple[int, int, list[Line]]]:
        """Each cell's first column, its width in columns, and its lines."""
        column = 0
        for cell, lines in zip(self.table.rows[row.index].cells, row.cells, strict=True):
            yield column, cell.columns, lines
            column += cell.columns

    def column_extents(self) -> dict[int, tuple[float, float]]:
        frames: dict[int, list[Rect]] = {}
        for row in self.rows:
            for column, width, lines in self.column_of(row):
                if lines and width == 1:
                    frames.setdefault(column, []).append(union(line.frame for line in lines))
        return {c: (median(f.left for f in found), median(f.right for f in found)) for c, found in frames.items()}


class _Sheet:
    """A page's free text, from which cells are struck off from top to bottom."""

    def __init__(self, placement: Placement, lines: list[Line]) -> None:
        printed = self.printed = placement.printed
        glyphs = glyphs_of(lines)
        self.glyphs: list[int] = glyphs.tolist()
        self.text = "".join(printed.key_of(line) for line in lines)
        self.line_stop = np.repeat(np.cumsum([len(line) for line in lines]), [len(line) for line in lines]).tolist()
        opens = printed.spaced[glyphs]
        opens[1:] |= np.diff(glyphs) != 1
        self.opens: list[bool] = [True, *opens[1:].tolist(), True]
        self.start_at(0.0)

    def start_at(self, base: float) -> None:
        self.used = bytearray(len(self.text))
        self.cursor = 0
        self.floor, self.bottom = base - 40, base
        """Every cell of the next row lies under the floor. The bottom is the last row's lowest baseline."""

    def line(self, position: int) -> Line:
        return self.printed.line_at(self.glyphs[position])

    def occurrences(self, key: str) -> Iterator[int]:
        position = self.text.find(key)
        while position >= 0:
            if self._is_free(position, position + len(key)):
                yield position
            position = self.text.find(key, position + 1)

    def _is_free(self, start: int, stop: int) -> bool:
        return self.opens[start] and self.opens[stop] and self.used.find(1, start, stop) < 0

    def take_row(self, index: int, row: Row, keys: Sequence[str]) -> PrintedRow | None:
        """Strike off a row, if most of it is there."""
        saved = self.cursor
        taken: list[list[tuple[int, int]]] = []
        cells: list[list[Line]] = []
        left, found = -np.inf, 0
        bases: list[float] = []
        for cell, key in zip(row.cells, keys, strict=True):
            reach = np.inf if cell.rows > 1 else max(bases, default=self.bottom)
            maths = any(isinstance(inline, Math) for inline in cell.content)
            ranges = self._find(key, left, reach, bases, maths) if key else []
            lines = []
            for start, stop in ranges:
                self.used[start:stop] = b"\1" * (stop - start)
                lines += self._lines(start, stop)
            if lines:
                self.cursor = ranges[0][1]
                left = lines[0].frame.left + 1
                found += len(key)
                bases += [lines[-1].base] if cell.rows == 1 else []
            taken.append(ranges)
            cells.append(lines)
        if 2 * found < sum(map(len, keys)):
            for start, stop in (span for ranges in taken for span in ranges):
                self.used[start:stop] = bytes(stop - start)
            self.cursor = saved
            return None
        if bases:
            self.floor, self.bottom = min(bases) + 1, max(bases)
        return PrintedRow(index, cells, found)

    def _lines(self, start: int, stop: int) -> Iterator[Line]:
        while start < stop:
            end = min(stop, self.line_stop[start])
            yield self.printed.part_of(self.line(start), self.glyphs[start], self.glyphs[end - 1] + 1)
            start = end

    def _find(self, key: str, left: float, reach: float, bases: list[float], maths: bool) -> list[tuple[int, int]]:
        def fits(position: int, ems: float) -> bool:
            line = self.line(position)
            inside = self.floor < line.base <= reach + ems * line.size
            return inside and self.printed.left.item(self.glyphs[position]) > left

        def rank(position: int) -> tuple[float, float]:
            line = self.line(position)
            level = abs(line.base - bases[0]) if bases else line.base
            return round(level / line.size), self.printed.left.item(self.glyphs[position])

        cursor = self.used.find(0, self.cursor)
        follows = cursor >= 0 and fits(cursor, 30)
        if follows and self.text.startswith(key, cursor) and self._is_free(cursor, cursor + len(key)):
            return [(cursor, cursor + len(key))]
        ems = 1.2 if bases else 4
        if whole := [position for position in self.occurrences(key) if fits(position, ems)]:
            position = min(whole, key=rank)
            return [(position, position + len(key))]
        for position in sorted((p for p in self._openings(key) if fits(p, ems)), key=rank):
            if ranges := self._wrapped(key, position):
                return ranges
        return self._similar(key, cursor, maths) if follows else []

    def _openings(self, key: str) -> Iterator[int]:
        """Where the rest of a line is the beginning of a key."""
        position = self.text.find(key[0])
        while position >= 0:
            stop = min(self.line_stop[position], position + len(key))
            if self.opens[position] and key.startswith(self.text[position:stop]) and self._is_free(position, stop):
                yield position
            position = self.text.find(key[0], position + 1)

    def _wrapped(self, key: str, position: int) -> list[tuple[int, int]]:
        """Follow a cell down its lines, when the PDF draws other cells in between."""
        ranges = []
        while True:
            stop = min(self.line_stop[position], position + len(key))
            ranges.append((position, stop))
            key = key[stop - position :]
            if self.printed.hyphen[self.glyphs[stop - 1]]:
                key = key.removeprefix("-")
            if not key:
                return ranges
            above = next(self._lines(position, stop))
            for position in self._openings(key):  # noqa: B020
                line = next(self._lines(position, min(self.line_stop[position], position + len(key))))
                below = 0 < line.base - above.base < 2.6 * line.size and line.frame.gap_x(above.frame) < 0
                beside = abs(line.base - above.base) < 1 and 0 < line.frame.left - above.frame.right < 3 * line.size
                if below or beside:
                    break
            else:
                return []

    def _similar(self, key: str, start: int, maths: bool) -> list[tuple[int, int]]:
        """The words at the cursor that are most like a key. Verification decides whether they will do."""

        def likeness(stop: int) -> float:
            text = self.text[start:stop].replace(UNKNOWN, "")
            pair = ("".join(sorted(key)), "".join(sorted(text))) if maths else (key, text)
            return Indel.normalized_similarity(*pair) + 0.15 * (stop == self.line_stop[stop - 1])

        stops = [
            s for s in range(start + 1, min(start + 2 * len(key) + 8, len(self.text)) + 1) if self._is_free(start, s)
        ]
        best = max(stops, key=likeness, default=None)
        return [(start, best)] if best and likeness(best) >= 0.6 else []


def place_tables(placement: Placement, hints: dict[Unit, Counter[int]]) -> list[PrintedTable]:
    parts = []
    for flow in placement.flows.values():
        for before, missing, after in list(gaps_in(flow)):
            for unit in missing:
                if isinstance(unit.block, Table) and unit.key:
                    pages = set(placement.pages_between(before, after))
                    pages |= {page for page, weight in hints.get(unit, {}).items() if weight >= 40}
                    near = after or before
                    beside = placement.printed.line_at(near.stretches[0].first) if near else None
                    parts += _follow(placement, unit, unit.block, sorted(pages), beside)
    return parts


def _follow(
    placement: Placement, unit: Unit, table: Table, pages: list[int], beside: Line | None
) -> list[PrintedTable]:
    keys = [[key_of(cell.content) for cell in row.cells] for row in table.rows]
    everything = list(range(len(keys)))
    openings = [
        PrintedTable(unit, table, page, _best_run(placement, page, table, keys, everything, beside)) for page in pages
    ]
    # A later page may repeat the header, so the table opens where the first rows of its body are.
    first = max(openings, key=lambda part: sum(row.found for row in part.rows), default=None)
    if not first or not any(row.found for row in first.rows):
        return []
    header = list(takewhile(lambda index: table.rows[index].header, everything)) or [0]
    parts = [first]
    _claim(placement, first)
    page = first.page
    while (rest := everything[parts[-1].rows[-1].index + 1 :]) and page < min(
        parts[-1].page + 2, len(placement.printed.pages) - 1
    ):
        page += 1
        runs = [
            _best_run(placement, page, table, keys, rows, None)
            for rows in (header + rest, rest)
            if rest[0] > header[-1]
        ]
        rows = max(runs, key=lambda run: sum(row.found for row in run), default=[])
        if any(row.found and row.index >= rest[0] for row in rows):
            parts.append(PrintedTable(unit, table, page, rows))
            _claim(placement, parts[-1])
    unit.stretches = [
        Stretch(0, len(unit.key), min(line.start for line in first.lines), max(line.stop for line in parts[-1].lines))
    ]
    return parts


def _best_run(
    placement: Placement, page: int, table: Table, keys: list[list[str]], rows: list[int], beside: Line | None
) -> list[PrintedRow]:
    """Strike off `rows` from each place where they might start, and keep the attempt that finds the most."""
    free = placement.free_on(page, page)
    best: list[PrintedRow] = []
    best_rank = (0, 0.0)
    for turn in sorted({line.turn for line in free}):
        sheet = _Sheet(placement, [line for line in free if line.turn == turn])
        for base in _seeds(sheet, [keys[index] for index in rows if any(keys[index])][:2]):
            sheet.start_at(base)
            run, misses = [], 0
            for index in rows:
                row = sheet.take_row(index, table.rows[index], keys[index])
                misses = 0 if row else misses + 1
                if misses > 2:
                    break
                run += [row] if row else []
            frames = [line.frame for row in run for cell in row.cells for line in cell]
            distance = union(frames).distance(beside.frame) if frames and beside and beside.page == page else 0.0
            if (rank := (sum(row.found for row in run), -distance)) > best_rank:
                best, best_rank = run, rank
    return best


def _seeds(sheet: _Sheet, rows: list[list[str]]) -> list[float]:
    """The baselines at which the first row may lie."""
    for keys in rows:
        for key in sorted(filter(None, keys), key=len, reverse=True):
            if bases := sorted({sheet.line(position).base for position in sheet.occurrences(key)}):
                return bases[:_MOST_SEEDS]
    return [sheet.line(0).base]


def _claim(placement: Placement, part: PrintedTable) -> None:
    """Take the cells, and give whatever else lies inside the table to the nearest one, to be verified with it."""
    for line in part.lines:
        placement.give(part.unit.number, line.start, line.stop)
    turn = part.lines[0].turn
    area = union(line.frame for line in part.lines)
    strays = [
        line
        for line in placement.free_on(part.page, part.page)
        if line.turn == turn and line.frame.gap_x(area) < line.size and area.top < line.frame.centre_y < area.bottom
    ]
    if not strays:
        return
    extents = part.column_extents()
    slots = []
    for row in part.rows:
        if frames := [line.frame for cell in row.cells for line in cell]:
            band = union(frames)
            for column, _, lines in part.column_of(row):
                if lines or column in extents:
                    own = union(line.frame for line in lines) if lines else None
                    slots.append((own or Rect(extents[column][0], band.top, extents[column][1], band.bottom), lines))
    for line in strays:
        _, lines = min(
            slots, key=lambda slot: max(slot[0].gap_x(line.frame), 0) + 3 * max(slot[0].gap_y(line.frame), -2)
        )
        lines.append(line)
        lines.sort(key=lambda line: line.start)
        placement.give(part.unit.number, line.start, line.stop)
