"""Displayed formulas, which LaTeXML lays out as a table with a formula in each cell."""

from dataclasses import dataclass, replace

from lxml.etree import _Element as Element

from dataset_builder.document import Equation, Inline, Inlines, Math, Paragraph, Style, Text, Unreadable
from dataset_builder.markup.inlines import plain_text
from dataset_builder.markup.scripts import script_tex
from dataset_builder.markup.syntax import escape_latex
from dataset_builder.readers.formula import read_formula
from dataset_builder.readers.latexml.elements import cell_span, has_class, outermost
from dataset_builder.readers.latexml.walker import Context, ElementReader, Walker

_OPERATORS = tuple("=≠<>≤≥⩽⩾≪≫≈≃≅≡∼∝≲≳≔≜⊂⊆⊃⊇∈→⇒⟹⇔⟺+-−±∓×⋅·⊗⊕∪∩")
_TEXT_COMMANDS = ((Style.CODE, r"\texttt"), (Style.BOLD, r"\textbf"), (Style.ITALIC, r"\textit"))


@dataclass(slots=True)
class _Row:
    cells: list[Inlines]
    tag: str | None
    tag_rows: int
    """How many rows share the number, counting this one."""


def _display(walker: Walker, table: Element, context: Context) -> None:
    # The font of a theorem's body does not reach into its formulas.
    inside = context._replace(style=Style.PLAIN, flat=True)
    columns_are_pairs = not has_class(table, "ltx_eqn_eqnarray")
    rows: list[_Row] = []
    elements = list(outermost(table, "ltx_eqn_row"))
    for element in elements:
        if _is_intertext(element):
            _add_rows(walker, rows, columns_are_pairs, context)
            rows = []
            walker.flow(element, context)
        else:
            rows.append(_row(walker, element, inside))
    if not elements:
        rows.append(_Row([walker.inlines(table, inside)], None, 1))
    _add_rows(walker, rows, columns_are_pairs, context)


def _is_intertext(row: Element) -> bool:
    return len(row) == 1 and "white-space:normal" in row[0].get("style", "")


def _row(walker: Walker, element: Element, context: Context) -> _Row:
    row = _Row([], None, 1)
    for cell in element:
        if has_class(cell, "ltx_eqn_eqno"):
            tag = plain_text(walker.inlines(cell, context)).replace("∗", "*")
            row.tag = (tag[1:-1] if tag.startswith("(") and tag.endswith(")") else tag).strip() or None
            row.tag_rows = cell_span(cell, "rowspan")
        elif "_pad" not in cell.get("class", ""):
            row.cells.append(walker.inlines(cell, context))
    return row


def _add_rows(walker: Walker, rows: list[_Row], columns_are_pairs: bool, context: Context) -> None:
    for group in _groups(rows):
        cells = [row.cells if columns_are_pairs else _paired(row.cells) for row in group if any(row.cells)]
        if any(isinstance(run, Unreadable) for row in cells for cell in row for run in cell):
            walker.add(Paragraph((Unreadable("formula"),), part=context.part, floating=context.floating))
        elif cells:
            tag = next((row.tag for row in group if row.tag), None)
            walker.add(Equation(_formula(cells), tag, part=context.part, floating=context.floating))


def _groups(rows: list[_Row]) -> list[list[_Row]]:
    """The rows of each formula: those that share a number, with the unnumbered rows that they continue."""
    groups: list[list[_Row]] = []
    chain: list[_Row] = []
    index = 0
    while index < len(rows):
        row = rows[index]
        if chain and not _continues(chain[-1], row):
            groups += ([loose] for loose in chain)
            chain = []
        if row.tag is None:
            chain.append(row)
            index += 1
            continue
        end = index + 1
        while end < min(index + row.tag_rows, len(rows)) and rows[end].tag is None:
            end += 1
        groups.append(chain + rows[index:end])
        chain, index = [], end
    return groups + [[loose] for loose in chain]


def _continues(above: _Row, row: _Row) -> bool:
    lost_its_left_side = len(row.cells) > 1 and not row.cells[0] and any(above.cells[:1])
    return lost_its_left_side or _visible(row).startswith(_OPERATORS) or _visible(above).endswith(_OPERATORS)


def _visible(row: _Row) -> str:
    return "".join(map(plain_text, row.cells))


def _paired(cells: list[Inlines]) -> list[Inlines]:
    """eqnarray gives the relation a column of its own, and `aligned` does not."""
    return [*cells[:1], tuple(run for cell in cells[1:] for run in cell)]


def _formula(rows: list[list[Inlines]]) -> Math:
    runs = [run for row in rows for cell in row for run in cell]
    if len(runs) == 1 and isinstance(runs[0], Math):
        return runs[0]
    grid = [[" ".join(map(_tex, cell)) for cell in row] for row in rows]
    if len(grid) == 1:
        pairs = (" ".join(grid[0][start : start + 2]) for start in range(0, len(grid[0]), 2))
        tex = r"\qquad ".join(pair for pair in pairs if pair.strip())
    else:
        environment = "aligned" if any(len(row) > 1 for row in grid) else "gathered"
        # The space keeps a row that starts with a bracket from reading as the argument of the row break.
        body = r"\\ ".join("&".join(row).rstrip("&") for row in grid)
        tex = rf"\begin{{{environment}}}{body}\end{{{environment}}}"
    whole = read_formula(None, tex, display=True)
    return replace(whole, fault=next((run.fault for run in runs if isinstance(run, Math) and run.fault), whole.fault))


def _tex(run: Inline) -> str:
    if not isinstance(run, Text):
        return run.tex if isinstance(run, Math) else ""
    if run.style & (Style.RAISED | Style.LOWERED):
        return script_tex(run.text, run.style)
    command = next((command for style, command in _TEXT_COMMANDS if run.style & style), r"\text")
    return f"{command}{{{escape_latex(run.text)}}}"


READERS: dict[str, ElementReader] = dict.fromkeys(("ltx_equation", "ltx_equationgroup"), _display)
