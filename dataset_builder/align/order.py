"""Put a page's pieces in the order of its label: running text as it is read, notes by their marks, then floats."""

from __future__ import annotations

from collections.abc import Hashable
from itertools import accumulate, groupby, pairwise
from typing import TypeVar

from dataset_builder.align.notes import marks_in
from dataset_builder.align.pieces import Piece
from dataset_builder.document import Footnote, Paragraph, Part, Picture, Table
from dataset_builder.folding import fold
from dataset_builder.pdf.geometry import Rect, union
from dataset_builder.results import BlockKind

Item = TypeVar("Item", bound=Hashable)
_BAND_GAP, _WIDE_BAND_GAP = 18.0, 45.0
_SLACK = 3.0
"""Boxes that overlap by fewer pixels than this are still apart."""


def order_pieces(pieces: list[Piece]) -> tuple[list[Piece], bool]:
    """The pieces in order, and whether that order is sure."""
    notes = [piece for piece in pieces if piece.kind is BlockKind.FOOTNOTE]
    floats: dict[object, list[Piece]] = {}
    running = []
    for piece in sorted(pieces, key=_drawn_at):
        if piece in notes:
            continue
        if piece.block.floating:
            floats.setdefault(piece.block.floating, []).append(piece)
        else:
            running.append(piece)
    turn = max((line for piece in pieces for line in piece.lines), key=len).turn if any(p.lines for p in pieces) else 0
    placed = sorted((piece for piece in pieces if piece not in notes), key=_drawn_at)
    parts = reading_order([(piece, box.turned(turn)) for piece in placed for box in piece.parts])
    ordered, sure = _agreed_order([piece for piece in dict.fromkeys(parts) if not piece.block.floating])
    body = [piece for piece in parts if piece.unit and piece.unit.in_body and piece.lines]
    drawn = sorted(((line.start, piece) for piece in set(body) for line in piece.lines), key=lambda pair: pair[0])
    sure = sure and (_unbroken(body) or _unbroken([piece for _, piece in drawn]))
    ordered = _sidebars_last(ordered)
    for name in reading_order([(name, union(p.box for p in group).turned(turn)) for name, group in floats.items()]):
        ordered += _float_order(floats[name])
    running_count = len(running)
    for note in reading_order([(note, note.box) for note in notes]):
        citing = None if note.continued else _citing(note, ordered)
        if citing and citing.block.floating:
            citing = [piece for piece in ordered if piece.block.floating == citing.block.floating][-1]
        position = ordered.index(citing) + 1 if citing else running_count
        while citing and position < len(ordered) and ordered[position] in notes:
            position += 1
        ordered.insert(position, note)
        running_count += position <= running_count
    return ordered, sure


def _unbroken(sequence: list[Piece]) -> bool:
    """Whether no piece comes back after another has begun."""
    return len(list(groupby(sequence))) == len(set(sequence))


def _drawn_at(piece: Piece) -> int:
    return piece.lines[0].start if piece.lines else 0


def reading_order(boxes: list[tuple[Item, Rect]]) -> list[Item]:
    """Columns from left to right, each from the top; whatever spans columns parts them into bands.

    `boxes` come in the order in which the PDF draws them.
    """
    if len(boxes) < 2:
        return [item for item, _ in boxes]
    groups = _drawn_bands(boxes)
    if len(groups) == 1:
        groups = _split(boxes, 1, _WIDE_BAND_GAP)
        if len(_split(groups[-1], 0)) == 1:
            groups = [boxes]
    if len(groups) == 1:
        groups = _split(boxes, 0)
    if len(groups) == 1:
        groups = []
        for band in _split(boxes, 1):
            if (
                groups
                and len(_split(groups[-1] + band, 0)) > 1
                and (len(_split(groups[-1], 0)) > 1 or len(_split(band, 0)) > 1)
            ):
                groups[-1] += band
            else:
                groups.append(band)
    if len(groups) == 1:
        return [item for item, _ in sorted(boxes, key=lambda pair: round(pair[1].top / 4))]
    return [item for group in groups for item in reading_order(sorted(group, key=boxes.index))]


def _drawn_bands(boxes: list[tuple[Item, Rect]]) -> list[list[tuple[Item, Rect]]]:
    """Cut where a wide gap runs across the page and the PDF draws all that is above it first."""
    tops = [*accumulate((box.top for _, box in reversed(boxes)), min)][::-1]
    bottoms = [*accumulate((box.bottom for _, box in boxes), max)]
    cuts = [index for index in range(1, len(boxes)) if tops[index] - bottoms[index - 1] > _BAND_GAP]
    return [boxes[start:stop] for start, stop in pairwise([0, *cuts, len(boxes)])]


def _split(boxes: list[tuple[Item, Rect]], axis: int, gap: float = -_SLACK) -> list[list[tuple[Item, Rect]]]:
    groups: list[list[tuple[Item, Rect]]] = []
    reach = 0.0
    for pair in sorted(boxes, key=lambda pair: pair[1][axis]):
        if not groups or pair[1][axis] > reach + gap:
            groups.append([])
            reach = pair[1][axis + 2]
        groups[-1].append(pair)
        reach = max(reach, pair[1][axis + 2])
    return groups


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
    left = min(piece.box.left for piece in long if piece.box.width > 0.6 * width or (piece.unit and piece.unit.in_body))
    top = min((piece.box.top for piece in ordered if piece.kind is BlockKind.TITLE), default=0)
    aside = [piece for piece in ordered if piece.box.right < left and piece.box.bottom > top]
    if not aside or union(piece.box for piece in aside).width > 0.6 * width:
        return ordered
    return [piece for piece in ordered if piece not in aside] + aside


def _float_order(pieces: list[Piece]) -> list[Piece]:
    """Source order, with a continued table's printed caption straight after it, and other printed lines last."""
    ordered = sorted(
        (piece for piece in pieces if piece.unit), key=lambda piece: piece.unit.number if piece.unit else 0
    )
    for piece in sorted((piece for piece in pieces if not piece.unit), key=lambda piece: piece.lines[0].start):
        caption = isinstance(piece.block, Paragraph) and piece.block.caption
        below = caption and ordered and piece.box.top > ordered[0].box.centre_y
        leads = caption and not below and ordered and isinstance(ordered[0].block, Table | Picture)
        ordered.insert(1 if leads else 0 if caption and not below else len(ordered), piece)
    return ordered


def _citing(note: Piece, ordered: list[Piece]) -> Piece | None:
    block = note.unit.block if note.unit else note.block
    if not isinstance(block, Footnote) or not isinstance(note.block, Footnote):
        return None
    mark = fold(note.block.mark)
    others = [piece for piece in ordered if piece.kind is not BlockKind.FOOTNOTE]
    if note.unit and block.id:
        for piece in others:
            if piece.unit and block.id in piece.unit.notes:
                return piece
    return next((piece for piece in others if mark in marks_in(piece)), None)
