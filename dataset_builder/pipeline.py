"""One paper in, one result for each PDF page out. Nothing is written."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from tempfile import SpooledTemporaryFile

import numpy as np
import pypdfium2 as pdfium

from dataset_builder.align.grams import unique_matches
from dataset_builder.align.pages import AlignedPage, align
from dataset_builder.align.units import make_units
from dataset_builder.document import Document
from dataset_builder.errors import PaperError
from dataset_builder.folding import fold
from dataset_builder.markup.writer import write_with_spans
from dataset_builder.pdf.geometry import LAYOUT_DPI, Rect
from dataset_builder.pdf.printed import Print
from dataset_builder.pdf.reading import open_pdf, read_plain_text, read_print
from dataset_builder.pdf.render import Pixels, encode_png, render
from dataset_builder.results import Box, Mismatch, PageBlock, PageResult, Reason, Scores, pixel_box

_IMAGES_IN_MEMORY = 32 << 20
_MOST_MISMATCHES = 50
_ROOT_CAUSES_FIRST = (
    Reason.IMAGE_ONLY,
    Reason.BAD_FORMULA,
    Reason.FORMULA_SPLIT,
    Reason.TABLE_DIFFERS,
    Reason.FORMULA_DIFFERS,
    Reason.NOT_PRINTED,
    Reason.TEXT_DIFFERS,
    Reason.NOT_IN_SOURCE,
    Reason.UNSOUND_TEXT,
    Reason.ORDER_UNCLEAR,
    Reason.NO_TEXT,
    Reason.BLANK,
)


def build_pages(document: Document, pdf: bytes, name: str, *, dpi: int = LAYOUT_DPI) -> Iterator[PageResult]:
    """A result for every page, in order. `name` is the PDF's, for messages.

    Raises PaperError, before the first result, if the PDF cannot be read or is another paper's.
    """
    images: list[tuple[int, int, tuple[int, int]]] = []
    with SpooledTemporaryFile(_IMAGES_IN_MEMORY) as spool:

        def keep_image(page: pdfium.PdfPage, pixels: Pixels) -> None:
            pixels = pixels if dpi == LAYOUT_DPI else render(page, dpi)
            images.append((spool.tell(), spool.write(encode_png(pixels)), (pixels.shape[1], pixels.shape[0])))

        with open_pdf(pdf, name) as opened:
            printed = read_print(opened, keep_image)
        for index, page in enumerate(align(document, printed, name)):
            offset, length, size = images[index]
            spool.seek(offset)
            yield page_result(index, page, printed, size, None if page.faults else spool.read(length))


def page_result(
    index: int, page: AlignedPage, printed: Print, size: tuple[int, int], image: bytes | None
) -> PageResult:
    def pixels(rect: Rect) -> Box:
        return pixel_box(rect, printed.pages[index].size, size)

    markdown, spans = write_with_spans([piece.block for piece in page.pieces])
    blocks = tuple(
        PageBlock(
            piece.kind,
            pixels(piece.box),
            span,
            tuple(map(pixels, piece.parts)) if len(piece.parts) > 1 else (),
            piece.continued,
            piece.continues,
        )
        for piece, span in zip(page.pieces, spans, strict=True)
    )
    faults = sorted(page.faults, key=lambda fault: _ROOT_CAUSES_FIRST.index(fault.reason))
    mismatches = tuple(
        Mismatch(
            fault.reason,
            fault.source,
            printed.text_of(fault.glyphs),
            tuple(map(pixels, [fault.area] if fault.area else (line.box for line in printed.lines_of(fault.glyphs)))),
        )
        for fault in faults[:_MOST_MISMATCHES]
    )
    reason = faults[0].reason if faults else None
    return PageResult(index + 1, size, markdown, blocks, _scores(page), reason, mismatches, image)


def _scores(page: AlignedPage) -> Scores:
    total = sum(piece.glyph_count for piece in page.pieces)
    if not total:
        return Scores()
    unprinted = sum(len(fold(fault.source)) for fault in page.faults)
    unlabelled = len({glyph for fault in page.faults for glyph in fault.glyphs.tolist()})
    copied = sum(piece.copied for piece in page.pieces)
    return Scores(
        *(round(share, 4) for share in (total / (total + unprinted), max(1 - unlabelled / total, 0), copied / total))
    )


def choose_pdf(document: Document, candidates: Mapping[str, bytes]) -> str:
    """The name of the PDF that prints the most of a document. Supplements and unreadable files lose."""
    source = "\n".join(unit.key for unit in make_units(document))
    shared, errors = {}, []
    for name in sorted(candidates):
        try:
            with open_pdf(candidates[name], name) as pdf:
                key = fold(read_plain_text(pdf))
        except PaperError as error:
            errors.append(error)
            continue
        shared[name] = len(unique_matches(source, np.ones(len(source), bool), key, np.ones(len(key), bool))[0])
    best = max(shared, key=shared.__getitem__, default=None)
    if best is None or shared[best] < 0.1 * len(source):
        raise (
            errors[0]
            if errors
            else PaperError("wrong_pdf", f"none of {', '.join(sorted(candidates))} prints this paper")
        )
    return best
