"""Recognise some of a PDF's pages."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace

import pypdfium2 as pdfium
from PIL import Image

from dataset_builder.ocr.cleaning import cleaned
from dataset_builder.ocr.glyphs import as_printed, in_reading_order
from dataset_builder.ocr.tesseract import DPI, Tesseract
from dataset_builder.ocr.words import read_words
from dataset_builder.pdf.geometry import LAYOUT_DPI
from dataset_builder.pdf.printed import Recognised
from dataset_builder.scans.furniture import find_running
from dataset_builder.scans.reading import OcrLine, OcrPage

_LONGEST_SIDE = 17 * 72
"""In points. A larger page is a scan that was given a point for each pixel, and is read as one of ordinary size."""


def recognise(pdf: pdfium.PdfDocument, indices: Sequence[int], tesseract: Tesseract) -> dict[int, Recognised]:
    found, read = {}, []
    for index in indices:
        with closing(pdf[index]) as page:
            longest = max(page.get_size())
            scale = DPI / 72 * (11 * 72 / longest if longest > _LONGEST_SIDE else 1)
            image, skew = cleaned(page.render(scale=scale, grayscale=True).to_pil())
        lines = read_words(image, tesseract.read(image), tesseract)
        read.append(_laid_out(lines, image))
        found[index] = as_printed(read[-1].lines, image, index, skew)
    for recognised, running in zip(found.values(), find_running(read), strict=True):
        if scan := recognised.page.scan:
            scan.running.extend(line.box for line in running)
    return found


def _laid_out(lines: list[OcrLine], image: Image.Image) -> OcrPage:
    page = OcrPage(tuple(lines), image.size)
    page = page.scaled(image.size, (image.width * LAYOUT_DPI / DPI, image.height * LAYOUT_DPI / DPI))
    return replace(page, lines=tuple(in_reading_order(page.lines)))
