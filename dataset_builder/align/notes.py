"""Recognise the footnotes that the source does not mark as such: affiliations, addresses, dedications."""

import re

from dataset_builder.align.pieces import Piece
from dataset_builder.document import Footnote, Inlines, Paragraph, Part, Style, Text
from dataset_builder.folding import fold
from dataset_builder.markup.inlines import tidy

_SYMBOLS = re.compile(r"[*†‡§¶]+")


def find_footnotes(pieces: list[Piece], page_height: float) -> None:
    """A footnote opens with a mark that the page cites, and stands under all the running text of its column."""
    running = [piece for piece in pieces if piece.unit and (piece.unit.in_body or piece.glyph_count > 600)]
    for piece in pieces:
        block = piece.block
        if not isinstance(block, Paragraph) or block.part is Part.BODY or block.floating or piece.continued:
            continue
        mark, rest = _split_mark(block.content)
        box = piece.box
        if not (mark and rest and box.top > page_height / 2):
            continue
        above = [part for other in running if other is not piece for part in other.parts if part.gap_x(box) < 0]
        cited = any(fold(mark) in marks_in(other) for other in pieces if other is not piece)
        several = any(isinstance(run, Text) and run.style & Style.RAISED for run in rest)
        if above and cited and not several and all(part.top < box.top for part in above):
            piece.block = Footnote(mark, rest, part=block.part)


def _split_mark(content: Inlines) -> tuple[str, Inlines]:
    if not content or not isinstance(first := content[0], Text):
        return "", content
    if first.style & Style.RAISED:
        return first.text.strip(), tidy(content[1:])
    if symbols := _SYMBOLS.match(first.text):
        return symbols[0], tidy((Text(first.text[symbols.end() :], first.style), *content[1:]))
    return "", content


def marks_in(piece: Piece) -> set[str]:
    """The keys of what may be note marks in a piece's text."""
    marks: set[str] = set()
    for run in getattr(piece.block, "content", ())[1:] or getattr(piece.block, "content", ()):
        if isinstance(run, Text):
            key = fold(run.text)
            marks.update(_SYMBOLS.findall(key))
            if run.style & Style.RAISED:
                marks.update(_SYMBOLS.sub(",", key).split(","))
    return marks
