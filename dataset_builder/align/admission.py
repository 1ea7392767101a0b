"""Decide whether a printed paragraph that the source lacks may be copied: only plain prose may."""

import re
from itertools import pairwise

from dataset_builder.align.evidence import Evidence
from dataset_builder.align.figures import PANEL_CAPTION
from dataset_builder.align.leftovers import Leftover, is_whole_entry
from dataset_builder.align.pieces import Piece
from dataset_builder.align.symbols import looks_like_maths, may_be_maths
from dataset_builder.document import Part, Picture, Style, Table
from dataset_builder.folding import fold
from dataset_builder.pdf.geometry import union
from dataset_builder.pdf.printed import Indices
from dataset_builder.results import BlockKind, Reason
from dataset_builder.writing_systems import is_hard_to_copy


def objection(
    leftover: Leftover, piece: Piece, glyphs: Indices, page: list[Piece], evidence: Evidence, *, front: bool
) -> Reason | None:
    """`piece` is the leftover as copied from `glyphs`, and `page` holds the sourced pieces around it."""
    text = evidence.printed.text_in(leftover.lines)
    wordy = len(re.findall(r"\w{4,}", text)) > 1
    if looks_like_maths(glyphs, evidence, lenient=leftover.reference or (front and wordy)):
        return Reason.NOT_IN_SOURCE
    if leftover.reference:
        return None if is_whole_entry(fold(text)) or re.match(r"\d+\s*\D", text) else Reason.NOT_IN_SOURCE
    if _is_code(text, glyphs, evidence) or _is_lost_caption(text, piece, page, evidence):
        return Reason.NOT_IN_SOURCE
    if any(_is_row_of(other, piece, text, evidence) for other in page if isinstance(other.block, Table)):
        return Reason.TABLE_DIFFERS
    if _interrupts(piece, page):
        return Reason.TEXT_DIFFERS
    plain = not _is_row_of_figures(text, leftover) if front else _is_plain_prose(text, leftover, glyphs, evidence)
    return None if plain else Reason.NOT_IN_SOURCE


def _is_code(text: str, glyphs: Indices, evidence: Evidence) -> bool:
    styles = evidence.font_styles[evidence.printed.font[glyphs]]
    return bool((styles & Style.CODE != 0).mean() > 0.6) and not re.search(r"@|https?:|www\.", text)


def _is_lost_caption(text: str, piece: Piece, page: list[Piece], evidence: Evidence) -> bool:
    """Only a caption that the print repeats, or marks as continued, may be missing from the source."""
    floating = piece.block.floating
    if not floating:
        return evidence.opens_caption(text)
    repeated = any(other.continued and other.block.floating == floating for other in page)
    excused = repeated or re.search(r"(?i)\bcont", text[:40])
    return bool(PANEL_CAPTION.match(text)) or (evidence.opens_caption(text) and not excused)


def _is_row_of(table: Piece, piece: Piece, text: str, evidence: Evidence) -> bool:
    """Text that touches a table may be a row that the source lacks, unless a rule shuts it out."""
    turn, em = table.lines[0].turn, piece.lines[0].size
    rows, own = union(line.frame for line in table.lines), piece.box.turned(turn)
    if rows.gap_x(own) >= 0 or rows.gap_y(own) > 1.5 * em or piece.kind is BlockKind.CAPTION:
        return False
    if own.centre_y > rows.centre_y:
        between, beyond = (rows.bottom - 1, own.top + 1), (own.bottom, own.bottom + em)
    else:
        between, beyond = (own.bottom - 1, rows.top + 1), (own.top - em, own.top)
    graphics = evidence.printed.pages[piece.page].graphics
    parted, enclosed = (
        graphics.drawn_in(rows._replace(top=top, bottom=bottom).turned(-turn)) for top, bottom in (between, beyond)
    )
    note = piece.glyph_count > 60 or re.search(r"(?i)doi|cont", text)
    return not parted or (enclosed and not note)


def _interrupts(piece: Piece, page: list[Piece]) -> bool:
    """Whether it lies inside the box of a sourced block, as a line that the alignment missed would."""
    own = piece.box
    return any(
        box.grown(-2).holds_centre(own) and box.top < own.top - 2 and box.bottom > own.bottom + 2
        for other in page
        if other.block.part is Part.BODY and not isinstance(other.block, Picture)
        for box in other.parts
    )


def _is_row_of_figures(text: str, leftover: Leftover) -> bool:
    spread = max(len(row.lines) for row in leftover.rows) > 3
    return spread and 2 * sum(map(str.isdigit, text)) > sum(map(str.isalpha, text))


def _is_plain_prose(text: str, leftover: Leftover, glyphs: Indices, evidence: Evidence) -> bool:
    columns = any(b.frame.left - a.frame.right > 2 * a.size for row in leftover.rows for a, b in pairwise(row.lines))
    mid_sentence = text[0].islower() and not re.match(r"\S*[:/@]|doi", text)
    has_word = re.search(r"[^\W\d_]{3}", text) or (len(text) > 1 and is_hard_to_copy(text))
    return bool(has_word) and not (columns or mid_sentence or may_be_maths(glyphs[1:], evidence))
