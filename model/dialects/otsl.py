"""Read a table in OTSL, where each place in the grid starts a cell or continues the one to its left or above."""

import re
from collections.abc import Callable
from itertools import takewhile

from dataset_builder.document import Inlines, Table
from dataset_builder.readers.tables import RawCell, RawRow, build_table

_PLACE = re.compile(r"<(fcel|ecel|ched|rhed|srow|lcel|ucel|xcel)>")
_Place = tuple[str, str]
"""Its tag and its text."""


def read_otsl(text: str, read_cell: Callable[[str], Inlines]) -> Table | None:
    """OTSL knows no rules, so the table gets the usual three: above, below, and under its header."""
    grid = [places for line in text.split("<nl>") if (places := _places(line))]
    header_rows = len(list(takewhile(lambda places: any(tag == "ched" for tag, _ in places), grid)))
    covered: set[tuple[int, int]] = set()
    rows = []
    for row, places in enumerate(grid):
        cells = []
        for column, (_, content) in enumerate(places):
            if (row, column) not in covered:
                width, height = _spans(grid, row, column, covered)
                covered.update((row + down, column + right) for down in range(height) for right in range(width))
                cells.append(RawCell(read_cell(content), width, height))
        rows.append(RawRow(cells, row < header_rows, top=row in (0, header_rows), bottom=row == len(grid) - 1))
    return build_table(rows)


def _places(line: str) -> list[_Place]:
    stray, *parts = _PLACE.split(line)
    places = [("fcel", stray), *zip(parts[::2], parts[1::2], strict=True)][0 if stray.strip() else 1 :]
    # A place that only continues a cell has no room for text.
    return [("fcel" if text.strip() and tag != "ched" else tag, text) for tag, text in places]


def _spans(grid: list[list[_Place]], row: int, column: int, covered: set[tuple[int, int]]) -> tuple[int, int]:
    def tag(at_row: int, at_column: int) -> str | None:
        inside = at_row < len(grid) and at_column < len(grid[at_row]) and (at_row, at_column) not in covered
        return grid[at_row][at_column][0] if inside else None

    width = height = 1
    while tag(row, column + width) == "lcel":
        width += 1
    while all(tag(row + height, column + right) in ("ucel", "xcel") for right in range(width)):
        height += 1
    return width, height
