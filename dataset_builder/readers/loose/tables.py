"""Read the LaTeX tables that stand in Markdown, without their rules and alignment."""

import re
from collections.abc import Iterable, Sequence

from dataset_builder.document import Cell, Table, Text
from dataset_builder.markup.spans import visible_cells
from dataset_builder.markup.table_parser import parse_table
from dataset_builder.readers.loose.formulas import as_run, with_islands
from dataset_builder.readers.loose.islands import Island
from dataset_builder.readers.tables import RawCell, RawRow, build_table

_GROUP = r"\{((?:[^{}]|\{[^{}]*+\})*+)\}"
_WIDTH = re.compile(r"\A\s*+\{[\d.]*+(?:\\[a-z]+width|cm|mm|in|pt)\}")
_RULE = re.compile(r"\\(?:top|mid|bottom)rule\b|\\cmidrule(?:\([lr]*\))?\{[\d-]*\}|\\addlinespace\b")
_ROW_SPACE = re.compile(r"(?<=\\\\)\[-?[\d.]+[a-z]{2}\]")
_EMPHASIS = re.compile(rf"\\(textbf|textit|emph){_GROUP}")
_FLOAT_WRAPPING = re.compile(rf"\\(?:begin|end)\{{table\*?\}}(?:\[[htbpH!]*\])?|\\centering\b|\\caption{_GROUP}")


def without_float_wrapping(text: str) -> str:
    """Drop the `table` environment around a `tabular`. A caption becomes a paragraph."""
    return _FLOAT_WRAPPING.sub(lambda match: f"\n\n{match[1] or ''}\n\n", text)


def read_tabular(body: str, islands: Sequence[Island]) -> list[list[RawCell]]:
    """The cells of each row."""
    body = _ROW_SPACE.sub("", _RULE.sub("", _WIDTH.sub("", body)))
    body = _EMPHASIS.sub(lambda match: f"**{match[2]}**" if match[1] == "textbf" else f"_{match[2]}_", body)

    def raw(cell: Cell) -> RawCell:
        runs = (with_islands(run.text, run.style, islands) if isinstance(run, Text) else [run] for run in cell.content)
        return RawCell(tuple(as_run(part) for parts in runs for part in parts), cell.columns, cell.rows)

    return [[raw(cell) for _, cell in cells] for cells in visible_cells(parse_table(" ".join(body.split())))]


def headed_table(rows: Sequence[RawRow]) -> Table | None:
    """Without an empty first row, which a pipe table needs where the print has no header."""
    return build_table(rows[1:] if rows and not any(cell.content or cell.rows > 1 for cell in rows[0].cells) else rows)


def plain_table(rows: Iterable[list[RawCell]]) -> Table | None:
    return headed_table([RawRow(cells) for cells in rows])
