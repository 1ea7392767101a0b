"""Verify the rows of a table that a page prints, and make them a table of their own."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from dataset_builder.align.evidence import Evidence
from dataset_builder.align.pieces import Piece
from dataset_builder.align.placement import Fault
from dataset_builder.align.repair import Mode, reconcile
from dataset_builder.align.rules import with_printed_rules
from dataset_builder.align.tables import PrintedTable
from dataset_builder.align.units import key_of
from dataset_builder.document import Cell, Row, Text, Unreadable
from dataset_builder.markup.inlines import plain_text, tidy
from dataset_builder.pdf.geometry import union
from dataset_builder.pdf.lines import Line, decode
from dataset_builder.pdf.printed import glyphs_of
from dataset_builder.results import Reason


def slice_table(parts: list[PrintedTable], evidence: Evidence) -> tuple[list[Piece], list[Fault]]:
    """`parts` are one table's, in page order."""
    table = parts[0].table
    pieces, faults = [], list(_lost_rows(parts))
    for part in parts:
        rows: list[Row] = []
        copied = 0
        for printed_row in part.rows:
            row = table.rows[printed_row.index]
            cells = []
            for cell, lines in zip(row.cells, printed_row.cells, strict=True):
                checked, cell_copied, cell_faults = _check_cell(cell, lines, part.page, evidence)
                cells.append(checked)
                copied += cell_copied
                faults += cell_faults
            rows.append(replace(row, cells=tuple(cells)))
        faults += _misplaced_cells(part)
        last = part is parts[-1]
        below = table.rules_below if last else table.rows[part.rows[-1].index + 1].rules_above
        block = replace(table, rows=tuple(rows), rules_below=below)
        block, box = with_printed_rules(block, part, evidence.printed)
        pieces.append(Piece(block, part.page, part.lines, part.unit, copied, 0, part is not parts[0], not last, [box]))
    for before, after in pairwise(parts):
        # A row that breaks over the page leaves its end on the next one.
        last_row = before.rows[-1]
        cells_found = zip(table.rows[last_row.index].cells, last_row.cells, strict=True)
        if any(key_of(cell.content) and not lines for cell, lines in cells_found):
            faults.append(Fault(after.page, Reason.TABLE_DIFFERS))
    return pieces, faults


def _check_cell(cell: Cell, lines: list[Line], page: int, evidence: Evidence) -> tuple[Cell, int, list[Fault]]:
    if any(isinstance(inline, Unreadable) for inline in cell.content):
        return cell, 0, [Fault(page, Reason.IMAGE_ONLY)]
    if not lines:
        lost = key_of(cell.content)
        return cell, 0, [Fault(page, Reason.TABLE_DIFFERS, plain_text(cell.content))] if lost else []
    if len(lines) == len(cell.content) == 1 and isinstance(run := cell.content[0], Text):
        # Most cells are one plain word or number, printed exactly so.
        printed, start, stop = evidence.printed, lines[0].start, lines[0].stop
        font = printed.font.item(start)
        plain = font == printed.font.item(stop - 1) and evidence.font_styles.item(font) == run.style
        if (
            plain
            and decode(printed.code[start:stop]) == run.text.replace(" ", "")
            and not printed.shift[start:stop].any()
        ):
            return cell, 0, []
    slices, faults = reconcile(cell.content, glyphs_of(lines), Mode.CELL, evidence)
    return replace(cell, content=tidy(slices[0].content)), slices[0].copied, faults


def _lost_rows(parts: list[PrintedTable]) -> Iterator[Fault]:
    """A row that was not found rejects the pages of the rows on both sides of it."""
    table = parts[0].table
    page_of: dict[int, int] = {}
    for part in parts:
        page_of = {row.index: part.page for row in part.rows} | page_of
    for index, row in enumerate(table.rows):
        if index not in page_of:
            near = [
                max((i for i in page_of if i < index), default=-1),
                min((i for i in page_of if i > index), default=-1),
            ]
            text = " ".join(plain_text(cell.content) for cell in row.cells)
            yield from (
                Fault(page, Reason.TABLE_DIFFERS, text) for page in sorted({page_of[i] for i in near if i >= 0})
            )


def _misplaced_cells(part: PrintedTable) -> Iterator[Fault]:
    """A cell must be printed in its own column, or an empty cell has shifted it."""
    extents = part.column_extents()
    for row in part.rows:
        if sum(map(bool, row.cells)) < 2 or part.table.rows[row.index].header:
            continue
        for column, width, lines in part.column_of(row):
            if lines and width == 1:
                frame = lines[0].frame if len(lines) == 1 else union(line.frame for line in lines)
                distances = {c: max(left - frame.right, frame.left - right, 0) for c, (left, right) in extents.items()}
                if distances[column] > min(distances.values()):
                    yield Fault(part.page, Reason.TABLE_DIFFERS, glyphs=glyphs_of(lines))
