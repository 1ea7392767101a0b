"""Read a page's glyphs as its content stream draws them.

pdfium reorders right-to-left text by guesswork, and hides which glyph a character came from. So pages in a shaped
script are read a second time, with pdfminer.six.
"""

import logging
import math
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from io import BytesIO
from typing import Any, cast

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw
from numpy.typing import NDArray
from pdfminer.pdfdevice import PDFTextDevice
from pdfminer.pdffont import PDFFont, PDFUnicodeNotDefined
from pdfminer.pdfinterp import PDFPageInterpreter, PDFResourceManager
from pdfminer.pdfpage import PDFPage
from pdfminer.utils import MATRIX_IDENTITY, Matrix, apply_matrix_pt, decode_text, mult_matrix

from dataset_builder.folding import UNKNOWN, is_unmapped
from dataset_builder.pdf.shapes import REPLACED, Drawn, Shape
from dataset_builder.pdf.textlayer import DOWNWARD, FORWARD, SLANTED, FontTable
from dataset_builder.writing_systems import is_shaped

logging.getLogger("pdfminer").setLevel(logging.ERROR)  # it warns of every flaw in a font's descriptor
_AXES = list(zip(FORWARD.tolist(), DOWNWARD.tolist(), strict=True))


class Content:
    def __init__(self, pdf: pdfium.PdfDocument, table: FontTable) -> None:
        # pdfium's copy is repaired and decrypted, so both libraries see the same pages.
        copy = BytesIO()
        pdf.save(copy, flags=raw.FPDF_REMOVE_SECURITY)
        self._pages = list(PDFPage.get_pages(copy))
        self._device = _Device(PDFResourceManager(), table)

    def read(self, index: int, to_image: NDArray[np.float64], size: tuple[int, int]) -> list[Drawn]:
        """The glyphs that lie on the page's image, spaces included."""
        page, device = self._pages[index], self._device
        device.start_page(cast(Matrix, tuple(to_image.ravel().tolist())), size)
        PDFPageInterpreter(device.rsrcmgr, device).render_contents(page.resources, page.contents, MATRIX_IDENTITY)
        return device.drawn


class _Device(PDFTextDevice):
    def __init__(self, resources: PDFResourceManager, table: FontTable) -> None:
        super().__init__(resources)
        self._table = table
        self._fonts: dict[PDFFont, tuple[int, int]] = {}
        """Each font's own serial number, and its number in the table, which several may share."""

    def start_page(self, to_image: Matrix, size: tuple[int, int]) -> None:
        self._to_image, self._size = to_image, size
        self.drawn: list[Drawn] = []
        self._spans: list[tuple[int, object]] = []

    def begin_tag(self, tag: object, props: object = None) -> None:
        self._spans.append((len(self.drawn), props.get("ActualText") if isinstance(props, dict) else None))

    def end_tag(self) -> None:
        start, text = self._spans.pop() if self._spans else (0, None)
        if isinstance(text, bytes) and start < len(self.drawn):
            self.drawn[start:] = _with_actual_text(self.drawn[start:], _plain(decode_text(text)))

    def render_char(
        self,
        matrix: Matrix,
        font: PDFFont,
        fontsize: float,
        scaling: float,
        rise: float,
        cid: int,
        ncs: Any,
        graphicstate: Any,
    ) -> float:
        advance = font.char_width(cid) * fontsize * scaling
        matrix = mult_matrix(matrix, self._to_image)
        x, y = apply_matrix_pt(matrix, (0, rise))
        if not (0 <= x < self._size[0] and 0 <= y < self._size[1]):
            return advance
        along_x, along_y, up_x, up_y = (value * fontsize for value in matrix[:4])
        quarters = math.atan2(-along_y, along_x) / (math.pi / 2)
        turn = SLANTED if abs(quarters - round(quarters)) > 0.05 else round(quarters) % 4
        (forward_x, forward_y), (down_x, down_y) = _AXES[turn]
        left = x * forward_x + y * forward_y
        right = left + abs(advance * (matrix[0] * forward_x + matrix[1] * forward_y))
        size = math.hypot(up_x, up_y) if turn == SLANTED else abs(up_x * down_x + up_y * down_y)
        serial, number = self._numbers(font)
        shape = Shape(serial, cid, self._text(font, cid, number), right - left < 0.02 * size)
        white = _is_white(graphicstate.ncolor)
        self.drawn.append(Drawn((shape,), left, right, x * down_x + y * down_y, max(size, 0.1), number, turn, white))
        return advance

    def _numbers(self, font: PDFFont) -> tuple[int, int]:
        if font not in self._fonts:
            name = str(getattr(font, "basefont", font.fontname)).encode("latin-1", "replace")
            self._fonts[font] = len(self._fonts), self._table.number_named(name, int(font.italic_angle))
        return self._fonts[font]

    def _text(self, font: PDFFont, cid: int, number: int) -> str:
        face = self._table.fonts[number]
        try:
            text = font.to_unichr(cid)
        except PDFUnicodeNotDefined:
            text = chr(cid) if cid in face.meanings else UNKNOWN
        return _plain(text.translate(face.meanings)) or UNKNOWN


def _plain(text: str) -> str:
    """Presentation forms as the letters that they show."""
    if any(map(is_unmapped, text)):
        return UNKNOWN
    return "".join(unicodedata.normalize("NFKC", c).strip() if c >= "\ufb1d" and is_shaped(c) else c for c in text)


def _with_actual_text(span: Sequence[Drawn], text: str) -> Sequence[Drawn]:
    """The glyphs of a cluster or a word as one. Other replacements, such as a formula's source, are not the print."""
    sound = all(glyph.text != UNKNOWN for glyph in span)
    if len(text.split()) != 1 or not (any(map(is_shaped, text)) or (len(span) == 1 and not sound)):
        return span
    spacing = [glyph for glyph in span if not glyph.floats] or span
    left, right = min(glyph.left for glyph in spacing), max(glyph.right for glyph in spacing)
    lowest = max(spacing, key=lambda glyph: glyph.base)
    return [replace(lowest, shapes=(Shape(REPLACED, 0, text.strip(), lowest.floats),), left=left, right=right)]


def _is_white(colour: object) -> bool:
    values = colour if isinstance(colour, tuple) else (colour,)
    return all(
        isinstance(value, int | float) and (value < 0.04 if len(values) == 4 else value > 0.96) for value in values
    )
