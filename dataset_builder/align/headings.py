"""Set headings as the page does: on their own line, run in, or as the title."""

from dataclasses import replace

from dataset_builder.align.pieces import Piece
from dataset_builder.align.units import content_of, key_of
from dataset_builder.document import Heading, Inlines, Paragraph, Part, Style, Text
from dataset_builder.markup.inlines import tidy
from dataset_builder.pdf.geometry import union
from dataset_builder.pdf.printed import Print

_ABSTRACT_LEVEL = 6


def match_headings(pieces: list[Piece], printed: Print) -> list[Piece]:
    """Join blocks that share a printed line, and part a lead-in that has a line of its own."""
    by_end = {piece.lines[-1].stop: piece for piece in pieces if isinstance(piece.block, Heading | Paragraph)}
    result = list(pieces)
    for piece in sorted(by_end.values(), key=lambda piece: -piece.lines[0].start):
        if not isinstance(block := piece.block, Paragraph) or piece not in result:
            continue
        while (lead := by_end.pop(piece.lines[0].start, None)) and _runs_in(lead, piece):
            words = _bold(lead.block.content) if isinstance(lead.block, Heading) else content_of(lead.block)
            gap = " " if printed.spaced[piece.lines[0].start] or printed.pages[piece.page].scan else ""
            caption = block.caption or (isinstance(lead.block, Paragraph) and lead.block.caption)
            block = replace(block, content=tidy((*words, Text(gap), *block.content)), caption=caption)
            piece.block, piece.lines, piece.continued = block, lead.lines + piece.lines, lead.continued
            piece.parts = [*lead.parts[:-1], union([lead.parts[-1], piece.parts[0]]), *piece.parts[1:]]
            piece.copied += lead.copied
            piece.reworded += lead.reworded
            piece.unit = lead.unit if caption and lead.unit else piece.unit or lead.unit
            result.remove(lead)
        if block.part is Part.FRONT and (count := _own_line(piece, block)):
            heading = Heading(_ABSTRACT_LEVEL, tidy(block.content[:count]), part=block.part)
            rest = replace(block, content=tidy(block.content[count:]))
            result.remove(piece)
            result += (
                Piece(heading, piece.page, piece.lines[:1]),
                replace(piece, block=rest, lines=piece.lines[1:], parts=[]),
            )
    return result


def _runs_in(lead: Piece, paragraph: Piece) -> bool:
    last, first = lead.lines[-1], paragraph.lines[0]
    if lead.block.floating != paragraph.block.floating or abs(last.base - first.base) > 0.3 * first.size:
        return False
    reach = 4 if isinstance(lead.block, Heading) else 0.9
    return first.frame.left > last.frame.left and first.frame.gap_x(last.frame) < reach * first.size


def _own_line(piece: Piece, block: Paragraph) -> int:
    """How many runs are a bold lead-in that the page sets on a line of its own."""
    lead = block.content[0] if block.content else None
    if not (isinstance(lead, Text) and lead.style & Style.BOLD and len(piece.lines) > 1 and len(block.content) > 1):
        return 0
    if lead.text.rstrip().endswith(":"):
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
