"""Rows with spans and borders resolve to one grid."""

import pytest

from dataset_builder.document import Cell, Row, Table, Text
from dataset_builder.markup.inlines import plain_text
from dataset_builder.readers.tables import MAX_COLUMNS, RawCell, RawRow, build_table, span

A, B = (Text("a"),), (Text("b"),)


def test_spans_rules_and_short_rows() -> None:
    rows = [
        RawRow([RawCell(A, 2, 2, "c", bottom=True, right=True), RawCell(B, align="r", bottom=True)], top=True),
        RawRow([]),
        RawRow([RawCell(A, align="c"), RawCell(B, right=True)]),
    ]
    assert build_table(rows) == Table(
        ("c", "l|", "r"),
        (
            Row((Cell(A, 2, 2, "c|"), Cell(B)), ((1, 3),)),
            Row((Cell((), 2, 1, "c|"), Cell()), ((3, 3),)),
            Row((Cell(A), Cell(B), Cell()), ((1, 2),)),
        ),
    )


def test_a_span_stops_at_a_cell_from_above() -> None:
    table = build_table([RawRow([RawCell(A), RawCell(B, rows=2)]), RawRow([RawCell(A, columns=5)])])
    assert table is not None
    assert table.rows[1].cells == (Cell(A), Cell())


def test_huge_spans_are_cut_short_and_keep_their_text() -> None:
    table = build_table([RawRow([RawCell(A, 10**9, 10**9), RawCell(B), RawCell(A)])])
    assert table is not None
    assert [(plain_text(cell.content), cell.columns, cell.rows) for cell in table.rows[0].cells] == [
        ("a", MAX_COLUMNS, 1),
        ("b a", 1, 1),
    ]


def test_rows_without_cells_are_no_table() -> None:
    assert build_table([RawRow([])]) is None


@pytest.mark.parametrize(("value", "number"), [(" 3 ", 3), (None, 1), ("0", 1), ("-2", 1), ("²", 1), ("9" * 5000, 1)])
def test_span_attribute(value: str | None, number: int) -> None:
    assert span(value) == number
