"""Read the text layer of a page in a shaped script, word by word."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import pairwise
from operator import or_
from typing import TYPE_CHECKING

import numpy as np
import pypdfium2 as pdfium

from dataset_builder.folding import UNKNOWN, fold
from dataset_builder.pdf.bidi import in_reading_order, reads_leftward
from dataset_builder.pdf.ink import Mask
from dataset_builder.pdf.lines import decode
from dataset_builder.pdf.shapes import SPACE, Drawn, Word
from dataset_builder.pdf.textlayer import GLYPH, FontTable, Glyphs, image_transform
from dataset_builder.writing_systems import SHAPED_RANGES, is_shaped, runs_leftward

if TYPE_CHECKING:
    from dataset_builder.pdf.content import Content

SHAPED_TEXT = re.compile(f"[{''.join(f'{chr(low)}-{chr(high)}' for low, high in SHAPED_RANGES)}]{{2}}")
_FIELDS = ["code", "left", "right", "base", "size", "font", "word", "turn", "spaced", "white", "unsure"]
_MOST_WORDS = 0xFFFF


@dataclass(frozen=True, slots=True)
class ShapedText:
    glyphs: Glyphs
    """One for each character. Those of a word share its room equally."""
    words: list[Word]
    mirrored: bool


class ShapedReader:
    def __init__(self, pdf: pdfium.PdfDocument, table: FontTable) -> None:
        self._pdf, self._table = pdf, table

    @cached_property
    def _content(self) -> Content:
        from dataset_builder.pdf.content import Content  # most papers never need pdfminer, which is slow to import

        return Content(self._pdf, self._table)

    def read(self, page: pdfium.PdfPage, index: int, size: tuple[int, int], plain: Glyphs) -> ShapedText | None:
        """None for a page in other scripts. `plain` is pdfium's reading of it."""
        if not _has_shaped_text(plain, self._table):
            return None
        try:
            drawn = self._content.read(index, image_transform(page, size), size)
        except MemoryError:
            raise
        except Exception:  # pdfminer reports a flaw in a PDF as any kind of error
            plain["unsure"] = _in_shaped_ranges(plain)
            plain["code"][plain["unsure"]] = ord(UNKNOWN)  # which costs the page, not the paper
            return ShapedText(plain, [], mirrored=False)
        fonts = {glyph.font for glyph in drawn if any(map(is_shaped, glyph.text))}
        if not fonts:
            return None  # pdfium took the numbers of unmapped glyphs for characters
        _level_hanging(drawn, plain, self._table)
        leftward_fonts = {glyph.font for glyph in drawn if any(map(runs_leftward, glyph.text))}
        glyphs = list(_with_marks([glyph for glyph in drawn if not glyph.text.isspace()], fonts, leftward_fonts))
        mirrored = reads_leftward(glyphs)
        if leftward_fonts:
            leftward = {
                id(glyph)
                for glyph in glyphs
                if runs_leftward(glyph.text[0]) or (glyph.text[0] == UNKNOWN and glyph.font in leftward_fonts)
            }
            glyphs = list(in_reading_order(glyphs, leftward, size[0] if mirrored else None))
        return ShapedText(*_characters(glyphs, fonts), mirrored)


def _has_shaped_text(glyphs: Glyphs, table: FontTable) -> bool:
    """Maths fonts do not count: some file their symbols under the codes of these scripts."""
    if not _in_shaped_ranges(glyphs).any():
        return False
    maths = np.array([font.maths for font in table.fonts])[glyphs["font"]]
    return bool(SHAPED_TEXT.search(decode(glyphs["code"][~maths])))


def _in_shaped_ranges(glyphs: Glyphs) -> Mask:
    codes = np.ascontiguousarray(glyphs["code"])
    return reduce(or_, ((codes >= low) & (codes <= high) for low, high in SHAPED_RANGES))


def _level_hanging(drawn: list[Drawn], plain: Glyphs, table: FontTable) -> None:
    """Only pdfium knows where the ink of a big operator lies, and so which line it stands on."""
    for glyph in drawn:
        if table.fonts[glyph.font].extension or glyph.text == "√":
            offsets = 4 * np.abs(plain["left"] - glyph.left) + np.abs(plain["base"] - glyph.base - 0.8 * glyph.size)
            hanging = np.array([font.extension for font in table.fonts])[plain["font"]] | (plain["code"] == ord("√"))
            if hanging.any():
                glyph.base = float(plain["base"][np.where(hanging, offsets, np.inf).argmin()])


def _with_marks(glyphs: list[Drawn], fonts: set[int], leftward_fonts: set[int]) -> Iterator[Drawn]:
    """Join each mark to its letter. Where right-to-left words are drawn from their end, the mark comes first."""
    letters = (glyph for glyph in glyphs if runs_leftward(glyph.text[0]) and not glyph.floats)
    from_end = sum(1 if one.left < other.left else -1 for one, other in pairwise(letters)) > 0
    last: Drawn | None = None
    marks: list[Drawn] = []
    for glyph in [*glyphs, None]:
        if glyph and glyph.floats and _is_lettering(glyph, fonts):
            marks.append(glyph)
            continue
        for mark in marks:
            hosts = (glyph, last) if from_end and mark.font in leftward_fonts else (last, glyph)
            host = next((host for host in hosts if host and _carries(host, mark, fonts)), None)
            if host:
                host.shapes += mark.shapes
            else:
                yield mark
        if last:
            yield last
        last, marks = glyph, []


def _carries(host: Drawn, mark: Drawn, fonts: set[int]) -> bool:
    near = max(host.left - mark.left, mark.left - host.right, abs(mark.base - host.base)) < 1.2 * mark.size
    return near and _is_lettering(host, fonts)


def _is_lettering(glyph: Drawn, fonts: set[int]) -> bool:
    return any(map(is_shaped, glyph.text)) or (glyph.text[0] == UNKNOWN and glyph.font in fonts)


def _characters(glyphs: list[Drawn], fonts: set[int]) -> tuple[Glyphs, list[Word]]:
    words: dict[Word, int] = {}
    rows = []
    for token, lettering in _tokens(glyphs, fonts):
        text = "".join(filter(fold, token.text)) if lettering else token.text
        word = words.setdefault(token.shapes, len(words) + 1) if lettering and len(words) < _MOST_WORDS else 0
        step = (token.right - token.left) / max(len(text), 1)
        for index, character in enumerate(text):
            left = token.left + index * step
            place = (left, left + step, token.base, token.size, token.font, word, token.turn)
            rows.append((ord(character), *place, token.spaced and not index, token.white, token.unsure or lettering))
    array = np.zeros(len(rows), GLYPH)
    for name, values in zip(_FIELDS, zip(*rows, strict=True), strict=False):
        array[name] = values
    return array, list(words)


def _tokens(glyphs: list[Drawn], fonts: set[int]) -> Iterator[tuple[Drawn, bool]]:
    """Each word of a shaped script as one, and each other glyph, with whether it is such a word."""
    token: Drawn | None = None
    in_word = False
    for glyph in glyphs:
        lettering = _is_lettering(glyph, fonts)
        gap = (glyph.left - token.right) / glyph.size if token else 0.0
        apart = token is None or not -1.5 < gap < SPACE or abs(glyph.base - token.base) > 0.9 * glyph.size
        if token and in_word and lettering and not apart:
            token.shapes, token.right = token.shapes + glyph.shapes, max(token.right, glyph.right)
            token.base = max(token.base, glyph.base)  # joined letters climb from the baseline
            continue
        if token:
            yield token, in_word
        token, in_word = replace(glyph, spaced=apart), lettering
    if token:
        yield token, in_word
