"""Set headings as the page does: on their own line, run in, or as the title."""

from __future__ import annotations

from dataclasses import replace

from dataset_builder.align.pieces import Piece
from dataset_builder.align.units import content_of, key_of
from dataset_builder.document import Heading, Inlines, Paragraph, Part, Style, Text
from dataset_builder.markup.inlines import tidy
from dataset_builder.pdf.geometry import union
from dataset_builder.pdf.printed import Print

_ABSTRACT_LEVEL = 6


def match_headings(pieces: list[Piece], printed: Print) -> list[Piece]:
    headings = {piece.lines[-1].stop: piece for piece in pieces if isinstance(piece.block, Heading)}
    result = list(pieces)
    for piece in pieces:
        if not isinstance(block := piece.block, Paragraph):
            continue
        first = piece.lines[0]
        while (heading := headings.pop(piece.lines[0].start, None)) and _runs_in(heading, piece):
            gap = " " if printed.spaced[piece.lines[0].start] else ""
            block = replace(block, content=tidy((*_bold(content_of(heading.block)), Text(gap), *block.content)))
            piece.block, piece.lines = block, heading.lines + piece.lines
            piece.parts[0] = union([piece.parts[0], heading.box])
            piece.copied += heading.copied
            result.remove(heading)
        if block.part is Part.FRONT and (count := _own_line(piece, block)):
            title = Piece(Heading(_ABSTRACT_LEVEL, tidy(block.content[:count]), part=block.part), piece.page, [first])
            rest = replace(
                piece, block=replace(block, content=tidy(block.content[count:])), lines=piece.lines[1:], parts=[]
            )
            index = result.index(piece)
            result[index : index + 1] = [title, rest]
    return result


def _runs_in(heading: Piece, paragraph: Piece) -> bool:
    last, first = heading.lines[-1], paragraph.lines[0]
    return (
        abs(last.base - first.base) < 0.3 * first.size
        and 0 < first.frame.left - last.frame.left
        and first.frame.gap_x(last.frame) < 4 * first.size
    )


def _own_line(piece: Piece, block: Paragraph) -> int:
    """How many runs are a bold lead-in that the page sets on a line of its own."""
    lead = block.content[0] if block.content else None
    if not (isinstance(lead, Text) and lead.style & Style.BOLD and len(piece.lines) > 1 and len(block.content) > 1):
        return 0
    first, second = piece.lines[:2]
    return int(
        len(key_of([lead])) == len(first) and second.base > first.base + 2 and first.frame.width < 0.8 * piece.box.width
    )


def _bold(content: Inlines) -> Inlines:
    return tuple(replace(run, style=run.style | Style.BOLD) if isinstance(run, Text) else run for run in content)


def find_title(pieces: list[Piece], body_size: float) -> None:
    """Where the source's title is not the printed one, the first page's largest text is the title."""
    if any(isinstance(piece.block, Heading) and piece.block.level == 1 for piece in pieces):
        return
    paragraphs = [piece for piece in pieces if isinstance(piece.block, Paragraph) and piece.glyph_count > 15]
    largest = max(paragraphs, key=lambda piece: max(piece.lines, key=len).size, default=None)
    if largest and isinstance(largest.block, Paragraph) and max(largest.lines, key=len).size > 1.25 * body_size:
        largest.block = Heading(1, largest.block.content, part=Part.FRONT)
