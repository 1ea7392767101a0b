"""Make each page's plain-text label, and reject the pages on which the OCR is in doubt."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean

import numpy as np

from dataset_builder.document import Paragraph, Text
from dataset_builder.errors import PaperError
from dataset_builder.folding import is_unmapped
from dataset_builder.markup.writer import write_with_spans
from dataset_builder.pdf.geometry import LAYOUT_DPI, Rect, union
from dataset_builder.pdf.render import encode_png
from dataset_builder.results import BlockKind, Mismatch, PageBlock, PageResult, Reason, Scores, pixel_box
from dataset_builder.scans.furniture import find_running
from dataset_builder.scans.ink import find_ink, lies_on_ink, unread_text
from dataset_builder.scans.layout import MAX_LOOSE_LINES, find_paragraphs
from dataset_builder.scans.reading import OcrLine, OcrPage, Word, text_height
from dataset_builder.scans.sheets import Sheet, named, natural_order, ocr_by_page, read_sheets
from dataset_builder.scans.wording import compounds_in, paragraph_text

LEAST_MEAN_CONFIDENCE = 0.85
DOUBTFUL = 0.6
MOST_DOUBTFUL = 0.02
"""The share of a page's words that may be rated under DOUBTFUL."""
_INK_DPI = 2 * LAYOUT_DPI
_MOST_MISMATCHES = 50

_Fault = tuple[Reason, str, Rect | None]


def scan_results(ocr_files: Mapping[str, bytes], images: Mapping[str, bytes], dpi: int) -> Iterator[PageResult]:
    pages = ocr_by_page(ocr_files, images)
    running = find_running([_on_nominal_page(page) for page in pages])
    compounds = compounds_in(line for page in pages if page for line in page.lines)
    # Results wait until one page has shown that the files belong together.
    waiting: list[PageResult] = []
    fits = False
    sheets = read_sheets(images, max(dpi, _INK_DPI))
    for number, (sheet, page, left_out) in enumerate(zip(sheets, pages, running, strict=True), 1):
        nominal = _on_nominal_page(page).lines
        content = [index for index, line in enumerate(nominal) if line not in left_out]
        waiting.append(_Page(sheet, page, content).result(number, compounds, dpi))
        if fits := fits or bool(nominal and waiting[-1].reason is not Reason.OCR_MISFIT):
            yield from waiting
            waiting = []
    if any(result.reason is Reason.OCR_MISFIT for result in waiting):
        ocr_name, image_name = named(natural_order(ocr_files)), named(natural_order(images))
        message = f"{ocr_name}: its words do not lie on the text of {image_name}; is that cropped, turned or another?"
        raise PaperError("wrong_image", message)
    yield from waiting


def _on_nominal_page(page: OcrPage | None) -> OcrPage:
    """Scaled so that pages can be compared before their images are read."""
    if page is None or not page.lines:
        return OcrPage((), (1, 1))
    reach = union(line.box for line in page.lines)
    size = page.size or (max(reach.right + reach.left, 1), max(reach.bottom + reach.top, 1))
    return page.scaled(size, (1000 * (size[0] / size[1] if page.shaped else 0.75), 1000))


class _Page:
    def __init__(self, sheet: Sheet, page: OcrPage | None, content: list[int]) -> None:
        """`content` are the positions of the lines that belong in the label."""
        self.sheet, self.page = sheet, page
        self.size = sheet.size_at(LAYOUT_DPI)
        self.read = page.scaled(page.size or sheet.image.size, self.size).lines if page else ()
        self.lines = [self.read[index] for index in content]

    def result(self, number: int, compounds: set[str], dpi: int) -> PageResult:
        size = self.sheet.size_at(dpi)
        faults = list(self._faults())
        reason = faults[0][0] if faults else None
        paragraphs = [] if self._is_tangled() else find_paragraphs(self.lines)
        texts = (paragraph_text((line for column in columns for line in column), compounds) for columns in paragraphs)
        markdown, spans = write_with_spans([Paragraph((Text(text),)) for text in texts])
        blocks = []
        for columns, span in zip(paragraphs, spans, strict=True):
            areas = [union(line.box for line in column) for column in columns]
            parts = tuple(pixel_box(area, self.size, size) for area in areas) if len(areas) > 1 else ()
            blocks.append(PageBlock(BlockKind.PARAGRAPH, pixel_box(union(areas), self.size, size), span, parts))
        mismatches = tuple(
            Mismatch(why, text, boxes=(pixel_box(area, self.size, size),) if area else ())
            for why, text, area in faults[:_MOST_MISMATCHES]
        )
        confidence = round(_mean_confidence([word for line in self.lines for word in line.words]), 4)
        image = None if reason else encode_png(np.asarray(self.sheet.at(dpi)))
        scores = Scores(confidence, confidence, 1.0 if markdown else 0.0)
        return PageResult(number, size, markdown, tuple(blocks), scores, reason, mismatches, image)

    def _faults(self) -> Iterator[_Fault]:
        if self.page is None:
            yield Reason.NO_OCR, "", None
            return
        if not self.read:
            yield Reason.NO_TEXT, "", None
            return
        ink = find_ink(self.sheet.at(_INK_DPI).convert("L"))
        inked_size = ink.shape[1], ink.shape[0]
        inked = OcrPage(self.read, self.size).scaled(self.size, inked_size).lines
        if not (self._has_same_shape(self.page) and lies_on_ink(inked, ink)):
            yield Reason.OCR_MISFIT, "", None
        elif not self.lines:
            yield Reason.BLANK, "", None
        elif self._is_tangled():
            yield Reason.ORDER_UNCLEAR, "", None
        else:
            yield from _doubts(self.lines)
            boxes = (word.box for line in inked for word in line.words)
            for area in unread_text(ink, boxes, text_height(inked)):
                yield Reason.UNREAD_TEXT, "", Rect(*pixel_box(area, inked_size, self.size))

    def _has_same_shape(self, page: OcrPage) -> bool:
        if page.size is None:
            return self.sheet.own_pixels
        # A fax's pixels are not square, so its OCR has the shape of either the pixels or the paper.
        shapes = (width / height for width, height in (self.sheet.image.size, self.sheet.inches))
        return not page.shaped or any(abs(page.size[0] / page.size[1] / shape - 1) < 0.02 for shape in shapes)

    def _is_tangled(self) -> bool:
        loose = sum(line.block is None for line in self.lines)
        return loose > MAX_LOOSE_LINES or 4 * sum(line.sideways for line in self.lines) > len(self.lines)


def _doubts(lines: Sequence[OcrLine]) -> Iterator[_Fault]:
    words = [word for line in lines for word in line.words]
    if 2 * sum(word.confidence is None for word in words) > len(words):
        yield Reason.NO_CONFIDENCE, "", None
        return
    doubtful = [word for word in words if (word.confidence or 0) < DOUBTFUL]
    if len(doubtful) > MOST_DOUBTFUL * len(words) or _mean_confidence(words) < LEAST_MEAN_CONFIDENCE:
        worst = doubtful or sorted(words, key=lambda word: word.confidence or 0)[:10]
        yield from ((Reason.LOW_CONFIDENCE, word.text, word.box) for word in worst)
    for line in lines:
        garbled = len(line.words) > 1 and _mean_confidence(line.words) < DOUBTFUL
        if garbled or any(map(is_unmapped, line.text)):
            yield Reason.LOW_CONFIDENCE, "".join("\ufffd" if is_unmapped(c) else c for c in line.text), line.box


def _mean_confidence(words: Sequence[Word]) -> float:
    """Over characters."""
    weights = [len(word.text) + 1 for word in words]
    return fmean([word.confidence or 0 for word in words], weights) if words else 0.0
