"""A table's cells as HTML counts them."""

from collections.abc import Iterator

from dataset_builder.document import Cell, Table


def visible_cells(table: Table) -> Iterator[list[tuple[int, Cell]]]:
    """Each row's cells with their first column, from 0, without the empty ones under a cell that spans rows."""
    free_from: dict[int, int] = {}
    for number, row in enumerate(table.rows):
        cells = []
        column = 0
        for cell in row.cells:
            if cell.content or free_from.get(column, 0) <= number:
                cells.append((column, cell))
                if cell.rows > 1:
                    free_from.update(dict.fromkeys(range(column, column + cell.columns), number + cell.rows))
            column += cell.columns
        yield cells
