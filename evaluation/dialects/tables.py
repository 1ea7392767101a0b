"""Read LaTeX and HTML tables. Rules and alignment are dropped, since a pipe table cannot say them."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from html import escape

from lxml import etree
from lxml.etree import _Element as Element

from dataset_builder.document import Cell, Inlines, Table, Text
from dataset_builder.markup.spans import visible_cells
from dataset_builder.markup.table_parser import parse_table
from dataset_builder.readers.tables import RawCell, RawRow, build_table, span

_GROUP = r"\{((?:[^{}]|\{[^{}]*+\})*+)\}"
_WIDTH = re.compile(r"\A\s*+\{[\d.]*+(?:\\[a-z]+width|cm|mm|in|pt)\}")
_RULE = re.compile(r"\\(?:top|mid|bottom)rule\b|\\cmidrule(?:\([lr]*\))?\{[\d-]*\}|\\addlinespace\b")
_ROW_SPACE = re.compile(r"(?<=\\\\)\[-?[\d.]+[a-z]{2}\]")
_EMPHASIS = re.compile(rf"\\(textbf|textit|emph){_GROUP}")
_FLOAT_WRAPPING = re.compile(rf"\\(?:begin|end)\{{table\*?\}}(?:\[[htbpH!]*\])?|\\centering\b|\\caption{_GROUP}")


def without_float_wrapping(text: str) -> str:
    """Drop the `table` environment around a `tabular`. A caption becomes a paragraph."""
    return _FLOAT_WRAPPING.sub(lambda match: f"\n\n{match[1] or ''}\n\n", text)


def read_tabular(body: str, with_formulas: Callable[[Text], Inlines]) -> Table | None:
    body = _ROW_SPACE.sub("", _RULE.sub("", _WIDTH.sub("", body)))
    body = _EMPHASIS.sub(lambda match: f"**{match[2]}**" if match[1] == "textbf" else f"_{match[2]}_", body)

    def raw(cell: Cell) -> RawCell:
        runs = (part for run in cell.content for part in (with_formulas(run) if isinstance(run, Text) else (run,)))
        return RawCell(tuple(runs), cell.columns, cell.rows)

    return plain_table([raw(cell) for _, cell in cells] for cells in visible_cells(parse_table(" ".join(body.split()))))


def read_html_table(body: str, read_cell: Callable[[str], Inlines]) -> tuple[Table | None, Inlines]:
    """The table, and its caption."""
    table = next(etree.HTML(f"<table>{body}</table>").iter("table"))

    def content(element: Element) -> Inlines:
        children = (etree.tostring(child, method="html", encoding="unicode") for child in element)
        return read_cell(escape(element.text or "", quote=False) + "".join(children))

    rows = (
        [RawCell(content(cell), span(cell.get("colspan")), span(cell.get("rowspan"))) for cell in row.xpath("td|th")]
        for row in table.xpath("tr|*/tr")
    )
    caption = table.find("caption")
    return plain_table(rows), () if caption is None else content(caption)


def plain_table(rows: Iterable[list[RawCell]]) -> Table | None:
    """Without an empty first row, which a pipe table needs where the print has no header."""
    raw_rows = [RawRow(cells) for cells in rows]
    if raw_rows and not any(cell.content or cell.rows > 1 for cell in raw_rows[0].cells):
        del raw_rows[0]
    return build_table(raw_rows)
