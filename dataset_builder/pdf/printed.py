"""A whole PDF as one stream of visible glyphs, with their lines and pages."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from dataset_builder.pdf.fonts import RECOGNISED, Font
from dataset_builder.pdf.geometry import Rect
from dataset_builder.pdf.ink import Graphics
from dataset_builder.pdf.lines import ASCENT, DESCENT, Line, decode
from dataset_builder.pdf.shapes import Word
from dataset_builder.pdf.textlayer import Glyphs

Indices = NDArray[np.intp]
"""Positions in the stream of glyphs."""


@dataclass(frozen=True, slots=True, eq=False)
class Scan:
    skew: float
    """The degrees by which the page was turned anticlockwise to level it. All boxes lie on the turned page."""
    blots: NDArray[np.float32]
    """The centre of each connected patch of ink."""
    running: list[Rect] = field(default_factory=list)
    """Around the running heads and feet that OCR has found."""


@dataclass(frozen=True, slots=True)
class Page:
    size: tuple[int, int]
    lines: list[Line]
    graphics: Graphics
    words: Sequence[Word] = ()
    """Its words in shaped scripts, as they are drawn."""
    mirrored: bool = False
    """It reads from right to left, so its lines and graphics are held as a mirror shows them."""
    scan: Scan | None = None
    """Set if OCR has read the page."""


@dataclass(frozen=True, slots=True)
class Recognised:
    """What OCR gives in place of a page's text layer."""

    glyphs: Glyphs
    key: str
    confidence: NDArray[np.float32]
    page: Page


class Print:
    def __init__(self, glyphs: Glyphs, key: str, pages: Sequence[Page], fonts: Sequence[Font]) -> None:
        self.key = key
        """One folded character for each glyph."""
        self.pages = pages
        self.fonts = fonts
        self.lines = [line for page in pages for line in page.lines]
        self.line_of = np.repeat(np.arange(len(self.lines), dtype=np.int32), [len(line) for line in self.lines])
        self.page_starts = np.cumsum([0, *(sum(map(len, page.lines)) for page in pages)]).tolist()
        """Each page's first glyph, and last the number of glyphs."""
        self.glyphs = glyphs
        self.code: NDArray[np.uint32] = glyphs["code"]
        self.left: NDArray[np.float32] = glyphs["left"]
        self.right: NDArray[np.float32] = glyphs["right"]
        self.size: NDArray[np.float32] = glyphs["size"]
        self.font: NDArray[np.uint16] = glyphs["font"]
        self.shift: NDArray[np.int8] = glyphs["shift"]
        self.spaced: NDArray[np.bool_] = glyphs["spaced"]
        self.drawn: NDArray[np.bool_] = glyphs["drawn"]
        self.underscored: NDArray[np.bool_] = glyphs["underscored"]
        self.hyphen: NDArray[np.bool_] = glyphs["hyphen"]
        self.unsure: NDArray[np.bool_] = glyphs["unsure"]
        self.has_scans = any(page.scan for page in pages)
        self.confidence = np.ones(len(key) if self.has_scans else 0, np.float32)
        """How sure OCR is of each glyph's word. Empty if no page is scanned."""

    def is_scanned(self, glyphs: Indices) -> bool:
        """Whether OCR has read any of them."""
        return self.has_scans and any(self.pages[line.page].scan for line in self.lines_of(glyphs))

    def with_scans(self, scans: Mapping[int, Recognised]) -> Print:
        """A copy in which some pages, by index, have what OCR read instead of their text layers."""
        arrays, keys, pages = [], [], []
        offset = 0
        for index, (start, stop) in enumerate(pairwise(self.page_starts)):
            scan = scans.get(index)
            arrays.append(scan.glyphs.copy() if scan else self.glyphs[start:stop])
            keys.append(scan.key if scan else self.key[start:stop])
            if scan:
                arrays[-1]["font"] = len(self.fonts)
            page, shift = (scan.page, offset) if scan else (self.pages[index], offset - start)
            lines = [replace(line, start=line.start + shift, stop=line.stop + shift) for line in page.lines]
            pages.append(replace(page, lines=lines))
            offset += len(keys[-1])
        other = Print(np.concatenate(arrays), "".join(keys), pages, [*self.fonts, RECOGNISED])
        for index, (start, stop) in enumerate(pairwise(other.page_starts)):
            if index in scans:
                other.confidence[start:stop] = scans[index].confidence
            elif self.has_scans:
                other.confidence[start:stop] = self.confidence[self.page_starts[index] : self.page_starts[index + 1]]
        return other

    def key_codes(self) -> NDArray[np.uint32]:
        return np.frombuffer(self.key.encode("utf-32-le"), np.uint32)

    def recoded(self, keys: Mapping[int, str]) -> Print:
        """A copy in which some glyphs stand for other characters."""
        other = copy(self)
        if keys:
            other.code, codes = self.code.copy(), self.key_codes().copy()
            other.code[list(keys)] = codes[list(keys)] = list(map(ord, keys.values()))
            other.key = decode(codes)
        return other

    def line_at(self, glyph: int | np.intp) -> Line:
        return self.lines[self.line_of.item(glyph)]

    def page_at(self, glyph: int | np.intp) -> int:
        return self.line_at(glyph).page

    def key_of(self, line: Line) -> str:
        return self.key[line.start : line.stop]

    def part_of(self, line: Line, start: int, stop: int) -> Line:
        if (start, stop) == (line.start, line.stop):
            return line
        left, right = min(self.left[start:stop].tolist()), max(self.right[start:stop].tolist())
        frame = Rect(left, line.base - ASCENT * line.size, right, line.base + DESCENT * line.size)
        return Line(line.page, start, stop, line.turn, line.base, line.size, frame)

    def lines_between(self, start: int, stop: int) -> list[Line]:
        """The lines of a range of glyphs, the first and last cut to fit."""
        if start >= stop:
            return []
        lines = self.lines[self.line_of.item(start) : self.line_of.item(stop - 1) + 1]
        lines[0] = self.part_of(lines[0], start, min(stop, lines[0].stop))
        lines[-1] = self.part_of(lines[-1], lines[-1].start, stop)
        return lines

    def lines_of(self, glyphs: Indices) -> list[Line]:
        return [line for start, stop in ranges_of(glyphs) for line in self.lines_between(start, stop)]

    def text_of(self, glyphs: Indices) -> str:
        """The raw text, for messages and for recognising patterns."""
        characters = zip(self.spaced[glyphs].tolist(), decode(self.code[glyphs]), strict=True)
        return "".join(" " + c if spaced else c for spaced, c in characters).replace("\0", "").strip()

    def text_in(self, lines: Sequence[Line]) -> str:
        return self.text_of(glyphs_of(lines))


def glyphs_of(lines: Sequence[Line]) -> Indices:
    return np.concatenate([np.arange(line.start, line.stop) for line in lines]) if lines else np.arange(0)


def ranges_of(glyphs: Indices) -> list[tuple[int, int]]:
    if not len(glyphs):
        return []
    breaks = (glyphs[1:] - glyphs[:-1] != 1).nonzero()[0]
    starts = [glyphs.item(0), *glyphs[breaks + 1].tolist()]
    lasts = [*glyphs[breaks].tolist(), glyphs.item(-1)]
    return [(start, last + 1) for start, last in zip(starts, lasts, strict=True)]
