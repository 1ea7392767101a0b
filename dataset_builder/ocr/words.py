"""Account for all the text-sized ink of a page: as words, or else as marks that could not be read."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import median

import numpy as np
from PIL import Image

from dataset_builder.folding import UNKNOWN
from dataset_builder.ocr.tesseract import DPI, Tesseract
from dataset_builder.pdf.geometry import Rect, union
from dataset_builder.pdf.ink import Mask, find_shapes, window
from dataset_builder.scans.reading import OcrLine, Word, text_height

_INK = 150
_USUAL_HEIGHT = DPI / 8
"""Of a line of ten-point type."""
_EDGE = 0.03
"""This share of the page, on each side, may be the scanner's lid."""
_MOST_MARKS = 300
_TALLEST_MARK = 5
"""In lines. Anything taller is a picture."""


def read_words(page: Image.Image, first: Sequence[OcrLine], tesseract: Tesseract) -> list[OcrLine]:
    """`first` is Tesseract's reading of the whole page. It passes over lone numbers, cells and parts of formulas."""
    ink = np.asarray(page) < _INK
    em = text_height(first) if len(first) > 5 else _USUAL_HEIGHT
    rules = _rules(ink, int(4 * em))
    marks = ink & ~rules
    lines = [line for line in (_without_dirt(line, marks, em) for line in first if not line.sideways) if line]
    for line in lines:
        # Tesseract's boxes are often out by a letter, and leave out accents and scripts.
        top, bottom = (median(edges) for edges in zip(*(word.box[1::2] for word in line.words), strict=True))
        for word in line.words:
            around = union([word.box, word.box._replace(top=top - 0.2 * em, bottom=bottom + 0.2 * em)]).grown(2)
            window(marks, around._replace(left=around.left - 0.6 * em, right=around.right + 0.6 * em))[:] = False
    # A small shape that touches a rule is its end, or the corner of a frame.
    missed = [s for s in _text_sized(marks, em) if min(s.width, s.height) > em or not window(rules, s.grown(3)).any()]
    return lines + _read_again(page, missed, em, tesseract)


def _rules(ink: Mask, length: int) -> Mask:
    """The straight strokes of at least this length, with their frayed edges."""
    found = np.zeros_like(ink)
    for own, into in ((ink, found), (ink.T, found.T)):
        thick = own.copy()
        thick[1:] |= own[:-1]
        thick[:-1] |= own[1:]
        rows, columns = np.nonzero(np.diff(thick, axis=1, prepend=False, append=False))
        long = columns[1::2] - columns[::2] >= length
        for row, start, stop in zip(rows[::2][long], columns[::2][long], columns[1::2][long], strict=True):
            into[max(row - 1, 0) : row + 2, start:stop] = True
    return found


def _without_dirt(line: OcrLine, marks: Mask, em: float) -> OcrLine | None:
    """Without what was read into dust, rules and drawings, or down a column of numbers."""
    words = tuple(
        word
        for word in line.words
        if np.count_nonzero(window(marks, word.box)) > (0.1 * em) ** 2
        if word.box.height < 2.5 * em or (word.confidence or 0) > 0.7
    )
    return replace(line, words=words) if words else None


def _text_sized(marks: Mask, em: float) -> Iterator[Rect]:
    """Marks that are level and close make one shape."""
    height, width = marks.shape
    inside = Rect(_EDGE * width, _EDGE * height, (1 - _EDGE) * width, (1 - _EDGE) * height)
    for area in find_shapes(marks, inside, int(0.6 * em)):
        rows = np.flatnonzero(np.diff(window(marks, area)[:-1].any(axis=1), prepend=False, append=False))
        bands = (rows.reshape(-1, 2) + area.top).tolist() if area.height > 1.5 * em else [(area.top, area.bottom)]
        if all(bottom - top < _TALLEST_MARK * em for top, bottom in bands):
            for top, bottom in bands:
                shapes = find_shapes(marks, area._replace(top=top, bottom=bottom - 1), int(0.6 * em))
                yield from (shape for shape in shapes if _is_mark(shape, marks, em))


def _is_mark(shape: Rect, marks: Mask, em: float) -> bool:
    """A dash is, but not a dot, nor the tip of a letter that its word's box cuts off."""
    solid = np.count_nonzero(window(marks, shape)) > max((0.12 * em) ** 2, 0.05 * shape.width * shape.height)
    return _is_dash(shape, em) or bool(solid and shape.height > 0.35 * em)


def _is_dash(shape: Rect, em: float) -> bool:
    return shape.height < 0.15 * em and max(2 * shape.height, 0.15 * em) < shape.width < 1.3 * em


def _read_again(page: Image.Image, shapes: list[Rect], em: float, tesseract: Tesseract) -> list[OcrLine]:
    """Each shape as a line. They are read in one go, pasted under each other."""
    legible = [shape for shape in shapes if 0.35 * em < shape.height < 1.6 * em][:_MOST_MARKS]
    pitch, margin = int(2.5 * em), int(em)
    words: dict[Rect, list[Word]] = {shape: [] for shape in shapes}
    if legible and pitch * len(legible) < 32_000:
        sheet = Image.new(
            "L", (int(max(shape.width for shape in legible)) + 2 * margin, pitch * len(legible) + margin), 255
        )
        for row, shape in enumerate(legible):
            sheet.paste(page.crop(shape.grown(2)), (margin - 2, margin + pitch * row - 2))
        for word in (word for line in tesseract.read(sheet, as_one_block=True) for word in line.words):
            shape = legible[min(max(int(word.box.centre_y - margin / 2) // pitch, 0), len(legible) - 1)]
            left, right = (min(max(shape.left + x - margin, shape.left), shape.right) for x in word.box[::2])
            words[shape].append(replace(word, box=shape._replace(left=left, right=right)))
    return [OcrLine(tuple(found) or (_unread(shape, em),)) for shape, found in words.items()]


def _unread(shape: Rect, em: float) -> Word:
    return Word("-" if _is_dash(shape, em) else UNKNOWN * max(round(shape.width / (0.55 * em)), 1), shape, 0.0)
