"""Read a page's text layer from pdfium into arrays."""

from __future__ import annotations

import ctypes
from collections import deque
from collections.abc import Callable, Mapping
from itertools import repeat
from typing import Any

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw
from numpy.typing import NDArray

from dataset_builder.pdf.fonts import Font, describe_font

GLYPH = np.dtype(
    [
        ("code", np.uint32),  # 0 where one character folds to several keys and this is not the first
        # Positions are in the glyph's own frame: the page turned until the text reads left to right.
        ("left", np.float32),
        ("right", np.float32),
        ("base", np.float32),
        ("size", np.float32),
        ("font", np.uint16),
        ("turn", np.uint8),  # quarter turns clockwise, or SLANTED
        ("shift", np.int8),  # 1 raised, -1 lowered
        ("spaced", np.bool_),  # a space or a line break comes before it
        ("drawn", np.bool_),  # something that is not in the text layer is drawn in the gap before it
        ("hyphen", np.bool_),  # a hyphen follows it at the end of a line
    ],
    align=True,
)
Glyphs = NDArray[np.void]
Clips = Mapping[int, tuple[float, float, float, float]]
"""By a text object's address, the box in PDF space outside which it is not drawn."""
SLANTED = 4
LINE_END_HYPHEN = 2
"""pdfium's code for a hyphen that ends a line."""


def _bare(function: Any, result: Any, *arguments: Any) -> Callable[..., Any]:
    """The same pdfium function taking plain addresses, which halves the cost of a call made for every glyph."""
    address = ctypes.cast(function, ctypes.c_void_p).value or 0
    return ctypes.PYFUNCTYPE(result, *arguments)(address)


_POINTER, _INT = ctypes.c_void_p, ctypes.c_int
_unicode = _bare(raw.FPDFText_GetUnicode, ctypes.c_uint, _POINTER, _INT)
_loose_box = _bare(raw.FPDFText_GetLooseCharBox, _INT, _POINTER, _INT, _POINTER)
_text_object = _bare(raw.FPDFText_GetTextObject, ctypes.c_size_t, _POINTER, _INT)
_matrix = _bare(raw.FPDFText_GetMatrix, _INT, _POINTER, _INT, _POINTER)
_origin = _bare(raw.FPDFText_GetCharOrigin, _INT, _POINTER, _INT, _POINTER, _POINTER)
_font_size = _bare(raw.FPDFText_GetFontSize, ctypes.c_double, _POINTER, _INT)
_font = _bare(raw.FPDFTextObj_GetFont, ctypes.c_size_t, _POINTER)

_IS_SPACE = np.array([chr(code).isspace() and not 0x0B <= code <= 0x1F for code in range(0x3002)])
_IS_SPACE[ord("\r")] = True


class FontTable:
    """A document's fonts, numbered in order of appearance."""

    def __init__(self) -> None:
        self.fonts: list[Font] = []
        self._numbers: dict[tuple[bytes, int], int] = {}

    def number(self, address: int) -> int:
        handle = ctypes.cast(address, raw.FPDF_FONT)
        name, angle = ctypes.create_string_buffer(256), ctypes.c_int()
        raw.FPDFFont_GetBaseFontName(handle, name, len(name))
        raw.FPDFFont_GetItalicAngle(handle, angle)
        identity = (name.value, angle.value)
        if identity not in self._numbers:
            self._numbers[identity] = len(self.fonts)
            self.fonts.append(describe_font(name.value.decode("latin-1"), angle.value))
        return self._numbers[identity]


def read_text_layer(page: pdfium.PdfPage, size: tuple[int, int], table: FontTable, clips: Clips) -> Glyphs:
    """The page's glyphs in content order, without white space, on an image of `size`."""
    text_page = page.get_textpage()
    try:
        return _read(text_page, _to_image(page, size), table, clips)
    finally:
        text_page.close()


def _read(text_page: pdfium.PdfTextPage, to_image: NDArray[np.float64], table: FontTable, clips: Clips) -> Glyphs:
    handle = ctypes.cast(text_page.raw, _POINTER).value
    codes = _codes(text_page, handle)
    blank = _IS_SPACE[np.minimum(codes, len(_IS_SPACE) - 1)]
    indices = np.flatnonzero(~blank)
    objects = np.fromiter(map(_text_object, repeat(handle), indices.tolist()), np.uint64, len(indices))
    indices, objects = indices[objects != 0], objects[objects != 0]
    glyphs = np.zeros(len(indices), GLYPH)
    if not len(glyphs):
        return glyphs
    glyphs["code"] = codes[indices]
    glyphs["spaced"] = blank[indices - 1]
    boxes = np.zeros((len(indices), 4), np.float32)
    deque(map(_loose_box, repeat(handle), indices.tolist(), _addresses(boxes)), 0)

    # Font, size, direction and baseline are the same throughout a text object.
    opens = np.concatenate(([True], objects[1:] != objects[:-1]))
    object_of = np.cumsum(opens) - 1
    firsts = indices[opens].tolist()
    matrices, origins = np.zeros((len(firsts), 6), np.float32), np.zeros((len(firsts), 2))
    deque(map(_matrix, repeat(handle), firsts, _addresses(matrices)), 0)
    deque(map(_origin, repeat(handle), firsts, _addresses(origins), _addresses(origins[:, 1:])), 0)
    font_addresses = list(map(_font, objects[opens].tolist()))
    numbers = {address: table.number(address) for address in dict.fromkeys(font_addresses)}
    glyphs["font"] = np.array([numbers[address] for address in font_addresses])[object_of]

    linear, offset = to_image[:2], to_image[2]
    nominal = np.fromiter(map(_font_size, repeat(handle), firsts), np.float64, len(firsts))
    along = matrices[:, :2] @ linear * np.sign(nominal)[:, None]
    quarters = np.arctan2(-along[:, 1], along[:, 0]) / (np.pi / 2)
    turns = np.rint(quarters).astype(int) % 4
    forward = np.array([[1, 0], [0, -1], [-1, 0], [0, 1]])[turns]
    downward = np.array([[0, 1], [1, 0], [0, -1], [-1, 0]])[turns]
    glyphs["turn"] = np.where(np.abs(quarters - np.rint(quarters)) > 0.05, SLANTED, turns)[object_of]
    glyphs["base"] = ((origins @ linear + offset) * downward).sum(axis=1)[object_of]
    sizes = np.abs(nominal * ((matrices[:, 2:4] @ linear) * downward).sum(axis=1))
    glyphs["size"] = np.maximum(sizes, 0.1)[object_of]
    forward_x, forward_y = forward[object_of].T
    near, far = boxes[:, :2] @ linear + offset, boxes[:, 2:] @ linear + offset
    starts, ends = (corner[:, 0] * forward_x + corner[:, 1] * forward_y for corner in (near, far))
    glyphs["left"], glyphs["right"] = np.minimum(starts, ends), np.maximum(starts, ends)
    for address, number in numbers.items():
        if not table.fonts[number].name:
            # A bitmap font has no name, and states its size in units of its own.
            members = (np.array(font_addresses) == address)[object_of]
            glyphs["size"][members] = max(2 * np.median(np.abs(ends - starts)[members]), 0.1)
    # Big operators, delimiters and radical signs hang from their origin, which so says little about their line.
    hanging = np.array([font.extension for font in table.fonts])[glyphs["font"]] | (glyphs["code"] == ord("√"))
    for glyph in np.flatnonzero(hanging).tolist():
        edges = [ctypes.c_double() for _ in range(4)]
        raw.FPDFText_GetCharBox(text_page, int(indices[glyph]), *edges)
        centre = np.array([edges[0].value + edges[1].value, edges[2].value + edges[3].value]) / 2 @ linear + offset
        glyphs["base"][glyph] = centre @ downward[object_of[glyph]] + 0.25 * glyphs["size"][glyph]
    if clips:
        bounds = np.array([clips.get(address, (-np.inf, -np.inf, np.inf, np.inf)) for address in objects[opens].tolist()])[object_of]
        centres = (boxes[:, :2] + boxes[:, 2:]) / 2
        return np.asarray(glyphs[((centres > bounds[:, :2]) & (centres < bounds[:, 2:])).all(axis=1)])
    return glyphs


def _addresses(array: NDArray[Any]) -> range:
    start, step = array.ctypes.data, array.strides[0]
    return range(start, start + step * len(array), step)


def _codes(text_page: pdfium.PdfTextPage, handle: int | None) -> NDArray[np.uint32]:
    count = max(text_page.count_chars(), 0)
    units = np.zeros(2 * count + 1, np.uint16)
    written = raw.FPDFText_GetText(text_page, 0, count, units.ctypes.data_as(ctypes.POINTER(ctypes.c_ushort)))
    codes = units[:count].astype(np.uint32)
    # The bulk call leaves out control codes, which would shift every later index.
    if written != count + 1 or ((codes & 0xF800) == 0xD800).any():
        codes = np.fromiter(map(_unicode, repeat(handle), range(count)), np.uint32, count)
        high = np.flatnonzero(((codes[:-1] & 0xFC00) == 0xD800) & ((codes[1:] & 0xFC00) == 0xDC00))
        codes[high] = 0x10000 + ((codes[high] - 0xD800) << 10) + codes[high + 1] - 0xDC00
        codes[high + 1] = 0x200B  # folds to nothing
    codes[codes == 0xFFFE] = LINE_END_HYPHEN
    codes[(codes == 0) | (codes > 0x10FFFF) | ((codes & 0x1FF800) == 0xD800)] = 0xFFFD
    return codes


def _to_image(page: pdfium.PdfPage, size: tuple[int, int]) -> NDArray[np.float64]:
    """The affine map from PDF space to the rendered image, which honours the crop box and the rotation."""
    corners = [(0, 0), (size[0], 0), (0, size[1])]
    on_page = []
    for x, y in corners:
        page_x, page_y = ctypes.c_double(), ctypes.c_double()
        raw.FPDF_DeviceToPage(page, 0, 0, *size, 0, x, y, page_x, page_y)
        on_page.append((page_x.value, page_y.value, 1.0))
    return np.asarray(np.linalg.solve(np.array(on_page), np.array(corners, float)), np.float64)
