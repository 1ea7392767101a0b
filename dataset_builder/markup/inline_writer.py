"""Write a sequence of runs as one line of markup."""

import re
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, auto
from itertools import accumulate

from dataset_builder.document import Inline, Math, Style, Text
from dataset_builder.markup.inlines import tidy
from dataset_builder.markup.scripts import script_tex
from dataset_builder.markup.syntax import BACKSLASH, escape_latex, find_marks

# Plain integers: arithmetic on enum flags would take most of the writer's time.
_BOLD, _ITALIC, _CODE, _RAISED, _LOWERED = map(int, (Style.BOLD, Style.ITALIC, Style.CODE, Style.RAISED, Style.LOWERED))
_DELIMITERS = {_BOLD: "**", _ITALIC: "_"}
_AMBIGUOUS = re.compile(r"\\.|([*_`])")
_BACKTICKS = re.compile(r"`+")
_MISREAD_IN_LISTING = re.compile(r"\\(?=\(|textbackslash\{\})")
_ESCAPE_ROUNDS = 4


class _Role(Enum):
    PROSE = auto()
    MARKUP = auto()
    SPACE = auto()


@dataclass(slots=True)
class _Piece:
    text: str
    role: _Role
    emphasis: int | None = None
    """None for white space and formulas, which lie inside whatever emphasis surrounds them."""


def write_inlines(runs: Iterable[Inline], *, in_cell: bool = False) -> str:
    """One line. In a table cell, LaTeX's special characters are escaped too."""
    return _escaped(_with_delimiters(_pieces(runs, in_cell)))


def write_listing_line(runs: Iterable[Inline]) -> str:
    """A line inside a fence: its white space stays, and formulas are its only markup."""
    parts: list[str] = []
    code = ""
    for run in runs:
        if isinstance(run, Math):
            tex = one_line(run.tex)
        elif isinstance(run, Text) and int(run.style) & (_RAISED | _LOWERED) and run.text.strip():
            tex = script_tex(one_line(run.text), run.style)
        else:
            code += run.text if isinstance(run, Text) else ""
            continue
        if tex:
            parts += _MISREAD_IN_LISTING.sub(lambda _: BACKSLASH, code), rf"\({tex}\)"
            code = ""
    return "".join(parts) + _MISREAD_IN_LISTING.sub(lambda _: BACKSLASH, code)


def one_line(text: str) -> str:
    """White space collapsed. A control space at the end of a formula stays, or its backslash would eat the closer."""
    text = " ".join(text.split())
    return f"{text} " if (len(text) - len(text.rstrip("\\"))) % 2 else text


def _printed(runs: Iterable[Inline]) -> Iterable[Inline]:
    """The runs without the distinctions that markup does not carry, so that neighbours can merge."""
    for run in runs:
        if isinstance(run, Text):
            style = int(run.style)
            script = style & _RAISED or style & _LOWERED
            if script or run.generated or run.note is not None:
                run = Text(run.text, Style(script or style))
            yield run
        elif isinstance(run, Math) and run.tex.strip():
            yield run


def _pieces(runs: Iterable[Inline], in_cell: bool) -> list[_Piece]:
    pieces: list[_Piece] = []
    for run in tidy(_printed(runs)):
        if isinstance(run, Math):
            pieces.append(_Piece(rf"\({one_line(run.tex)}\)", _Role.MARKUP))
        elif isinstance(run, Text):
            if run.text[0] == " ":
                pieces.append(_Piece(" ", _Role.SPACE))
            if words := run.text.strip(" "):
                pieces.append(_text_piece(words, run.style, in_cell))
                if run.text[-1] == " ":
                    pieces.append(_Piece(" ", _Role.SPACE))
    return pieces


def _text_piece(text: str, style: Style, in_cell: bool) -> _Piece:
    bits = int(style)
    if bits & (_RAISED | _LOWERED):
        return _Piece(rf"\({script_tex(text, style)}\)", _Role.MARKUP)
    if in_cell:
        text = escape_latex(text)
    if bits & _CODE:
        fence = "`" * (max(map(len, _BACKTICKS.findall(text)), default=0) + 1)
        padding = " " if "`" in (text[0], text[-1]) else ""
        return _Piece(f"{fence}{padding}{text}{padding}{fence}", _Role.MARKUP, bits & ~_CODE)
    return _Piece(text if in_cell else text.replace("\\", BACKSLASH), _Role.PROSE, bits)


def _with_delimiters(pieces: list[_Piece]) -> list[_Piece]:
    """Put properly nested delimiters around emphasis, tight against its first and last word."""
    if not any(piece.emphasis for piece in pieces):
        return pieces
    result: list[_Piece] = []
    waiting: list[_Piece] = []
    opened: list[tuple[int, int]] = []
    italics: list[tuple[int, int]] = []
    pieces = [*pieces, _Piece("", _Role.SPACE, 0)]
    for index, piece in enumerate(pieces):
        if piece.emphasis is None:
            waiting.append(piece)
            continue
        while any(not piece.emphasis & style for style, _ in opened):
            style, opener = opened.pop()
            if style == _ITALIC:
                italics.append((opener, len(result)))
            result.append(_Piece(_DELIMITERS[style], _Role.MARKUP))
        result += waiting
        waiting = []
        for style in _outermost_first(piece.emphasis - sum(style for style, _ in opened), pieces, index):
            opened.append((style, len(result)))
            result.append(_Piece(_DELIMITERS[style], _Role.MARKUP))
        result.append(piece)
    for edges in italics:
        # Two underscores inside words read as part of a name, so such italics take Markdown's other delimiter.
        if all(at and result[at - 1].text[-1].isalnum() and result[at + 1].text[:1].isalnum() for at in edges):
            for at in edges:
                result[at].text = "*"
    return result


def _outermost_first(styles: int, pieces: list[_Piece], start: int) -> tuple[int, ...]:
    """Of two styles that begin together, the one that lasts longer goes outside."""
    if styles != _BOLD | _ITALIC:
        return (styles,) if styles else ()
    while pieces[start].emphasis in (None, styles):
        start += 1
    return (_ITALIC, _BOLD) if pieces[start].emphasis == _ITALIC else (_BOLD, _ITALIC)


def _escaped(pieces: list[_Piece]) -> str:
    """Join the pieces, with a backslash before each literal character that the parser would take for markup."""
    line = "".join(piece.text for piece in pieces)
    starts = list(accumulate((len(piece.text) for piece in pieces), initial=0))
    literals = [
        start + match.start()
        for piece, start in zip(pieces, starts, strict=False)
        if piece.role is _Role.PROSE and ("*" in piece.text or "_" in piece.text or "`" in piece.text)
        for match in _AMBIGUOUS.finditer(piece.text)
        if match[1]
    ]
    if not literals:
        return line
    intended = {
        (start, start + len(piece.text))
        for piece, start in zip(pieces, starts, strict=False)
        if piece.role is _Role.MARKUP
    }
    escapes: list[int] = []
    for _ in range(_ESCAPE_ROUNDS):
        attempt = _with_backslashes(line, escapes)
        inserted = [position + count for count, position in enumerate(escapes)]
        read = {
            (start - bisect_left(inserted, start), end - bisect_left(inserted, end))
            for start, end, _ in find_marks(attempt)
        }
        if read == intended:
            return attempt
        # A delimiter is at most two characters at either edge of a mark.
        suspects = {at for start, end in read - intended for at in (start, start + 1, end - 2, end - 1)}
        culprits = suspects.intersection(literals).difference(escapes)
        if not culprits:
            break
        escapes = sorted(culprits.union(escapes))
    return _with_backslashes(line, literals)


def _with_backslashes(line: str, positions: list[int]) -> str:
    return "\\".join(line[start:end] for start, end in zip([0, *positions], [*positions, len(line)], strict=True))
