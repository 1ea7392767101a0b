"""Tables of data, and tables that only arrange other content."""

from collections.abc import Callable

from bs4 import Tag

from dataset_builder.document import Inlines, Table
from dataset_builder.readers.html.elements import HEADINGS, PICTURES, alignment, classes
from dataset_builder.readers.loose.tables import headed_table
from dataset_builder.readers.tables import RawCell, RawRow, span

_DISPLAYED_FORMULAS = "math[display=block], mjx-container[display], .katex-display, .math.display"
_GROUP_ORDER = {"thead": 0, "tfoot": 2}


def only_arranges(table: Tag) -> bool:
    """Whether it lays out a page, pictures, a listing, or an equation beside its number."""
    if classes(table) & {"presentation", "equation"} or table.find(["table", "pre", *HEADINGS]):
        return True
    if not table.th and table.select_one(_DISPLAYED_FORMULAS):
        return True
    filled = [cell for cell in table.find_all(["td", "th"]) if cell.get_text().strip()]
    return len(filled) < 2 or bool(table.find(list(PICTURES)) and not table.th and len(_rows(table)) < 3)


def read_table(table: Tag, read_cell: Callable[[Tag], Inlines]) -> Table | None:
    rows = []
    for row in _rows(table):
        cells = row.find_all(["td", "th"], recursive=False)
        raw = [
            RawCell(read_cell(cell), span(str(cell.get("colspan"))), span(str(cell.get("rowspan"))), alignment(cell))
            for cell in cells
        ]
        if cells:
            rows.append(RawRow(raw, header=not _rank(row) or all(cell.name == "th" for cell in cells)))
    return headed_table(rows)


def _rows(table: Tag) -> list[Tag]:
    return sorted(table.find_all("tr"), key=_rank)


def _rank(row: Tag) -> int:
    """A foot is printed last wherever it is written."""
    return _GROUP_ORDER.get(row.parent.name if row.parent else "", 1)
