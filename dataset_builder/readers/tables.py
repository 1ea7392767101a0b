"""Resolve rows of cells with spans, alignment and borders, as HTML and JATS give them, to the `Table` grid."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from dataset_builder.document import Cell, Float, Inlines, Part, Row, Rule, Table, Text
from dataset_builder.markup.inlines import tidy

MAX_COLUMNS = 200
"""Spans are cut short here, so that a span of a billion costs nothing. No page holds a wider table."""


@dataclass(frozen=True, slots=True)
class RawCell:
    content: Inlines = ()
    columns: int = 1
    rows: int = 1
    align: str | None = None
    """`l`, `c` or `r`, where the source says."""
    top: bool = False
    bottom: bool = False
    left: bool = False
    right: bool = False


@dataclass(frozen=True, slots=True)
class RawRow:
    cells: Sequence[RawCell]
    """Without the positions that a cell of an earlier row covers."""
    header: bool = False
    top: bool = False
    """A rule across the whole table above this row."""
    bottom: bool = False


@dataclass(frozen=True, slots=True)
class _Slot:
    """The part of a cell that lies in one row."""

    cell: RawCell
    column: int
    columns: int
    rows_left: int
    """Counting this row."""
    first: bool


def span(value: str | None) -> int:
    """A `colspan` or `rowspan` attribute as a number. Anything but a positive number counts as 1."""
    value = (value or "").strip()
    return max(1, int(value)) if value.isdecimal() and len(value) < 10 else 1


def build_table(rows: Sequence[RawRow], *, part: Part = Part.BODY, floating: Float | None = None) -> Table | None:
    """The table of these rows, or None if they hold no cell. Short rows are padded with empty cells."""
    grid = _place(rows)
    width = max((slots[-1].column + slots[-1].columns for slots in grid if slots), default=0)
    if not width:
        return None
    ruled: list[set[int]] = [set() for _ in range(len(rows) + 1)]
    for index, (row, slots) in enumerate(zip(rows, grid, strict=True)):
        if row.top:
            ruled[index].update(range(width))
        if row.bottom:
            ruled[index + 1].update(range(width))
        for slot in slots:
            if slot.cell.top and slot.first:
                ruled[index].update(range(slot.column, slot.column + slot.columns))
            if slot.cell.bottom and slot.rows_left == 1:
                ruled[index + 1].update(range(slot.column, slot.column + slot.columns))
    resolved = tuple(
        Row(_cells(slots, width), _rules(above), row.header)
        for row, slots, above in zip(rows, grid, ruled, strict=False)
    )
    return Table(_columns(grid, width), resolved, _rules(ruled[-1]), part=part, floating=floating)


def _place(rows: Sequence[RawRow]) -> list[list[_Slot]]:
    grid: list[list[_Slot]] = []
    for index, row in enumerate(rows):
        covered = {
            above.column: _Slot(above.cell, above.column, above.columns, above.rows_left - 1, first=False)
            for above in (grid[-1] if grid else ())
            if above.rows_left > 1
        }
        slots = list(covered.values())
        column = 0
        for cell in row.cells:
            while column in covered:
                column += covered[column].columns
            room = min((start for start in covered if start > column), default=MAX_COLUMNS) - column
            columns = max(1, min(cell.columns, room))
            height = max(1, min(cell.rows, len(rows) - index)) if column < MAX_COLUMNS else 1
            slots.append(_Slot(cell, column, columns, height, first=True))
            column += columns
        grid.append(sorted(slots, key=lambda slot: slot.column))
    return [_fold_overflow(slots) for slots in grid]


def _fold_overflow(slots: list[_Slot]) -> list[_Slot]:
    """Keep the text of cells past the limit in one last cell, so that one long row cannot widen every other."""
    inside = [slot for slot in slots if slot.column < MAX_COLUMNS]
    if len(inside) == len(slots):
        return slots
    content = tidy(run for slot in slots[len(inside) :] for run in (*slot.cell.content, Text(" ")))
    return [*inside, _Slot(RawCell(content), MAX_COLUMNS, 1, 1, first=True)]


def _cells(slots: list[_Slot], width: int) -> tuple[Cell, ...]:
    cells: list[Cell] = []
    column = 0
    for slot in slots:
        cells += [Cell()] * (slot.column - column)
        raw = slot.cell
        align = None
        if slot.columns > 1:
            align = _specifier(raw.align or "c", left=raw.left and slot.column == 0, right=raw.right)
        cells.append(
            Cell(raw.content, slot.columns, slot.rows_left, align) if slot.first else Cell((), slot.columns, 1, align)
        )
        column = slot.column + slot.columns
    return (*cells, *[Cell()] * (width - column))


def _columns(grid: list[list[_Slot]], width: int) -> tuple[str, ...]:
    """Each column's commonest alignment, and a bar wherever most cells that end there have one."""
    alignments: list[Counter[str]] = [Counter() for _ in range(width)]
    bar_votes = [0] * (width + 1)
    for slots in grid:
        edges: dict[int, bool] = {}
        for slot in slots:
            edges[slot.column] = edges.get(slot.column, False) or slot.cell.left
            edges[slot.column + slot.columns] = slot.cell.right
            if slot.columns == 1 and slot.first and slot.cell.align:
                alignments[slot.column][slot.cell.align] += 1
        for edge, barred in edges.items():
            bar_votes[edge] += 1 if barred else -1
    return tuple(
        _specifier(
            votes.most_common(1)[0][0] if votes else "l",
            left=column == 0 and bar_votes[0] > 0,
            right=bar_votes[column + 1] > 0,
        )
        for column, votes in enumerate(alignments)
    )


def _specifier(align: str, *, left: bool, right: bool) -> str:
    return f"{'|' * left}{align}{'|' * right}"


def _rules(columns: set[int]) -> tuple[Rule, ...]:
    firsts = sorted(column for column in columns if column - 1 not in columns)
    lasts = sorted(column for column in columns if column + 1 not in columns)
    return tuple((first + 1, last + 1) for first, last in zip(firsts, lasts, strict=True))
