"""A label in the making, held glyph by glyph: whatever is printed on a page is then exactly what its label gets."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from dataset_builder.align.copying import ADDRESS, characters_of, line_joint, style_of
from dataset_builder.align.evidence import Evidence
from dataset_builder.document import Inline, Inlines, Math, Style, Text
from dataset_builder.folding import UNKNOWN
from dataset_builder.pdf.printed import Indices
from dataset_builder.writing_systems import has_unspaced

FORMULA = 32
"""Styles from this value up stand for a formula, by its number."""
EMPHASIS = int(Style.BOLD | Style.ITALIC)
SCRIPTS = int(Style.RAISED | Style.LOWERED)
_WIDEST_JUSTIFICATION = 0.7
"""In ems. Up to this, a gap in Chinese text only fills the line or sets off Latin letters."""
_STYLES = [Style(value) for value in range(FORMULA)]


@dataclass(frozen=True, slots=True, eq=False)
class Slice:
    """The part of a block that one page prints."""

    page: int
    glyphs: Indices
    content: Inlines
    copied: int
    """How many of its glyphs were spelled from the text layer."""
    reworded: int
    """How many of those are more than a citation, a number or a label."""
    indent: str
    """The white space that opens its first line."""


class Draft:
    def __init__(self, glyphs: Indices, evidence: Evidence) -> None:
        self.glyphs, self.evidence = glyphs, evidence
        count = len(glyphs)
        self.texts = [""] * count
        self.styles = np.zeros(count, np.int32)
        self.gaps: dict[int, str] = {}
        """What is written before a glyph: white space, or a hyphen that belongs to the word."""
        self.filled: set[int] = set()
        """The glyphs before which the page draws something that only the source can spell."""
        self.copied = np.zeros(count, bool)
        self.reworded = np.zeros(count, bool)
        self.formulas: list[Math] = []

    def copy(self, first: int, end: int, *, reworded: bool) -> bool:
        """Spell glyphs from the text layer. Returns whether that layer is sound there."""
        glyphs = self.glyphs[first:end]
        characters = self.texts[first:end] = characters_of(glyphs, self.evidence)
        self.styles[first:end] = [style_of(glyph, self.evidence) for glyph in glyphs.tolist()]
        self.copied[first:end] = True
        self.reworded[first:end] = reworded
        for position in (self.evidence.printed.spaced[glyphs].nonzero()[0] + first).tolist():
            self.space_as_printed(position)
        if (self.styles[first:end] & Style.CODE).any():
            # An address is only its text, in whatever font.
            opens = [position for position in range(first + 1, end) if self.gaps.get(position) == " "]
            for start, stop in pairwise([first, *opens, end]):
                if ADDRESS.search("".join(self.texts[start:stop])):
                    self.styles[start:stop] &= ~int(Style.CODE)
        return UNKNOWN not in characters

    def set_formula(self, first: int, end: int, math: Math) -> None:
        self.styles[first:end] = FORMULA + len(self.formulas)
        self.formulas.append(math)

    def space_as_printed(self, position: int) -> None:
        if not 0 < position < len(self.glyphs):
            return
        printed = self.evidence.printed
        last, glyph = self.glyphs.item(position - 1), self.glyphs.item(position)
        if self.breaks_line(position):
            self.gaps[position] = line_joint(last, glyph, self.evidence)
        else:
            spaced = printed.spaced[glyph] and self._is_space(last, glyph)
            self.gaps[position] = "_" if printed.underscored[glyph] else " " if spaced else ""

    def _is_space(self, last: int, glyph: int) -> bool:
        """Whether a gap is one. After a mark, an icon, an italic letter or a misplaced accent, it is not."""
        printed = self.evidence.printed
        em = printed.size.item(glyph)
        gap = (printed.left.item(glyph) - printed.right.item(last)) / em
        if printed.key[glyph] == ",":
            full_letter = not printed.shift[last] and printed.right[last] - printed.left[last] > 0.2 * em
            return bool(full_letter and 0.2 < gap < 0.6 and not printed.drawn[glyph])
        if has_unspaced(chr(printed.code[last]) + chr(printed.code[glyph])):
            return gap > _WIDEST_JUSTIFICATION
        return printed.key[glyph] != "." or gap > 0.2

    def breaks_line(self, position: int) -> bool:
        printed = self.evidence.printed
        one, other = printed.line_at(self.glyphs[position - 1]), printed.line_at(self.glyphs[position])
        return one is not other and (one.page != other.page or abs(one.base - other.base) > 0.8 * one.size)

    def slices(self) -> list[Slice]:
        printed = self.evidence.printed
        cuts = [0, len(self.glyphs)]
        if printed.page_at(self.glyphs.min()) != printed.page_at(self.glyphs.max()):
            pages = np.searchsorted(printed.page_starts, self.glyphs, "right")
            cuts[1:1] = ((pages[1:] != pages[:-1]).nonzero()[0] + 1).tolist()
        texts = self.texts.copy()
        for position, gap in self.gaps.items():
            if 0 < position < len(texts) and position not in cuts:
                texts[position] = gap + texts[position]
        return [self._slice(texts, first, end) for first, end in pairwise(cuts)]

    def _slice(self, texts: list[str], first: int, end: int) -> Slice:
        glyphs, printed = self.glyphs[first:end], self.evidence.printed
        styles = self.styles[first:end]
        bounds = [first, *((styles[1:] != styles[:-1]).nonzero()[0] + first + 1).tolist(), end]
        content: list[Inline] = []
        last = 0
        for start, stop in pairwise(bounds):
            style: int = self.styles.item(start)
            gap = self.gaps.get(start, "") if start > first else ""
            if gap:
                # A space takes only the emphasis that both of its sides have.
                shared = last & style & ~SCRIPTS if max(last, style) < FORMULA else 0
                content.append(Text(gap, _STYLES[shared if gap.isspace() else last % FORMULA]))
            if style >= FORMULA:
                content.append(self.formulas[style - FORMULA])
            else:
                content.append(Text("".join(texts[start:stop])[len(gap) :], _STYLES[style]))
            last = style
        if printed.hyphen[glyphs[-1]] and last < FORMULA and not texts[end - 1].endswith(("-", "‐", "–")):
            content.append(Text("-", _STYLES[last]))
        copied, reworded = (
            int(np.count_nonzero(self.copied[first:end])),
            int(np.count_nonzero(self.reworded[first:end])),
        )
        return Slice(
            printed.page_at(glyphs[0]),
            glyphs,
            tuple(content),
            copied,
            reworded,
            self.gaps.get(first, "").rpartition("\n")[2],
        )
