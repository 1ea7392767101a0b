"""Check that the pieces lie on their pages as whole blocks do. A block found in scattered places was misread."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import combinations, pairwise
from math import inf

from dataset_builder.align.pieces import Piece
from dataset_builder.align.placement import Fault
from dataset_builder.document import Equation, Float, FloatKind, Table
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
    for piece in body:
        turned = [part.turned(piece.lines[0].turn) for part in piece.parts]
        if any(b.bottom < a.top and a.gap_x(b) < -0.5 * min(a.width, b.width) for a, b in pairwise(turned)):
            yield _unclear(piece)  # it goes on further up its own column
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
    """A table's captions stand by it, or at the foot of the page before it, and no other float's caption does."""
    floats: dict[Float, list[Piece]] = defaultdict(list)
    for piece in (piece for page in pages for piece in page):
        if piece.block.floating and piece.unit:
            floats[piece.block.floating].append(piece)
    for name, members in floats.items():
        captions = [piece for piece in members if piece.unit and piece.unit.is_caption]
        tables = [piece for piece in members if isinstance(piece.block, Table)]
        yield from (_unclear(piece) for piece in captions if _by_another_table(piece, members, pages[piece.page]))
        if name.kind is FloatKind.TABLE and tables and captions:
            longest = max(captions, key=lambda piece: piece.glyph_count)
            if not any(
                _stands_by(piece, members, pages[piece.page]) for piece in captions if piece.unit is longest.unit
            ):
                yield from map(_unclear, (*captions, *tables))


def _gaps(caption: Piece, pieces: Iterable[Piece]) -> list[float]:
    """In ems, to the pieces that lie above or below a caption."""
    line = caption.lines[0]
    own = caption.box.turned(line.turn)
    boxes = (piece.box.turned(line.turn) for piece in pieces if piece.page == caption.page and piece is not caption)
    return [own.gap_y(box) / line.size for box in boxes if own.gap_x(box) < 0]


def _by_another_table(caption: Piece, members: list[Piece], page: list[Piece]) -> bool:
    foreign = _gaps(caption, (piece for piece in page if isinstance(piece.block, Table) and piece not in members))
    return min(foreign, default=inf) < min(2.5, min(_gaps(caption, members), default=inf) - 1)


def _stands_by(caption: Piece, members: list[Piece], page: list[Piece]) -> bool:
    line = caption.lines[0]
    own = caption.box.turned(line.turn)
    strangers = [piece.box.turned(line.turn) for piece in page if piece not in members and piece.lines]
    strangers = [box for box in strangers if box.gap_x(own) < 0]
    for piece in members:
        box = piece.box.turned(line.turn)
        if piece.unit is caption.unit:
            continue
        if piece.page == caption.page + 1 and isinstance(piece.block, Table) and not piece.continued:
            if not any(other.top > own.top and other.gap_y(own) < 5 * line.size for other in strangers):
                return True
        # A caption above a table that goes on from an earlier page is only a repeat of it.
        elif piece.page == caption.page and not (piece.continued and box.top > own.top):
            low, high = min(own.bottom, box.bottom), max(own.top, box.top)
            if high - low < _CAPTION_REACH * line.size and not any(low < other.centre_y < high for other in strangers):
                return True
    return False
