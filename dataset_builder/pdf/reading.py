"""Open a PDF within the limits, and read what it prints."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw

from dataset_builder.errors import PaperError
from dataset_builder.pdf.clipping import overprinted, text_clips
from dataset_builder.pdf.geometry import LAYOUT_DPI
from dataset_builder.pdf.ink import Edges, Graphics, find_edges, is_visible, mark_drawn_gaps
from dataset_builder.pdf.lines import Line, find_lines, gather_strays, settle_glyphs
from dataset_builder.pdf.printed import Page, Print, glyphs_of
from dataset_builder.pdf.render import Pixels, render
from dataset_builder.pdf.shaped import SHAPED_TEXT, ShapedReader
from dataset_builder.pdf.textlayer import GLYPH, FontTable, Glyphs, read_text_layer

MAX_PAGES = 5_000
MAX_PAGE_AREA = 2 * 2384 * 3370
"""In square points: twice an A0 poster."""


@contextmanager
def open_pdf(data: bytes, name: str) -> Iterator[pdfium.PdfDocument]:
    if not data:
        raise PaperError("unreadable_pdf", f"{name}: the file is empty")
    try:
        with closing(pdfium.PdfDocument(data)) as pdf:
            # pdfium rebuilds what it can of a file that was cut short, and silently loses the rest.
            if b"%%EOF" not in data.rstrip(b"\0 \t\r\n")[-4096:]:
                raise PaperError("unreadable_pdf", f"{name}: the PDF is truncated")
            _check_limits(pdf, name)
            yield pdf
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise PaperError("encrypted_pdf", f"{name}: the PDF is encrypted and needs a password") from error
        raise PaperError("unreadable_pdf", f"{name}: not a PDF, or a truncated or damaged one") from error


def _check_limits(pdf: pdfium.PdfDocument, name: str) -> None:
    if len(pdf) > MAX_PAGES:
        raise PaperError("too_large", f"{name}: {len(pdf):,} pages, over the limit of {MAX_PAGES:,}")
    for index in range(len(pdf)):
        width, height = pdf.get_page_size(index)
        if width * height > MAX_PAGE_AREA:
            message = f"{name}: page {index + 1} is {width:.0f} by {height:.0f} points, over twice the area of A0"
            raise PaperError("too_large", message)


def read_plain_text(pdf: pdfium.PdfDocument) -> str:
    texts = []
    for page in pdf:
        with closing(page):
            texts.append(page.get_textpage().get_text_range())
    text = " ".join(texts)
    # pdfium may give such text in visual order.
    return read_print(pdf).key if len(SHAPED_TEXT.findall(text)) > len(text) / 10 else text


def read_print(pdf: pdfium.PdfDocument, on_page: Callable[[pdfium.PdfPage, Pixels], None] | None = None) -> Print:
    """Read every page. `on_page` gets each page with its rendering at LAYOUT_DPI, so that it is rendered once."""
    table = FontTable()
    shaped_reader = ShapedReader(pdf, table)
    pages, keys, arrays = [], [], [np.zeros(0, GLYPH)]
    offset = 0
    for index, pdf_page in enumerate(pdf):
        with closing(pdf_page):
            pixels = render(pdf_page, LAYOUT_DPI)
            if on_page:
                on_page(pdf_page, pixels)
            size = pixels.shape[1], pixels.shape[0]
            layer = read_text_layer(pdf_page, size, table, {})
            shaped = shaped_reader.read(pdf_page, index, size, layer)
            edges = find_edges(pixels[:, ::-1] if shaped and shaped.mirrored else pixels)
            glyphs, key, lines = _visible_text(shaped.glyphs if shaped else layer, index, edges, table)
            if not shaped and overprinted(lines):
                layer = read_text_layer(pdf_page, size, table, text_clips(pdf_page))
                glyphs, key, lines = _visible_text(layer, index, edges, table)
        for line in lines:
            line.start, line.stop = offset, offset + len(line)
            offset = line.stop
        if not shaped:  # whose letters reach into the gaps between words
            mark_drawn_gaps(glyphs, pixels)
        graphics = Graphics(edges.any_way, (line.box for line in lines))
        pages.append(Page(size, lines, graphics, *((shaped.words, shaped.mirrored) if shaped else ())))
        arrays.append(glyphs)
        keys.append(key)
    return Print(np.concatenate(arrays), "".join(keys), pages, table.fonts)


def _visible_text(layer: Glyphs, index: int, edges: Edges, table: FontTable) -> tuple[Glyphs, str, list[Line]]:
    glyphs, key = settle_glyphs(layer, table.fonts)
    found = find_lines(glyphs, key, index)
    if (order := gather_strays(glyphs, found)) is not None:
        glyphs, key = glyphs.take(order), "".join([key[glyph] for glyph in order.tolist()])
        found = find_lines(glyphs, key, index)
    white = glyphs["white"]
    lines = [line for line in found if is_visible(line, edges, white=white[line.start] and white[line.stop - 1])]
    if len(lines) < len(found):
        glyphs, key = glyphs.take(glyphs_of(lines)), "".join(key[line.start : line.stop] for line in lines)
    return glyphs, key, lines
