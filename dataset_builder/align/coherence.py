"""Check that the pieces lie on their pages as whole blocks do. A block found in scattered places was misread."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations

from dataset_builder.align.pieces import Piece
from dataset_builder.align.placement import Fault
from dataset_builder.document import Equation, Float, FloatKind, Picture, Table
from dataset_builder.pdf.geometry import Rect
from dataset_builder.pdf.printed import glyphs_of
from dataset_builder.results import Reason

_CAPTION_REACH = 8
"""How many ems may lie between a table and its caption."""


def _unclear(piece: Piece) -> Fault:
    return Fault(piece.page, Reason.ORDER_UNCLEAR, glyphs=glyphs_of(piece.lines))


def scattered_text(ordered: list[Piece]) -> Iterator[Fault]:
    """Only the first block of running text can come from the last page, and none can enclose another."""
    body = [piece for piece in ordered if piece.in_body and piece.lines]
    yield from (_unclear(piece) for piece in body[1:] if piece.continued)
    yield from (_unclear(piece) for piece in body[:-1] if piece.continues)
    prose = [piece for piece in ordered if piece.lines and not isinstance(piece.block, Equation | Table)]
    for one, other in combinations(prose, 2) if len(prose) < 200 else ():
        if one.in_body or other.in_body:
            yield from (_unclear(inner) for outer, inner in ((one, other), (other, one)) if _encloses(outer, inner))


def _encloses(outer: Piece, inner: Piece) -> bool:
    """Whether a part of one piece has lines of the other above and below it, and none beside it."""
    if inner.block.floating and not outer.block.floating:
        return False
    for part in inner.parts:
        around = [box for box in outer.parts if box.gap_x(part) < -0.5 * min(box.width, part.width)]
        if not (any(box.top < part.top for box in around) and any(box.bottom > part.bottom for box in around)):
            continue
        lines = [line.box for line in outer.lines if line.box.gap_x(part) < 0]
        beside = any(box.gap_y(part) < -0.6 * box.height for box in lines)
        between = any(box.bottom < part.centre_y for box in lines) and any(box.top > part.centre_y for box in lines)
        if between and not beside and (inner.in_body or len(around) == 1):
            return True
    return False


def scattered_floats(pages: list[list[Piece]]) -> Iterator[Fault]:
    """A table's caption stands by the table, or at the foot of the page before it."""
    floats: dict[Float, list[Piece]] = defaultdict(list)
    for piece in (piece for page in pages for piece in page):
        if piece.block.floating and piece.block.floating.kind is FloatKind.TABLE and piece.unit:
            floats[piece.block.floating].append(piece)
    for members in floats.values():
        tables = [piece for piece in members if isinstance(piece.block, Table | Picture)]
        captions = [piece for piece in members if piece.unit and piece.unit.is_caption]
        if tables and captions and not any(_stands_by(caption, members, pages[caption.page]) for caption in captions):
            yield from map(_unclear, (*captions, *tables))


def _stands_by(caption: Piece, members: list[Piece], page: list[Piece]) -> bool:
    line = caption.lines[0]
    own = caption.box.turned(line.turn)
    rest = [piece for piece in members if not (piece.unit and piece.unit.is_caption)]
    strangers = [piece.box.turned(line.turn) for piece in page if piece not in members and piece.lines]
    other_tables = [p.box.turned(line.turn) for p in page if p not in members and isinstance(p.block, Table)]
    # A caption above a table that goes on from an earlier page is only a repeat of it.
    rest = [piece for piece in rest if not piece.continued or piece.box.turned(line.turn).top < own.top]
    for box in (piece.box.turned(line.turn) for piece in rest if piece.page == caption.page):
        between = Rect(
            max(own.left, box.left), min(own.bottom, box.bottom), min(own.right, box.right), max(own.top, box.top)
        )
        crowded = any(between.top < other.centre_y < between.bottom and other.gap_x(own) < 0 for other in strangers)
        rival = any(
            other.gap_x(own) < 0 and other.gap_y(own) < own.gap_y(box) - line.size / 2 for other in other_tables
        )
        if own.gap_y(box) < _CAPTION_REACH * line.size and not crowded and not rival:
            return True
    last = not any(
        other.top > own.top and other.gap_x(own) < 0 and other.gap_y(own) < 5 * line.size for other in strangers
    )
    return last and any(piece.page == caption.page + 1 and isinstance(piece.block, Table) for piece in rest)
