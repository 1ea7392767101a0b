"""Run the steps of the alignment, and gather what each page prints and what speaks against it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby

import numpy as np

from dataset_builder.align.absences import drawn_text, missing_units, unexplained_picture
from dataset_builder.align.anchors import place_by_anchors
from dataset_builder.align.cells import slice_table
from dataset_builder.align.coherence import scattered_floats, scattered_text
from dataset_builder.align.displays import place_by_position
from dataset_builder.align.evidence import Evidence
from dataset_builder.align.figures import place_pictures
from dataset_builder.align.growth import grow_out_of_turn, grow_units
from dataset_builder.align.headings import find_title, match_headings
from dataset_builder.align.leftovers import Leftover, gather_leftovers
from dataset_builder.align.notes import find_footnotes
from dataset_builder.align.order import order_pieces
from dataset_builder.align.pieces import Piece
from dataset_builder.align.placement import FURNITURE, Fault, Placement
from dataset_builder.align.recoding import recode_symbols
from dataset_builder.align.respelling import Respelling
from dataset_builder.align.search import search_flows
from dataset_builder.align.slicing import slice_unit
from dataset_builder.align.tables import place_tables
from dataset_builder.align.units import make_units
from dataset_builder.align.unsourced import Unsourced
from dataset_builder.document import Document, Part, Picture, Table
from dataset_builder.errors import PaperError
from dataset_builder.pdf.furniture import find_furniture
from dataset_builder.pdf.margins import with_scanned_margins
from dataset_builder.pdf.printed import Print, glyphs_of
from dataset_builder.results import Reason

_LEAST_SHARED = 0.2
"""A source and a PDF that share less of the printed text than this are different papers."""
_MOST_REWORDED = 0.35
"""Past this share, a page's label would be the text layer rather than the source."""


@dataclass(slots=True)
class AlignedPage:
    pieces: list[Piece] = field(default_factory=list)
    """In the order of the label."""
    faults: list[Fault] = field(default_factory=list)


def align(document: Document, printed: Print, name: str) -> list[AlignedPage]:
    if not printed.key:
        raise PaperError("no_text_layer", f"{name}: the PDF has no text")
    respelling = Respelling(printed, document)
    printed = respelling.printed
    furniture = with_scanned_margins(printed, find_furniture(printed))
    placement = Placement(make_units(document, byline=bool(printed.pages[0].scan)), printed, furniture)
    table_hints = place_by_anchors(placement)
    matched = np.count_nonzero(placement.anchored) + sum(pages.total() for pages in table_hints.values())
    shared = matched / (np.count_nonzero(placement.owner != FURNITURE) or 1)
    if shared < _LEAST_SHARED:
        message = f"{name}: only {shared:.0%} of the PDF's text is in the source; is it another paper's?"
        raise PaperError("wrong_pdf", message)
    evidence = Evidence(document, placement)
    printed = placement.printed = recode_symbols(placement.substitutions, evidence)
    grow_units(placement)
    search_flows(evidence, placement, body=False)
    tables = place_tables(placement, table_hints)
    search_flows(evidence, placement, body=True)
    grow_out_of_turn(placement)
    if printed.has_scans:
        place_by_position(placement)
    evidence.learn_emphasis()
    pictures = place_pictures(placement, evidence)
    leftovers = gather_leftovers(placement, evidence)

    sliced = [slice_table(list(parts), evidence) for _, parts in groupby(tables, key=lambda part: part.unit)]
    for unit, glyphs in zip(placement.units, placement.glyphs_by_unit(), strict=True):
        if len(glyphs) and not isinstance(unit.block, Table):
            sliced.append(slice_unit(unit, glyphs, evidence))
    pieces: list[list[Piece]] = [[] for _ in printed.pages]
    for piece in (piece for found, _ in sliced for piece in found):
        pieces[piece.page].append(piece)
    for picture in pictures:
        block = Picture(floating=picture.unit.block.floating)
        pieces[picture.page].append(Piece(block, picture.page, [], picture.unit, parts=[picture.box]))
    front_pages = _front_pages(placement)
    faults = [fault for _, found in sliced for fault in found]
    faults += missing_units(placement, pieces)
    faults += scattered_floats(pieces)
    faults += _add_leftovers(leftovers, Unsourced(pieces, front_pages, evidence), printed)
    find_title(pieces[0], evidence.body_size)

    pages = [_finish(index, found, printed, front=index < front_pages) for index, found in enumerate(pieces)]
    for fault in faults:
        pages[fault.page].faults.append(fault)
    for index, page in enumerate(pages):
        respelling.restore(index, page.pieces, page.faults)
    return pages


def _add_leftovers(leftovers: list[Leftover], unsourced: Unsourced, printed: Print) -> Iterator[Fault]:
    """What OCR has read is never copied. A lone dash is a scrap of a rule."""
    copied = []
    for leftover in leftovers:
        if printed.has_scans and printed.is_scanned(glyphs_of(leftover.lines)):
            lines = (line for line in leftover.lines if printed.key_of(line) != "-")
            yield from (Fault(line.page, Reason.NOT_IN_SOURCE, glyphs=glyphs_of([line])) for line in lines)
        else:
            copied.append(leftover)
    yield from unsourced.add(copied)


def _front_pages(placement: Placement) -> int:
    """The pages up to the one on which the body starts, where bylines and sidebars are printed."""
    first = next((unit for unit in placement.flows[Part.BODY] if unit.stretches and len(unit.key) > 100), None)
    return min(placement.first_page(first) + 1, 4) if first else 1


def _finish(index: int, pieces: list[Piece], printed: Print, *, front: bool) -> AlignedPage:
    pieces = match_headings(pieces, printed)
    find_footnotes(pieces, printed.pages[index].size[1])
    ordered, sure = order_pieces(pieces)
    page = AlignedPage(ordered, [] if sure else [Fault(index, Reason.ORDER_UNCLEAR)])
    page.faults += scattered_text(ordered)
    total = sum(piece.glyph_count for piece in pieces)
    picture = unexplained_picture(printed.pages[index], pieces)
    drawn = drawn_text(printed.pages[index], pieces)
    page.faults += [Fault(index, Reason.NOT_IN_SOURCE, area=drawn)] if drawn else []
    if not total:
        page.faults.append(Fault(index, Reason.NO_TEXT if picture or pieces else Reason.BLANK))
    elif front:
        if not any(piece.unit for piece in pieces if piece.lines):
            page.faults.append(Fault(index, Reason.NOT_IN_SOURCE))
    elif sum(piece.reworded for piece in pieces) > _MOST_REWORDED * total:
        lines = [line for piece in pieces if not piece.unit for line in piece.lines]
        page.faults.append(Fault(index, Reason.NOT_IN_SOURCE, glyphs=glyphs_of(lines)))
    elif picture:
        page.faults.append(Fault(index, Reason.NOT_IN_SOURCE, area=picture))
    return page
