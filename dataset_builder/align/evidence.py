"""What the exact matches say about a PDF's fonts, and what the source says about its words."""

from __future__ import annotations

import re
from collections import Counter
from functools import cached_property

import numpy as np

from dataset_builder.align.placement import Placement
from dataset_builder.align.units import content_of
from dataset_builder.document import Document
from dataset_builder.folding import UNKNOWN, fold
from dataset_builder.markup.inlines import plain_text

WORD = re.compile(r"[^\W\d_]+(?:[-‐][^\W\d_]+)*")
_TEXT_FONT_LETTERS = 12


class Evidence:
    def __init__(self, document: Document, placement: Placement) -> None:
        self._document = document
        printed = self.printed = placement.printed
        keys = np.frombuffer(printed.key.encode("utf-32-le"), np.uint32)[placement.anchored]
        fonts = printed.font[placement.anchored]
        pairs = np.unique(fonts.astype(np.uint64) << np.uint64(32) | keys).tolist()
        self._proven = {(pair >> 32, chr(pair & 0xFFFFFFFF)) for pair in pairs}
        self.proven_fonts = {font for font, _ in self._proven}
        letters = Counter(font for font, key in self._proven if key.isalpha())
        self._text_fonts = {f for f, n in letters.items() if n >= _TEXT_FONT_LETTERS and not printed.fonts[f].maths}
        self.body_font = int(np.bincount(fonts).argmax()) if len(fonts) else 0
        self.body_size = float(np.median(printed.size[placement.anchored][::16])) if len(fonts) else 0.0
        self.font_styles = np.array([int(font.style) for font in printed.fonts], np.int32)

    def is_doubtful(self, glyph: int) -> bool:
        """Whether a glyph may show something other than its code says, as in symbol fonts that reuse letters' codes."""
        key, font = self.printed.key[glyph], self.printed.font.item(glyph)
        return key == UNKNOWN or (font not in self._text_fonts and (font, key) not in self._proven)

    @cached_property
    def words(self) -> set[str]:
        """The source's words, folded. A hyphenated compound is there whole, and pair by pair."""
        text = " ".join(plain_text(content_of(block)) for block in self._document.blocks)
        words = {fold(word) for word in set(WORD.findall(text))}
        for parts in [word.split("-") for word in words if word.count("-") > 1]:
            words.update(map("-".join, zip(parts, parts[1:], strict=False)))
        return words
