"""Put a page's pieces in the order of its label: running text as it is read, notes by their marks, then floats."""

from collections import defaultdict
from itertools import groupby

from dataset_builder.align.notes import marks_in
from dataset_builder.align.pieces import Piece
from dataset_builder.document import Float, Footnote, Part, Picture, Table
from dataset_builder.folding import fold
from dataset_builder.pdf.geometry import union
from dataset_builder.pdf.reading_order import reading_order
from dataset_builder.results import BlockKind


def order_pieces(pieces: list[Piece]) -> tuple[list[Piece], bool]:
    """The pieces in order, and whether that order is sure."""
    pieces = sorted(pieces, key=_drawn_at)
    turn = max((line for piece in pieces for line in piece.lines), key=len).turn if any(p.lines for p in pieces) else 0
    blocks = [piece for piece in pieces if piece.kind is not BlockKind.FOOTNOTE]
    parts = reading_order([(piece, box.turned(turn)) for piece in blocks for box in piece.parts])
    running, agreed = _agreed_order([piece for piece in dict.fromkeys(parts) if not piece.block.floating])
    ordered = list(_sidebars_last(running))
    floats: dict[Float, list[Piece]] = defaultdict(list)
    for piece in blocks:
        if piece.block.floating:
            floats[piece.block.floating].append(piece)
    for group in reading_order([(group, union(p.box for p in group).turned(turn)) for group in floats.values()]):
        ordered += _float_order(group)
    notes = reading_order([(piece, piece.box) for piece in pieces if piece.kind is BlockKind.FOOTNOTE])
    return _with_notes(ordered, len(running), notes), agreed and _body_is_whole(parts)


def _with_notes(ordered: list[Piece], running: int, notes: list[Piece]) -> list[Piece]:
    """A note follows the block or the float that cites it, or else the first `running` pieces."""
    after: dict[int, list[Piece]] = defaultdict(list)
    for note in notes:
        citing = _citing(note, ordered)
        if citing and citing.block.floating:
            citing = [piece for piece in ordered if piece.block.floating == citing.block.floating][-1]
        after[ordered.index(citing) if citing else running - 1].append(note)
    return after[-1] + [piece for index, block in enumerate(ordered) for piece in (block, *after[index])]


def _body_is_whole(parts: list[Piece]) -> bool:
    """Whether each block of the body is read, or at least drawn, to its end before the next begins."""
    body = [piece for piece in parts if piece.in_body and piece.lines]
    drawn = sorted(((line.start, piece) for piece in set(body) for line in piece.lines), key=lambda pair: pair[0])
    return _unbroken(body) or _unbroken([piece for _, piece in drawn])


def _unbroken(sequence: list[Piece]) -> bool:
    """Whether no piece comes back after another has begun."""
    return len(list(groupby(sequence))) == len(set(sequence))


def _drawn_at(piece: Piece) -> int:
    return piece.lines[0].start if piece.lines else 0


def _agreed_order(laid_out: list[Piece]) -> tuple[list[Piece], bool]:
    """Body text has three orders: the source's, the PDF's drawing order, and the layout's. Two must agree."""
    for flow in (Part.BODY, Part.REFERENCES):
        numbers = {piece: piece.unit.number for piece in laid_out if piece.unit and piece.unit.flow is flow}
        by_layout = list(numbers)
        by_source = sorted(numbers, key=numbers.__getitem__)
        by_drawing = sorted(numbers, key=_drawn_at)
        if by_layout in (by_source, by_drawing):
            continue
        if by_source != by_drawing:
            return laid_out, False
        replacements = iter(by_source)
        laid_out = [next(replacements) if piece in numbers else piece for piece in laid_out]
    return laid_out, True


def _sidebars_last(ordered: list[Piece]) -> list[Piece]:
    """A narrow column of notes beside the text is read after it."""
    long = [piece for piece in ordered if piece.unit and (piece.unit.in_body or piece.glyph_count > 500)]
    if not long:
        return ordered
    width = max(part.width for piece in long for part in piece.parts)
    left = min(piece.box.left for piece in long if piece.box.width > 0.6 * width or piece.in_body)
    top = min((piece.box.top for piece in ordered if piece.kind is BlockKind.TITLE), default=0)
    aside = [piece for piece in ordered if piece.box.right < left and piece.box.bottom > top]
    if not aside or union(piece.box for piece in aside).width > 0.6 * width:
        return ordered
    return [piece for piece in ordered if piece not in aside] + aside


def _float_order(pieces: list[Piece]) -> list[Piece]:
    """Source order, with the lines that only the print has where they stand: its captions first among the text."""
    numbers = {piece: piece.unit.number for piece in pieces if piece.unit}
    ordered = sorted(numbers, key=numbers.__getitem__)
    for piece in (piece for piece in pieces if not piece.unit):
        turn = piece.lines[0].turn
        top = piece.box.turned(turn).top
        captions = [other for other in ordered if other.kind is BlockKind.CAPTION]
        texts = [other for other in ordered if not isinstance(other.block, Table | Picture)]
        # A table's own caption stays straight after it, wherever the other lines are.
        movable = texts if piece.kind is BlockKind.CAPTION else [other for other in texts if other not in captions[:1]]
        below = next((other for other in movable if other.box.turned(turn).top > top), None)
        ordered.insert(ordered.index(below) if below else len(ordered), piece)
    return ordered


def _citing(note: Piece, ordered: list[Piece]) -> Piece | None:
    if not isinstance(block := note.block, Footnote):
        return None
    mark = fold(block.mark)
    if block.id:
        for piece in ordered:
            if piece.unit and block.id in piece.unit.notes:
                return piece
    return next((piece for piece in ordered if mark in marks_in(piece)), None)
