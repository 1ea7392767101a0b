"""Tables, whether written with table elements or with spans, and tabulars that only arrange other content."""

from lxml.etree import _Element as Element

from dataset_builder.document import FloatKind
from dataset_builder.markup.inlines import tidy
from dataset_builder.readers.latexml.elements import all_text, cell_span, classes, has_class, outermost
from dataset_builder.readers.latexml.walker import Context, ElementReader, Walker
from dataset_builder.readers.tables import RawCell, RawRow, build_table

_ALIGNMENTS = {"ltx_align_left": "l", "ltx_align_justify": "l", "ltx_align_center": "c", "ltx_align_right": "r"}


def _tabular(walker: Walker, tabular: Element, context: Context) -> None:
    rows = list(outermost(tabular, "ltx_tr"))
    if not rows or _arranges_pictures(tabular, context) or _arranges_tables(rows):
        walker.flow(tabular, context)
        return
    if context.floating is None and _only_breaks_lines(rows):
        walker.runs += walker.gather(tabular, context)
        return
    inside = context._replace(flat=True)
    raw_rows = [RawRow([_cell(walker, cell, inside) for cell in row], _is_header(row)) for row in rows]
    table = build_table(raw_rows, part=context.part, floating=context.floating)
    if table is not None and any(cell.content for row in table.rows for cell in row.cells):
        walker.add(table)


def _arranges_pictures(tabular: Element, context: Context) -> bool:
    in_figure = context.floating is not None and context.floating.kind is FloatKind.FIGURE
    return in_figure and next(tabular.iter("img", "svg", "object"), None) is not None


def _arranges_tables(rows: list[Element]) -> bool:
    """Whether every cell with content holds a table of its own, one with several columns."""
    return all(
        any(len(inner) > 1 for inner in outermost(cell, "ltx_tr")) or not all_text(cell) for row in rows for cell in row
    )


def _only_breaks_lines(rows: list[Element]) -> bool:
    return all(len(row) == 1 and "ltx_border_" not in row[0].get("class", "") for row in rows)


def _is_header(row: Element) -> bool:
    group = row.getparent()
    return group is not None and has_class(group, "ltx_thead")


def _cell(walker: Walker, cell: Element, context: Context) -> RawCell:
    names = classes(cell)
    # A doubled letter is a double or heavy rule, and a capital a dashed one.
    borders = {name[len("ltx_border_") :][:1].lower() for name in names if name.startswith("ltx_border_")}
    return RawCell(
        tidy(walker.read(cell, context)),
        columns=cell_span(cell, "colspan"),
        rows=cell_span(cell, "rowspan"),
        align=next((_ALIGNMENTS[name] for name in names if name in _ALIGNMENTS), None),
        top="t" in borders,
        bottom="b" in borders,
        left="l" in borders,
        right="r" in borders,
    )


READERS: dict[str, ElementReader] = {"ltx_tabular": _tabular}
