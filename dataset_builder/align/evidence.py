"""What the exact matches say about a PDF's fonts, and what the source says about its words."""

import re
from collections import Counter, defaultdict
from functools import cached_property
from itertools import pairwise

import numpy as np

from dataset_builder.align.placement import Placement
from dataset_builder.align.units import content_of, key_of
from dataset_builder.document import Document, Paragraph, Part, Style, Text
from dataset_builder.folding import UNKNOWN, fold
from dataset_builder.markup.inlines import plain_text
from dataset_builder.pdf.lines import Line, decode
from dataset_builder.pdf.printed import Print

_WORD = re.compile(r"\b[^\W\d_]+(?:[-‐][^\W\d_]+)*\b")
_CAPTION_LABEL = re.compile(r"([^\W\d]{3,12}|[\u0900-\u0963]{3,12}|[\u4e00-\u9fff]{1,2})\.?\s*(?:[A-Z]?\d+|[IVX]+\b)")
_TEXT_FONT_LETTERS = 12


class Evidence:
    def __init__(self, document: Document, placement: Placement) -> None:
        self._document, self._placement = document, placement
        printed = placement.printed
        keys = printed.key_codes()[placement.anchored]
        fonts = printed.font[placement.anchored]
        pairs = np.unique(fonts.astype(np.uint64) << np.uint64(32) | keys).tolist()
        self._proven = {(pair >> 32, chr(pair & 0xFFFFFFFF)) for pair in pairs}
        self.proven_fonts = {font for font, _ in self._proven}
        letters = Counter(font for font, key in self._proven if key.isalpha())
        self.text_fonts = {f for f, n in letters.items() if n >= _TEXT_FONT_LETTERS and not printed.fonts[f].maths}
        self.body_font = int(np.bincount(fonts).argmax()) if len(fonts) else 0
        self.body_size = float(np.median(printed.size[placement.anchored][::16])) if len(fonts) else 0.0
        self.font_styles = np.array([int(font.style) for font in printed.fonts], np.int32)
        self.shown_emphasis, self.absent_emphasis = np.zeros((2, len(printed.fonts)), np.int32)
        """By font, the emphasis that its text surely has, and surely lacks. `learn_emphasis` fills them in."""

    def learn_emphasis(self) -> None:
        """Take the fonts' styles from the placed text. Many fonts' names are only serial numbers."""
        maths = np.array([font.maths for font in self.printed.fonts])
        plain = []
        for font, votes in _emphasis_votes(self._placement).items():
            style, count = votes.most_common(1)[0]
            if count >= max(3, 0.8 * votes.total()) and not maths[font]:
                self.font_styles[font] |= style
            if not style and count >= 10 and font in self.text_fonts and not self.font_styles[font]:
                plain.append(font)
        self.shown_emphasis[~maths] = self.font_styles[~maths] & (Style.BOLD | Style.ITALIC)
        # A PDF without a bold or an italic font thickens or slants its plain one instead.
        self.absent_emphasis[plain] = np.bitwise_or.reduce(self.shown_emphasis[list(self.proven_fonts)], initial=0)

    @property
    def printed(self) -> Print:
        return self._placement.printed

    def is_doubtful(self, glyph: int) -> bool:
        """Whether a glyph may show something other than its code says, as in symbol fonts that reuse letters' codes."""
        key, font = self.printed.key[glyph], self.printed.font.item(glyph)
        if key == UNKNOWN:
            return True
        if font in self.text_fonts or (font, key) in self._proven:
            return False
        # A font that takes the trouble to name a Greek letter or an operator names the right one.
        code = self.printed.code.item(glyph)
        face = self.printed.fonts[font]
        variable = face.maths and key.isalpha() and key.isascii() and (face.style & Style.ITALIC or chr(code).isupper())
        return (code < 0x100 or 0xFB00 <= code <= 0xFB06) and not variable

    def is_body_text(self, line: Line) -> bool:
        return self.printed.font.item(line.start) == self.body_font and line.size > 0.95 * self.body_size

    def opens_caption(self, text: str) -> bool:
        label = _CAPTION_LABEL.match(text)
        return bool(label and label[1].lower() in self._caption_words)

    @cached_property
    def _caption_words(self) -> set[str]:
        """The words that open captions, as printed: the source may have them in another language."""
        placed = (unit.stretches[0] for unit in self._placement.units if unit.is_caption and unit.stretches)
        captions = (self.printed.text_in([self.printed.line_at(stretch.first)]) for stretch in placed)
        own = {label[1].lower() for text in captions if (label := _CAPTION_LABEL.match(text))}
        return own | {"figure", "fig", "table", "tab", "algorithm", "listing", "scheme"}

    @cached_property
    def byline(self) -> str:
        """The key of the source's authors and affiliations."""
        return "".join(key_of(content_of(block)) for block in self._document.blocks if block.part is Part.BYLINE)

    @cached_property
    def source_words(self) -> set[str]:
        """The words of the source's prose, folded."""
        runs = (run for block in self._document.blocks for run in content_of(block) if isinstance(run, Text))
        return {fold(word) for word in set(_WORD.findall(" ".join(run.text for run in runs)))}

    @cached_property
    def is_latin(self) -> bool:
        return 5 * sum(not word.isascii() for word in self.source_words) < len(self.source_words)

    @cached_property
    def words(self) -> set[str]:
        """The words of the source and the unbroken words of the print, folded. A compound is there pair by pair too."""
        printed = self.printed
        broken = printed.hyphen | np.roll(printed.hyphen, 1)
        # A digit spoils each half of a word that a line break cuts.
        codes = np.where(broken, ord("0"), printed.key_codes())
        shown = decode(np.insert(codes, printed.spaced.nonzero()[0], ord(" ")))
        text = " ".join(plain_text(content_of(block)) for block in self._document.blocks)
        words = {fold(word) for word in set(_WORD.findall(" ".join(set(f"{text} {shown}".split()))))}
        for parts in [word.split("-") for word in words if "-" in word]:
            words.update(parts, map("-".join, pairwise(parts)))
        return words


def _emphasis_votes(placement: Placement) -> dict[int, Counter[int]]:
    """For each font, the emphasis that the source gives its text."""
    votes: dict[int, Counter[int]] = defaultdict(Counter)
    printed = placement.printed
    for unit in placement.units:
        if not unit.stretches or not isinstance(unit.block, Paragraph):
            continue
        stretch, start = unit.stretches[0], 0
        for run in unit.block.content:
            key = key_of([run])
            glyph = stretch.first + start - stretch.start
            if isinstance(run, Text) and not run.generated and key[:1].isalpha() and printed.key.startswith(key, glyph):
                votes[printed.font.item(glyph)][run.style & (Style.BOLD | Style.ITALIC)] += 1
            start += len(key)
    return votes
