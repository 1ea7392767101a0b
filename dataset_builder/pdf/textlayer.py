"""Read a page's text layer from pdfium into arrays."""

import ctypes
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import closing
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
        ("word", np.uint16),  # in a shaped script, its word's place in `Page.words`, from 1
        ("turn", np.uint8),  # quarter turns clockwise, or SLANTED
        ("shift", np.int8),  # 1 raised, -1 lowered
        ("spaced", np.bool_),  # a space or a line break comes before it
        ("drawn", np.bool_),  # something that is not in the text layer is drawn in the gap before it
        ("underscored", np.bool_),  # that gap holds a rule on the baseline, as TeX draws an underscore
        ("white", np.bool_),
        ("hyphen", np.bool_),  # a hyphen follows it at the end of a line
        ("unsure", np.bool_),  # its character or its place in the reading order is a guess, so it is never copied
    ],
    align=True,
)
Glyphs = NDArray[np.void]
Clips = Mapping[int, tuple[float, float, float, float]]
"""By a text object's address, the box in PDF space outside which it is not drawn."""
SLANTED = 4
"""The turn of text that runs at an odd angle. Its frame is the upright page's."""
FORWARD = np.array([[1, 0], [0, -1], [-1, 0], [0, 1], [1, 0]])
DOWNWARD = np.array([[0, 1], [1, 0], [0, -1], [-1, 0], [0, 1]])
_STRIDE = 6
_AXIS = 0.25
"""How many ems above the baseline the middle of a symbol lies."""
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
_fill_colour = _bare(raw.FPDFText_GetFillColor, _INT, _POINTER, _INT, *[_POINTER] * 4)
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
        return self.number_named(name.value, angle.value)

    def number_named(self, name: bytes, italic_angle: int) -> int:
        if (name, italic_angle) not in self._numbers:
            self._numbers[name, italic_angle] = len(self.fonts)
            self.fonts.append(describe_font(name.decode("latin-1"), italic_angle))
        return self._numbers[name, italic_angle]


def read_text_layer(page: pdfium.PdfPage, size: tuple[int, int], table: FontTable, clips: Clips) -> Glyphs:
    """The glyphs that lie on a page's image of `size`, in content order, without white space."""
    to_image = image_transform(page, size)
    glyphs = _read(page, to_image, size, table, clips)
    turn = int(np.bincount(glyphs["turn"], minlength=1).argmax())
    if turn in (0, SLANTED):
        return glyphs
    # pdfium sorts text that lies side by side on the page as displayed, which scrambles the lines of a sideways page.
    rotation = page.get_rotation()
    page.set_rotation((rotation + 90 * turn) % 360)
    glyphs = _read(page, to_image, size, table, clips)
    page.set_rotation(rotation)
    return glyphs


def _read(
    page: pdfium.PdfPage, to_image: NDArray[np.float64], size: tuple[int, int], table: FontTable, clips: Clips
) -> Glyphs:
    with closing(page.get_textpage()) as text_page:
        reader = _Reader(text_page, to_image)
        if not len(reader.glyphs):
            return reader.glyphs
        reader.read_positions()
        reader.read_fonts(table)
        reader.read_colours()
        reader.level_hanging_glyphs(table)
        shown = reader.shown(size, clips)
        return reader.glyphs if shown.all() else reader.glyphs.take(shown.nonzero()[0])


class _Reader:
    """Font, size, direction and baseline are the same throughout a text object, so each is asked for once."""

    def __init__(self, text_page: pdfium.PdfTextPage, to_image: NDArray[np.float64]) -> None:
        self.text_page, self.handle = text_page, ctypes.cast(text_page.raw, _POINTER).value
        self.linear, self.offset = to_image[:2], to_image[2]
        codes = _codes(text_page, self.handle)
        blank = _IS_SPACE[np.minimum(codes, len(_IS_SPACE) - 1)]
        indices = np.flatnonzero(~blank)
        objects = self._objects_of(indices)
        self.indices, objects = indices[objects != 0], objects[objects != 0]
        self.glyphs = np.zeros(len(objects), GLYPH)
        self.glyphs["code"] = codes[self.indices]
        self.glyphs["spaced"] = blank[self.indices - 1]
        opens = np.diff(objects, prepend=np.uint64(0)) != 0
        self.objects: list[int] = objects[opens].tolist()
        self.firsts: list[int] = self.indices[opens].tolist()
        self.object_of = np.cumsum(opens) - 1
        self.boxes = np.zeros((len(objects), 4), np.float32)
        deque(map(_loose_box, repeat(self.handle), self.indices.tolist(), _addresses(self.boxes)), 0)
        self.corners = [corner @ self.linear + self.offset for corner in (self.boxes[:, :2], self.boxes[:, 2:])]

    def _objects_of(self, indices: NDArray[np.intp]) -> NDArray[np.uint64]:
        """Each glyph's text object. Objects are long, so it is asked for only in stretches whose ends differ."""

        def ask(positions: NDArray[np.intp]) -> None:
            objects[positions] = list(map(_text_object, repeat(self.handle), indices[positions].tolist()))

        objects, positions = np.zeros(len(indices), np.uint64), np.arange(len(indices))
        before, after = positions // _STRIDE * _STRIDE, np.minimum(-(-positions // _STRIDE) * _STRIDE, len(indices) - 1)
        ask(np.flatnonzero(positions == after))
        objects[:] = np.where((objects[before] == objects[after]) | (positions == after), objects[after], 0)
        ask(np.flatnonzero(objects == 0))
        return objects

    def read_positions(self) -> None:
        glyphs, firsts, object_of, handles = self.glyphs, self.firsts, self.object_of, repeat(self.handle)
        matrices, origins = np.zeros((len(firsts), 6), np.float32), np.zeros((len(firsts), 2))
        deque(map(_matrix, handles, firsts, _addresses(matrices), strict=False), 0)
        deque(map(_origin, handles, firsts, _addresses(origins), _addresses(origins[:, 1:]), strict=False), 0)
        nominal = np.fromiter(map(_font_size, handles, firsts, strict=False), np.float64, len(firsts))
        along, upward = matrices[:, :2] @ self.linear * np.sign(nominal)[:, None], matrices[:, 2:4] @ self.linear
        quarters = np.nan_to_num(np.arctan2(-along[:, 1], along[:, 0]) / (np.pi / 2))
        slanted = np.abs(quarters - np.rint(quarters)) > 0.05
        turns = np.where(slanted, SLANTED, np.rint(quarters).astype(int) % 4)
        scale = np.where(slanted, np.hypot(*upward.T), np.abs((upward * DOWNWARD[turns]).sum(axis=1)))
        glyphs["turn"] = turns[object_of]
        glyphs["size"] = np.maximum(np.abs(nominal) * scale, 0.1)[object_of]
        glyphs["base"] = ((origins @ self.linear + self.offset) * DOWNWARD[turns]).sum(axis=1)[object_of]
        forward_x, forward_y = FORWARD[turns][object_of].T
        starts, ends = (corner[:, 0] * forward_x + corner[:, 1] * forward_y for corner in self.corners)
        glyphs["left"], glyphs["right"] = np.minimum(starts, ends), np.maximum(starts, ends)
        if slanted.any():
            middles = (self.corners[0][:, 1] + self.corners[1][:, 1]) / 2
            glyphs["base"] = np.where(slanted[object_of], middles + _AXIS * glyphs["size"], glyphs["base"])

    def read_fonts(self, table: FontTable) -> None:
        glyphs, addresses = self.glyphs, list(map(_font, self.objects))
        numbers = {address: table.number(address) for address in dict.fromkeys(addresses)}
        glyphs["font"] = np.array([numbers[address] for address in addresses])[self.object_of]
        for number in set(numbers.values()):
            if meanings := table.fonts[number].meanings:
                members = glyphs["font"] == number
                glyphs["code"][members] = [meanings.get(code, code) for code in glyphs["code"][members].tolist()]
        for address in (address for address, number in numbers.items() if not table.fonts[number].name):
            # A bitmap font has no name, and may state its size in units of its own.
            members = (np.array(addresses) == address)[self.object_of]
            by_width = max(2 * np.median((glyphs["right"] - glyphs["left"])[members]), 0.1)
            if not 0.4 < np.median(glyphs["size"][members]) / by_width < 4:
                glyphs["size"][members] = by_width

    def read_colours(self) -> None:
        colours = np.zeros((len(self.firsts), 4), np.uint32)
        channels = (_addresses(colours[:, channel:]) for channel in range(4))
        deque(map(_fill_colour, repeat(self.handle), self.firsts, *channels), 0)
        self.glyphs["white"] = (colours[:, :3].min(axis=1) > 245)[self.object_of]

    def level_hanging_glyphs(self, table: FontTable) -> None:
        """Big operators, delimiters and radical signs hang from their origin, which so is not on their line."""
        glyphs = self.glyphs
        hanging = np.array([font.extension for font in table.fonts])[glyphs["font"]] | (glyphs["code"] == ord("√"))
        left, right, bottom, top = edges = [ctypes.c_double() for _ in range(4)]
        for glyph in np.flatnonzero(hanging).tolist():
            raw.FPDFText_GetCharBox(self.text_page, int(self.indices[glyph]), *edges)
            centre = np.array([left.value + right.value, bottom.value + top.value]) / 2 @ self.linear + self.offset
            glyphs["base"][glyph] = centre @ DOWNWARD[glyphs["turn"][glyph]] + _AXIS * glyphs["size"][glyph]

    def shown(self, size: tuple[int, int], clips: Clips) -> NDArray[np.bool_]:
        x, y = (self.corners[0] + self.corners[1]).T / 2
        shown: NDArray[np.bool_] = (x > 0) & (x < size[0]) & (y > 0) & (y < size[1])
        if clips:
            everywhere = (-np.inf, -np.inf, np.inf, np.inf)
            bounds = np.array([clips.get(address, everywhere) for address in self.objects])[self.object_of]
            centres = (self.boxes[:, :2] + self.boxes[:, 2:]) / 2
            shown &= ((centres > bounds[:, :2]) & (centres < bounds[:, 2:])).all(axis=1)
        return shown


def _addresses(array: NDArray[Any]) -> range:
    start, step = array.ctypes.data, array.strides[0] or 1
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


def image_transform(page: pdfium.PdfPage, size: tuple[int, int]) -> NDArray[np.float64]:
    """The affine map from PDF space to the rendered image, which honours the crop box and the rotation."""
    corners = [(0, 0), (size[0], 0), (0, size[1])]
    on_page = []
    for x, y in corners:
        page_x, page_y = ctypes.c_double(), ctypes.c_double()
        raw.FPDF_DeviceToPage(page, 0, 0, *size, 0, x, y, page_x, page_y)
        on_page.append((page_x.value, page_y.value, 1.0))
    return np.asarray(np.linalg.solve(np.array(on_page), np.array(corners, float)), np.float64)
