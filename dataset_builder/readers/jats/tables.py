"""XHTML and OASIS tables as rows of cells."""

import re
from collections.abc import Iterator
from dataclasses import replace

from lxml.etree import _Element as Element

from dataset_builder.readers.jats.inline import InlineReader
from dataset_builder.readers.tables import MAX_COLUMNS, RawCell, RawRow, span

_ALIGNMENTS = {"left": "l", "justify": "l", "center": "c", "char": "c", "right": "r"}
_SIDES = ("top", "bottom", "left", "right")
_FRAMES = {
    "above": {"top"},
    "top": {"top"},
    "below": {"bottom"},
    "bottom": {"bottom"},
    "hsides": {"top", "bottom"},
    "topbot": {"top", "bottom"},
    "lhs": {"left"},
    "rhs": {"right"},
    "vsides": {"left", "right"},
    "sides": {"left", "right"},
    **{name: set(_SIDES) for name in ("box", "border", "all")},
}
_BORDER = re.compile(r"border(?:-(top|bottom|left|right))?(?:-style|-width)?\s*:([^;]*)")
_NO_BORDER = re.compile(r"none|hidden|transparent|(?<![\w.#])0(?:\.0+)?(?:px|pt|em)?(?![\w.])")
_TEXT_ALIGN = re.compile(r"text-align\s*:\s*(\w+)")


def read_grids(table: Element, reader: InlineReader) -> list[list[RawRow]]:
    """One grid for an XHTML table or an `array`, and one for each group of an OASIS table."""
    groups = table.findall("tgroup")
    if not groups:
        return [_ruled(table, [(section, _html_rows(table, section, reader)) for section in _sections(table)])]
    return [
        _ruled(table, [(section, _oasis_rows(group, section, reader)) for section in _sections(group)])
        for group in groups
    ]


def _sections(table: Element) -> list[Element]:
    """In printed order: the source may put the foot before the body."""
    return [*table.findall("thead"), table, *table.findall("tbody"), *table.findall("tfoot")]


def _borders(element: Element) -> set[str]:
    drawn: set[str] = set()
    hidden: set[str] = set()
    for side, value in _BORDER.findall(element.get("style", "").lower()):
        if not _NO_BORDER.search(value):
            drawn.update([side] if side else _SIDES)
        elif side:
            hidden.add(side)
        else:
            drawn.clear()
    return drawn - hidden


def _alignment(*elements: Element | None) -> str | None:
    for element in elements:
        if element is not None:
            styled = _TEXT_ALIGN.search(element.get("style", ""))
            if align := _ALIGNMENTS.get(styled[1] if styled else element.get("align", "")):
                return align
    return None


def _html_rows(table: Element, section: Element, reader: InlineReader) -> list[RawRow]:
    columns = table.findall("col") + table.findall("colgroup/col")
    columns = [column for column in columns[:MAX_COLUMNS] for _ in range(min(span(column.get("span")), MAX_COLUMNS))]
    free_from: dict[int, int] = {}
    rows: list[RawRow] = []
    for index, row in enumerate(section.iterchildren("tr")):
        elements = list(row.iterchildren("td", "th"))
        cells: list[RawCell] = []
        column = 0
        for cell in elements:
            while free_from.get(column, 0) > index:
                column += 1
            width, height = span(cell.get("colspan")), span(cell.get("rowspan"))
            free_from |= dict.fromkeys(range(column, min(column + width, MAX_COLUMNS)), index + height)
            sides = _borders(cell) | ({"bottom"} if cell.find("hr") is not None else set())
            align = _alignment(cell, row, columns[column] if column < len(columns) else None, section)
            cells.append(RawCell(reader.runs(cell), width, height, align, *(side in sides for side in _SIDES)))
            column += width
        sides = _borders(row)
        leading = section.tag != "tfoot" and table.find("thead") is None and (not rows or rows[-1].header)
        header = section.tag == "thead" or (leading and bool(elements) and all(cell.tag == "th" for cell in elements))
        if rows and _is_rule(cells):
            rows[-1] = replace(rows[-1], bottom=True)
        else:
            rows.append(RawRow(cells, header, "top" in sides, "bottom" in sides))
    return rows


def _is_rule(cells: list[RawCell]) -> bool:
    """Some converters draw a rule as a row of one wide cell that holds only `<hr/>`."""
    return len(cells) == 1 and cells[0].columns > 1 and cells[0].bottom and not cells[0].content


def _oasis_rows(group: Element, section: Element, reader: InlineReader) -> list[RawRow]:
    specs: dict[int, Element] = {}
    numbers: dict[str | None, int] = {}
    number = -1
    for spec in group.iterchildren("colspec"):
        number = min(span(spec.get("colnum")) - 1 if spec.get("colnum") else number + 1, MAX_COLUMNS)
        specs[number] = spec
        numbers[spec.get("colname", "")] = number
    spans = {spec.get("spanname", ""): spec for spec in group.iterchildren("spanspec")}
    free_from: dict[int, int] = {}
    rows: list[RawRow] = []
    for index, row in enumerate(section.iterchildren("row")):
        cells: list[RawCell] = []
        column = 0
        for entry in row.iterchildren("entry"):
            extent = spans.get(entry.get("spanname", " "), entry)
            first = numbers.get(extent.get("namest") or entry.get("colname"), column)
            # An entry that names its column may skip some, which the grid needs as empty cells.
            while column < first or free_from.get(column, 0) > index:
                cells += [] if free_from.get(column, 0) > index else [RawCell()]
                column += 1
            width = max(1, numbers.get(extent.get("nameend"), column) - column + 1)
            more = entry.get("morerows", "0")
            height = span(more) + 1 if more.isdecimal() and more.strip("0") else 1
            free_from |= dict.fromkeys(range(column, column + width), index + height)
            inherited = (entry, extent, row, specs.get(column), group, group.getparent())
            cells.append(
                RawCell(
                    reader.runs(entry),
                    width,
                    height,
                    _alignment(entry, extent, specs.get(column), group),
                    bottom=_separated("rowsep", inherited),
                    right=_separated("colsep", inherited),
                )
            )
            column += width
        rows.append(RawRow(cells, section.tag == "thead", bottom=row.get("rowsep") == "1"))
    return rows


def _separated(attribute: str, inherited: tuple[Element | None, ...]) -> bool:
    values = (element.get(attribute) for element in inherited if element is not None)
    return next((value for value in values if value is not None), "0") != "0"


def _ruled(table: Element, sections: list[tuple[Element, list[RawRow]]]) -> list[RawRow]:
    """Add the rules that the table as a whole asks for. One that asks for none gets the three of a journal table."""
    bordered = table.get("border", "0").strip() not in ("0", "")
    rules = table.get("rules", "all" if bordered else "")
    frame = _FRAMES.get(table.get("frame", "box" if bordered else ""), set()) | _borders(table)
    own_rules = any(
        row.top or row.bottom or any(cell.top or cell.bottom for cell in row.cells)
        for _, rows in sections
        for row in rows
    )
    stated = own_rules or bool(rules) or "frame" in table.attrib or bool(frame) or table.tag == "array"
    if not stated:
        frame = {"top", "bottom"}
    rows = list(_with_inner_rules(sections, rules))
    headers = next((index for index, row in enumerate(rows) if not row.header), 0)
    if headers and (not own_rules and rules != "none"):
        rows[headers] = replace(rows[headers], top=True)
    if rows and "top" in frame:
        rows[0] = replace(rows[0], top=True)
    if rows and "bottom" in frame:
        rows[-1] = replace(rows[-1], bottom=True)
    if rules in ("all", "cols") or frame & {"left", "right"}:
        rows = [_with_bars(row, frame, between=rules in ("all", "cols")) for row in rows]
    return rows


def _with_inner_rules(sections: list[tuple[Element, list[RawRow]]], rules: str) -> Iterator[RawRow]:
    started = False
    for section, rows in sections:
        sides = _borders(section) if section.tag != "table" else set()
        for index, row in enumerate(rows):
            if started and rules in ("all", "rows"):
                row = replace(row, cells=[replace(cell, top=True) for cell in row.cells])
            if index == 0 and ("top" in sides or (started and rules == "groups")):
                row = replace(row, top=True)
            if index == len(rows) - 1 and "bottom" in sides:
                row = replace(row, bottom=True)
            started = True
            yield row


def _with_bars(row: RawRow, frame: set[str], *, between: bool) -> RawRow:
    last = len(row.cells) - 1
    cells = [
        replace(
            cell,
            left=cell.left or (index == 0 and "left" in frame),
            right=cell.right or ("right" in frame if index == last else between),
        )
        for index, cell in enumerate(row.cells)
    ]
    return replace(row, cells=cells)
