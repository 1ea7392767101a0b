"""A parsed formula as a row of atoms, and how a row is spelled."""

import re
from collections.abc import Sequence

from dataset_builder.markup.tex_symbols import SPACES, TEXT_FONTS

_ENDS_IN_COMMAND = re.compile(r"\\[A-Za-z]+$")


class Atom:
    """A nucleus with its scripts."""

    __slots__ = ("font", "limits", "operator", "printed", "sub", "sup", "tex")

    def __init__(self, tex: str, printed: str = "", font: str = "", *, operator: bool = False) -> None:
        self.tex = tex
        self.printed = printed
        self.font = font
        """The command that wraps `tex`. Neighbours in one font share it."""
        self.operator = operator
        self.limits = ""
        self.sub: list[Atom] | None = None
        self.sup: list[Atom] | None = None

    @property
    def scripted(self) -> bool:
        return self.sub is not None or self.sup is not None

    @property
    def is_space(self) -> bool:
        return not self.scripted and (self.tex in SPACES or self.tex == " ")


def glue(left: str, right: str) -> str:
    """Join two pieces, with a space only where a command would run into what follows."""
    if (
        (right[:1].isalnum() or right[:1] == "@")
        and left[-1:].isalpha()
        and _ENDS_IN_COMMAND.search(left, max(0, len(left) - 32))
    ):
        return left + " " + right
    return left + right


def spell(row: Sequence[Atom]) -> str:
    pieces: list[str] = []
    last = ""
    open_font = ""
    for atom in row:
        piece = atom.tex
        if atom.font and atom.font == open_font:
            inner = pieces.pop()[:-1]
            doubled_space = piece == " " and inner.endswith(" ")
            piece = (inner if doubled_space else glue(inner, piece)) + "}"
        elif atom.font:
            piece = f"{atom.font}{{{piece}}}"
        open_font = atom.font
        if atom.sub or atom.sup:
            open_font = ""
            piece = (piece or "{}") + atom.limits
            if atom.sub:
                piece += f"_{{{spell(atom.sub)}}}"
            if atom.sup:
                piece += f"^{{{spell(atom.sup)}}}"
        if piece:
            if last[:1] == "\\" and not atom.font:
                piece = glue(last, piece)[len(last) :]
            pieces.append(piece)
            last = piece.lstrip(" ")
    return "".join(pieces)


def printed(row: Sequence[Atom]) -> str:
    """The characters that a row prints: nucleus, subscript, superscript."""
    return "".join(
        [
            atom.printed + printed(atom.sub or ()) + printed(atom.sup or ()) if atom.sub or atom.sup else atom.printed
            for atom in row
        ]
    )


def trimmed(row: list[Atom]) -> list[Atom]:
    """Without the spaces at either end, which no page shows."""
    start, end = 0, len(row)
    while start < end and row[start].is_space:
        start += 1
    while start < end and row[end - 1].is_space:
        end -= 1
    return row[start:end]


def command(name: str, *arguments: list[Atom]) -> Atom:
    return Atom(name + "".join(f"{{{spell(row)}}}" for row in arguments), "".join(map(printed, arguments)))


def in_font(font: str, row: list[Atom]) -> list[Atom]:
    """Give each atom the font, so that `\\mathrm{m^{2}}` and `\\mathrm{m}^{2}` come out alike."""
    for atom in row:
        if atom.sub:
            atom.sub = in_font(font, atom.sub)
        if atom.sup:
            atom.sup = in_font(font, atom.sup)
        if atom.is_space or atom.operator or atom.font == font or atom.font in TEXT_FONTS:
            continue
        if font == r"\boldsymbol" and atom.font:
            if atom.font in (r"\mathrm", r"\mathbf"):
                atom.font = r"\mathbf"
            else:
                atom.tex, atom.font = f"{atom.font}{{{atom.tex}}}", font
        elif not atom.font and _changes(font, atom):
            atom.font = font
    return row


def _changes(font: str, atom: Atom) -> bool:
    if font == r"\boldsymbol":
        return True
    if font == r"\mathrm":
        return any(char.isalpha() and char.isascii() for char in atom.printed)
    return atom.tex in (".", ",") or any(char.isalnum() for char in atom.printed)


def attach(row: list[Atom], side: str, script: list[Atom]) -> None:
    """Give the last atom a script. After a space, or at the start, the script gets an empty nucleus."""
    script = trimmed(script)
    # x^{'} and x^{°} hold a script that is raised already.
    if side == "^" and script and not script[0].tex and script[0].sup and script[0].sub is None:
        script = script[0].sup + script[1:]
    if not row or (row[-1].is_space and row[-1].tex):
        row.append(Atom(""))
    base = row[-1]
    if side == "^":
        base.sup = (base.sup or []) + script
    elif base.sub is None:
        base.sub = script
    else:
        base.sub += script
