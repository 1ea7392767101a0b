"""Spell TeX's rows and columns with the environments that KaTeX accepts inside any formula."""

import re

from dataset_builder.markup.tex_atoms import Atom, command, glue, printed, spell, trimmed

Grid = list[list[list[Atom]]]
"""Rows of cells."""

ROW_END = "\\\\"
RULE = r"\hline"

ENVIRONMENTS = {
    **{name: name for name in ("matrix", "pmatrix", "bmatrix", "Bmatrix", "vmatrix", "Vmatrix", "smallmatrix")},
    **{name: name for name in ("array", "subarray", "cases", "rcases")},
    **dict.fromkeys(("align", "aligned", "alignat", "alignedat", "flalign", "split", "eqnarray"), "aligned"),
    **dict.fromkeys(("gather", "gathered", "multline", "multlined"), "gathered"),
    **dict.fromkeys(("equation", "displaymath", "math", "subequations"), ""),
    "darray": "array",
    "dcases": "cases",
    "drcases": "rcases",
}
"""The name that each is written under. Those that only hold a formula have none."""

_FENCED_MATRICES = {
    ("(", ")"): "pmatrix",
    ("[", "]"): "bmatrix",
    (r"\{", r"\}"): "Bmatrix",
    ("|", "|"): "vmatrix",
    (r"\|", r"\|"): "Vmatrix",
}
_MATRIX = re.compile(r"\\begin\{matrix\}(.*)\\end\{matrix\}")
_TWO_LEFT_COLUMNS = re.compile(r"\\begin\{array\}\{ll?\}(.*)\\end\{array\}")
_REPEATED_COLUMNS = re.compile(r"\*\{(\d{1,3})\}(?:\{([^{}]{0,20})\}|(\w))")
_COLUMN_INSERT = re.compile(r"[@!<>]\{(?:[^{}]|\{[^{}]*\})*\}")
_PARAGRAPH_COLUMN = re.compile(r"[pmb]\{[^{}]*\}")


def grid_atoms(name: str, grid: Grid, columns: str = "") -> list[Atom]:
    """An environment, or just its content where a single row or cell needs none."""
    grid = [[trimmed(cell) for cell in row] for row in grid]
    while grid and not any(grid[-1]):
        grid.pop()
    width = max(map(len, grid), default=0)
    ruled = any(atom.tex == RULE for row in grid for atom in row[0][:1])
    name = name or ("aligned" if width > 1 else "gathered")
    if len(grid) <= 1 and not ruled:
        cells = [cell for row in grid for cell in row if cell]
        if name in ("aligned", "gathered") or (name in ("array", "matrix") and len(cells) <= 1):
            return _one_line(grid[0] if grid else [])
    opening = ""
    if name in ("array", "subarray"):
        columns = _column_letters(columns, width)
        if name == "array" and not ruled and not columns.strip("c"):
            name = "matrix"
        else:
            opening = f"{{{columns if name == 'array' else 'l' if 'l' in columns else 'c'}}}"
    body = spell_rows(grid)
    return [Atom(f"\\begin{{{name}}}{opening}{body}\\end{{{name}}}", grid_printed(grid))]


def spell_rows(grid: Grid) -> str:
    # The space keeps a bracket that starts a row from reading as an option, or as a maths delimiter.
    return (ROW_END + " ").join("&".join(map(spell, row)) for row in grid)


def grid_printed(grid: Grid) -> str:
    return "".join(printed(cell) for row in grid for cell in row)


def fenced(opening: str, body: str, closing: str, *, single: bool) -> str:
    """`\\left` and `\\right`, or the environment that means the same around a single grid."""
    if single and (name := _FENCED_MATRICES.get((opening, closing))) and (match := _MATRIX.fullmatch(body)):
        return f"\\begin{{{name}}}{match[1]}\\end{{{name}}}"
    if single and (opening, closing) == (r"\{", ".") and (match := _TWO_LEFT_COLUMNS.fullmatch(body)):
        return f"\\begin{{cases}}{match[1]}\\end{{cases}}"
    return glue(r"\left" + opening, body) + r"\right" + closing


def _one_line(cells: list[list[Atom]]) -> list[Atom]:
    row: list[Atom] = []
    for index, cell in enumerate(cells):
        # Alignment columns come in pairs, with a gap between one pair and the next.
        if row and cell and index % 2 == 0:
            row.append(Atom(r"\quad"))
        row += cell
    return row


def _column_letters(specification: str, width: int) -> str:
    plain = _PARAGRAPH_COLUMN.sub("l", _COLUMN_INSERT.sub("", specification))
    plain = _REPEATED_COLUMNS.sub(lambda match: (match[2] or match[3] or "") * int(match[1]), plain)
    columns: list[str] = re.findall(r"\|*[lcr]\|*", plain.replace(" ", ""))[:width]
    return "".join(columns) + "c" * (width - len(columns))


def stack(name: str, above: list[Atom], below: list[Atom]) -> Atom:
    """A fraction, a binomial, or two rows with no rule."""
    if name == r"\substack":
        return Atom(f"{name}{{{spell_rows([[above], [below]])}}}", printed(above) + printed(below))
    atom = command(name, above, below)
    if name == r"\binom":
        atom.printed = f"({atom.printed})"
    return atom
