"""One paper in, one result for each PDF page out. Nothing is written."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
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
from dataset_builder.ocr.need import LEAST_GLYPHS, hides_its_text, unusable_pages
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

    Raises PaperError, before the first result, if the PDF cannot be read or is another paper's, or if it needs
    Tesseract and that is missing.
    """
    images: list[tuple[int, int, tuple[int, int]]] = []
    hidden: list[int] = []
    with SpooledTemporaryFile(_IMAGES_IN_MEMORY) as spool:

        def keep_image(page: pdfium.PdfPage, pixels: Pixels) -> None:
            if hides_its_text(page):
                hidden.append(len(images))
            pixels = pixels if dpi == LAYOUT_DPI else render(page, dpi)
            images.append((spool.tell(), spool.write(encode_png(pixels)), (pixels.shape[1], pixels.shape[0])))

        with open_pdf(pdf, name) as opened:
            printed = read_print(opened, keep_image)
        printed, aligned = _align_or_recognise(document, printed, hidden, pdf, name)
        for index, page in enumerate(aligned):
            offset, length, size = images[index]
            spool.seek(offset)
            yield page_result(index, page, printed, size, None if page.faults else spool.read(length))


def _align_or_recognise(
    document: Document, printed: Print, hidden: list[int], pdf: bytes, name: str
) -> tuple[Print, list[AlignedPage]]:
    """Align with the text layer, and again with OCR for the pages where that fails. `hidden` pages always get OCR."""
    if hidden:
        printed = _with_ocr(document, printed, hidden, pdf, name)
    try:
        aligned = align(document, printed, name)
    except PaperError:
        if not (unusable := unusable_pages(document, printed, None)):
            raise
        printed = _with_ocr(document, printed, unusable, pdf, name)
        return printed, align(document, printed, name)
    if unusable := unusable_pages(document, printed, aligned):
        # Where OCR cannot be had, the pages that do have text are still worth keeping.
        with suppress(PaperError):
            recognised = _with_ocr(document, printed, unusable, pdf, name)
            return recognised, align(document, recognised, name)
    return printed, aligned


def _with_ocr(document: Document, printed: Print, indices: list[int], pdf: bytes, name: str) -> Print:
    # Most papers never need these modules, or the libraries that they load.
    from dataset_builder.ocr.pages import recognise
    from dataset_builder.ocr.tesseract import Tesseract

    tesseract = Tesseract("".join(unit.key for unit in make_units(document)), name)
    with open_pdf(pdf, name) as opened:
        return printed.with_scans(recognise(opened, indices, tesseract))


def page_result(
    index: int, page: AlignedPage, printed: Print, size: tuple[int, int], image: bytes | None
) -> PageResult:
    laid_out, scan = printed.pages[index].size, printed.pages[index].scan

    def pixels(rect: Rect) -> Box:
        return pixel_box(rect.rotated(-scan.skew, laid_out) if scan else rect, laid_out, size)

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
    """The name of the PDF that prints the most of a document. Supplements and unreadable files lose.

    If none does, it is the only one without text.
    """
    source = "\n".join(unit.key for unit in make_units(document))
    shared, errors, scans = {}, [], []
    for name in sorted(candidates):
        try:
            with open_pdf(candidates[name], name) as pdf:
                key = fold(read_plain_text(pdf))
                scans += [name] if len(key) < LEAST_GLYPHS * len(pdf) else []
        except PaperError as error:
            errors.append(error)
            continue
        shared[name] = len(unique_matches(source, np.ones(len(source), bool), key, np.ones(len(key), bool))[0])
    best = max(shared, key=shared.__getitem__, default=None)
    if best is None or shared[best] < 0.1 * len(source):
        if len(scans) == 1:
            return scans[0]
        raise (
            errors[0]
            if errors
            else PaperError("wrong_pdf", f"none of {', '.join(sorted(candidates))} prints this paper")
        )
    return best
