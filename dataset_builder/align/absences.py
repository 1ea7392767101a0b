"""Reject the pages that may print something which the text layer does not show, or which was not found."""

from collections.abc import Iterator

import numpy as np

from dataset_builder.align.pieces import Piece
from dataset_builder.align.placement import Fault, Placement, gaps_in
from dataset_builder.align.units import Unit, content_of
from dataset_builder.document import Equation, Float, FloatKind, Part, Picture, Table, Unreadable
from dataset_builder.markup.inlines import plain_text
from dataset_builder.pdf.geometry import Rect
from dataset_builder.pdf.ink import find_shapes, window
from dataset_builder.pdf.printed import Page
from dataset_builder.results import Reason

_LARGE = 4_000
"""This many edge pixels are more than rules, frames and icons make."""


def missing_units(placement: Placement, pieces: list[list[Piece]]) -> Iterator[Fault]:
    """Unprinted prose is simply left out, but a formula or a table between printed neighbours is surely there."""
    for name, flow in placement.flows.items():
        if isinstance(name, Float) and name.kind is FloatKind.TABLE and all(unit.is_caption for unit in flow):
            placed = [unit for unit in flow if unit.stretches]
            yield from (Fault(placement.first_page(unit), Reason.NOT_IN_SOURCE) for unit in placed[:1])
        for before, missing, after in gaps_in(flow):
            expected = name is Part.BODY or isinstance(name, Float) or (before and after)
            pages = placement.pages_between(before, after) if expected else range(0)
            for unit in missing if len(pages) <= 3 or name is Part.BODY else ():
                reason = _reason(unit)
                if not reason and unit.key and unit.in_body and before and after and len(pages) == 1:
                    reason = Reason.NOT_PRINTED if _drawn_between(placement, before, after, pieces[pages[0]]) else None
                if not reason and unit.is_caption and after and after.is_caption and len(unit.key) > 4:
                    reason = Reason.NOT_PRINTED  # a panel's caption, which would be mistaken for text in the picture
                if not reason:
                    continue
                source = unit.block.math.tex if isinstance(unit.block, Equation) else plain_text(content_of(unit.block))
                yield from (Fault(page, reason, source) for page in pages)


def _reason(unit: Unit) -> Reason | None:
    if any(isinstance(inline, Unreadable) for inline in content_of(unit.block)):
        return Reason.IMAGE_ONLY
    if isinstance(unit.block, Equation):
        return Reason.BAD_FORMULA if unit.block.math.fault else Reason.NOT_PRINTED if unit.key else None
    return Reason.TABLE_DIFFERS if isinstance(unit.block, Table) and unit.key else None


def _drawn_between(placement: Placement, before: Unit, after: Unit, pieces: list[Piece]) -> bool:
    above = [piece.parts[-1] for piece in pieces if piece.unit is before]
    below = [piece.parts[0] for piece in pieces if piece.unit is after]
    if not above or not below or above[0].gap_x(below[0]) >= 0:
        return False
    gap = Rect(min(above[0].left, below[0].left), above[0].bottom, max(above[0].right, below[0].right), below[0].top)
    shapes = find_shapes(placement.printed.pages[pieces[0].page].graphics.mask, gap)
    return any(shape.height > 5 and not any(piece.box.distance(shape) < 0 for piece in pieces) for shape in shapes)


def unexplained_picture(page: Page, pieces: list[Piece]) -> Rect | None:
    """A large drawing that is no figure of the source. It may be a table, a formula or text set as a picture."""
    mask = page.graphics.mask
    if np.count_nonzero(mask) < _LARGE:
        return None
    mask = mask.copy()
    for piece in pieces:
        if isinstance(piece.block, Table | Picture | Equation):
            window(mask, piece.box.grown(12))[:] = False
    width, height = page.size
    for shape in find_shapes(mask, Rect(0.05 * width, 0.08 * height, 0.95 * width, 0.92 * height), gap=14):
        holds_text = any(shape.holds_centre(part) for piece in pieces if piece.lines for part in piece.parts)
        if not holds_text and min(shape.width, shape.height) > 40 and np.count_nonzero(window(mask, shape)) >= _LARGE:
            return shape
    return None


def drawn_text(page: Page, pieces: list[Piece]) -> Rect | None:
    """A drawing with the size and place of one more line of a block: text set as outlines, or stamped on later."""
    mask = page.graphics.mask
    drawings = [piece.box.grown(6) for piece in pieces if isinstance(piece.block, Table | Picture | Equation)]
    for piece in pieces:
        if not piece.lines or piece.lines[0].turn or isinstance(piece.block, Table | Equation):
            continue
        em, box = piece.lines[0].size, piece.parts[-1]
        below = Rect(box.left - em, box.bottom, box.left + 30 * em, box.bottom + 3 * em)
        if np.count_nonzero(window(mask, below)) < 15 * em:
            continue
        for shape in find_shapes(mask, below, gap=int(em)):
            like_a_line = 0.6 * em < shape.height < 1.4 * em and shape.width > 6 * em and shape.top < box.bottom + em
            if like_a_line and abs(shape.left - box.left) < em and all(shape.distance(other) > 0 for other in drawings):
                # Rules and frames fill a few rows of pixels, and letters a part of many.
                rows = window(mask, shape).mean(axis=1)
                if np.count_nonzero((rows > 0.25) & (rows < 0.95)) > 0.45 * em:
                    return shape
    return None
