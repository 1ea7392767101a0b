"""Which pages have no usable text layer. An ordinary PDF must get through here at next to no cost."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from dataset_builder.align.pages import AlignedPage
from dataset_builder.align.units import Unit, content_of, make_units
from dataset_builder.document import Document, Part
from dataset_builder.folding import fold
from dataset_builder.markup.inlines import plain_text
from dataset_builder.pdf.printed import Page, Print

_SAMPLES = 5
LEAST_GLYPHS = 200
"""A scan may carry a stamp of real text, but no longer than this."""
_LEAST_SOURCED = 30
"""A text layer that spells this much of the source is usable."""
_LEAST_MISSING = 200
"""So much of the source must be lacking around a page before the page is suspected of printing it."""
_LEAST_KNOWN = 0.1
"""Even another paper has more of its words than this in common with the source."""
_WORD = re.compile(r"[^\W\d_]{3,}")


def hides_its_text(page: pdfium.PdfPage) -> bool:
    """Whether the text layer is some earlier OCR's: invisible, or under the image of the page."""
    count = raw.FPDFPage_CountObjects(page)
    if count < 2:
        return False
    texts = list(_sampled_texts(page.raw, count, raw.FPDFPage_GetObject, depth=0))
    if texts and all(raw.FPDFTextObj_GetTextRenderMode(text) == raw.FPDF_TEXTRENDERMODE_INVISIBLE for text in texts):
        return True
    # A scan may be compressed as a background with a mask or two of ink on top.
    for index in range(count - 1, max(count - 4, 0), -1):
        if raw.FPDFPageObj_GetType(handle := raw.FPDFPage_GetObject(page, index)) != raw.FPDF_PAGEOBJ_IMAGE:
            break
        if texts and _covers(pdfium.PdfObject(handle, page=page, pdf=page.pdf), page):
            return True
    return False


def _sampled_texts(
    parent: object, count: int, child_at: Callable[[object, int], object], depth: int
) -> Iterator[object]:
    for index in sorted({sample * (count - 1) // (_SAMPLES - 1) for sample in range(_SAMPLES)}) if count > 0 else ():
        kind = raw.FPDFPageObj_GetType(child := child_at(parent, index))
        if kind == raw.FPDF_PAGEOBJ_TEXT:
            yield child
        elif kind == raw.FPDF_PAGEOBJ_FORM and depth < 2:
            yield from _sampled_texts(child, raw.FPDFFormObj_CountObjects(child), raw.FPDFFormObj_GetObject, depth + 1)


def _covers(image: pdfium.PdfImage, page: pdfium.PdfPage) -> bool:
    """A watermark may fill the page too, but the text shows through it."""
    left, bottom, right, top = image.get_bounds()
    width, height = page.get_size()
    if (right - left) * (top - bottom) < 0.85 * width * height:
        return False
    pixels = image.get_bitmap(render=True, scale_to_original=False).to_numpy()
    return bool(pixels.shape[-1] != 4 or pixels[..., 3].mean() > 250)


def unusable_pages(document: Document, printed: Print, aligned: Sequence[AlignedPage] | None) -> list[int]:
    """The pages with ink but no text, or with nonsense for text, where some of the source has not been found.

    `aligned` is what the text layer gave, or None if it gave nothing.
    """
    failed = [index for index in range(len(printed.pages)) if not aligned or _has_little_source(aligned[index])]
    failed = [index for index in failed if not (page := printed.pages[index]).scan and (page.lines or _has_ink(page))]
    if not failed:
        return []
    units = make_units(document)
    if aligned:
        failed = _amid_missing_source(failed, units, aligned)
    words = (
        {fold(word) for unit in units for word in _WORD.findall(plain_text(content_of(unit.block)))}
        if failed
        else set()
    )
    unusable = [index for index in failed if _is_unusable(printed, printed.pages[index], words)]
    # If most pages have sound text and none of it is the source's, the PDF is another paper's.
    return unusable if aligned or 2 * len(unusable) >= len(failed) else []


def _has_little_source(page: AlignedPage) -> bool:
    return bool(page.faults) and sum(p.glyph_count - p.copied for p in page.pieces if p.unit) < _LEAST_SOURCED


def _has_ink(page: Page) -> bool:
    return bool(page.graphics.mask.any())


def _amid_missing_source(failed: list[int], units: list[Unit], aligned: Sequence[AlignedPage]) -> list[int]:
    """A page that is all figure has no text either, but the source runs on past it."""
    running = {unit.number: len(unit.key) for unit in units if unit.flow in (Part.FRONT, Part.BODY, Part.REFERENCES)}
    found: Counter[int] = Counter()
    pages: dict[int, list[int]] = {}
    for index, page in enumerate(aligned):
        for piece in page.pieces:
            if piece.unit and piece.unit.number in running:
                found[piece.unit.number] += piece.glyph_count
                pages.setdefault(index, []).append(piece.unit.number)

    def missing(index: int) -> int:
        before = max((page for page in pages if page < index), default=None)
        after = min((page for page in pages if page > index), default=None)
        first, last = 0 if before is None else max(pages[before]), len(units) if after is None else min(pages[after])
        return sum(max(running.get(number, 0) - found[number], 0) for number in range(first, last + 1))

    return [index for index in failed if missing(index) >= _LEAST_MISSING]


def _is_unusable(printed: Print, page: Page, source_words: set[str]) -> bool:
    if sum(map(len, page.lines)) < LEAST_GLYPHS:
        return _has_ink(page)
    words = printed.text_in(page.lines).split()
    known = sum(fold(word) in source_words for text in words for word in _WORD.findall(text))
    return known < _LEAST_KNOWN * len(words)
