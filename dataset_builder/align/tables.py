"""Find where each table starts, and follow it over page breaks."""

from bisect import insort
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile
from statistics import median

from dataset_builder.align.placement import Placement, gaps_in
from dataset_builder.align.sheet import PrintedRow, Sheet
from dataset_builder.align.units import Stretch, Unit, key_of
from dataset_builder.document import Table
from dataset_builder.pdf.geometry import Rect, union
from dataset_builder.pdf.lines import Line
from dataset_builder.pdf.textlayer import SLANTED

_MOST_SEEDS = 8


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
    first = max(openings, key=_opening_rank, default=None)
    if not first or not any(row.found for row in first.rows):
        return []
    header = list(takewhile(lambda index: table.rows[index].header, everything)) or [0]
    parts = [first]
    _claim(placement, first)
    for page in range(first.page + 1, len(placement.printed.pages)):
        rest = everything[parts[-1].rows[-1].index + 1 :]
        # One page of other floats may come between.
        if not rest or rest[0] <= header[-1] or page > parts[-1].page + 2:
            break
        runs = (_best_run(placement, page, table, keys, rows, None) for rows in (header + rest, rest))
        rows = max(runs, key=lambda run: sum(row.found for row in run))
        if any(row.found and row.index >= rest[0] for row in rows):
            parts.append(PrintedTable(unit, table, page, rows))
            _claim(placement, parts[-1])
    start, stop = min(line.start for line in first.lines), max(line.stop for line in parts[-1].lines)
    unit.stretches = [Stretch(0, len(unit.key), start, stop)]
    return parts


def _opening_rank(part: PrintedTable) -> tuple[int, int]:
    """A later page may repeat the header, so the table opens where most rows are found with none missing."""
    unbroken = sum(row.found for position, row in enumerate(part.rows) if row.index == position)
    return unbroken, sum(row.found for row in part.rows)


def _best_run(
    placement: Placement, page: int, table: Table, keys: list[list[str]], rows: list[int], beside: Line | None
) -> list[PrintedRow]:
    """Strike off `rows` from each place where they might start, and keep the attempt that finds the most."""
    free = placement.free_on(page, page)
    best: list[PrintedRow] = []
    best_rank = (0, 0.0)
    for turn in sorted({line.turn for line in free} - {SLANTED}):
        sheet = Sheet(placement.printed, free, turn)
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


def _seeds(sheet: Sheet, rows: list[list[str]]) -> list[float]:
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
    slots: list[tuple[Rect, list[Line]]] = []
    for row in part.rows:
        if frames := [line.frame for cell in row.cells for line in cell]:
            band = union(frames)
            for column, _, lines in part.column_of(row):
                if lines:
                    slots.append((union(line.frame for line in lines), lines))
                elif column in extents:
                    slots.append((band._replace(left=extents[column][0], right=extents[column][1]), lines))
    for line in strays:
        distances = [max(box.gap_x(line.frame), 0) + 3 * max(box.gap_y(line.frame), -2) for box, _ in slots]
        index = distances.index(min(distances))
        box, lines = slots[index]
        slots[index] = union((box, line.frame)), lines
        insort(lines, line, key=lambda line: line.start)
        placement.give(part.unit.number, line.start, line.stop)
