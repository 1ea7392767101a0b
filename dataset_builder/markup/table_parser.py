"""Read the inside of a `tabular` environment, on one line or many."""

import re

from dataset_builder.document import Cell, Row, Rule, Table
from dataset_builder.markup.inline_parser import parse_inlines
from dataset_builder.markup.syntax import MathEnds

_GROUP = r"\{((?:[^{}]|\{[^{}]*+\})*+)\}"
_PREAMBLE = re.compile(rf"\s*+(?:\[\w\])?{_GROUP}")
_COLUMN = re.compile(r"(\|*+)(?:([lcr])|[pmb]\{[^{}]*+\})(\|*)|\|++|[@<>!]\{[^{}]*+\}")
_SEPARATOR = re.compile(r"&|\\[hc]line(?:\{(\d{1,4})-(\d{1,4})\})?|\\.")
_MULTICOLUMN = re.compile(rf"\\multicolumn\{{(\d{{1,3}})\}}{_GROUP}\{{(.*)\}}$")
_MULTIROW = re.compile(r"\\multirow\{(\d{1,6})\}\{[^{}]*\}\{(.*)\}$")


def parse_table(body: str) -> Table:
    """The table whose text follows `\\begin{tabular}`. Ragged rows are kept as they are."""
    preamble = _PREAMBLE.match(body)
    columns = _columns(preamble[1]) if preamble else ()
    position = start = preamble.end() if preamble else 0
    rows: list[Row] = []
    cells: list[Cell] = []
    rules: list[Rule] = []
    pending = ""
    math_ends = MathEnds(body)
    while match := _SEPARATOR.search(body, position):
        token, position = match[0], math_ends.after(match) or match.end()
        if token in ("&", r"\\"):
            cells.append(_cell(pending + body[start : match.start()]))
            pending, start = "", position
            if token != "&":
                rows.append(Row(tuple(cells), tuple(rules)))
                cells, rules = [], []
        elif token.startswith((r"\hline", r"\cline")):
            rules.append((int(match[1]), int(match[2])) if match[1] else (1, len(columns)))
            pending, start = pending + body[start : match.start()], position
    if (last := (pending + body[start:]).strip()) or cells:
        rows.append(Row((*cells, _cell(last)), tuple(rules)))
        rules = []
    return Table(columns, tuple(rows), tuple(rules))


def _columns(preamble: str) -> tuple[str, ...]:
    found = (match for match in _COLUMN.finditer(preamble) if match[1] is not None)
    return tuple(f"{match[1]}{match[2] or 'l'}{match[3]}" for match in found)


def _cell(text: str) -> Cell:
    text = text.strip()
    columns, rows, align = 1, 1, None
    if match := _MULTICOLUMN.match(text):
        columns, align, text = max(1, int(match[1])), next(iter(_columns(match[2])), "c"), match[3].strip()
    if match := _MULTIROW.match(text):
        rows, text = max(1, int(match[1])), match[2]
    return Cell(parse_inlines(text, in_cell=True), columns, rows, align)
