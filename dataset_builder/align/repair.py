"""Make a block say what its glyphs say, or name the reason why it cannot.

Structure, formulas and Unicode come from the source. Where matching text on both sides pins a difference down,
plain prose takes the printed form.
"""

from enum import Enum, auto

import numpy as np

from dataset_builder.align.copying import LIGATURES
from dataset_builder.align.differences import Comparison, Span
from dataset_builder.align.draft import EMPHASIS, FORMULA, SCRIPTS, Draft, Slice
from dataset_builder.align.evidence import Evidence
from dataset_builder.align.placement import Fault
from dataset_builder.align.proofreading import proofread
from dataset_builder.align.spelling import Formula, Spelling
from dataset_builder.align.symbols import carries_meaning, looks_like_maths, may_be_maths, prints_formula
from dataset_builder.align.typography import match_emphasis, match_forms, match_line_breaks, match_scripts, match_spaces
from dataset_builder.document import Inlines
from dataset_builder.folding import UNKNOWN
from dataset_builder.pdf.geometry import Rect
from dataset_builder.pdf.printed import Indices, ranges_of
from dataset_builder.results import Reason
from dataset_builder.writing_systems import is_hard_to_copy

_MOST_UNPRINTED = 40
_MOST_UNSOURCED = 120
"""How many keys one difference may drop from, or add to, running text."""


class Mode(Enum):
    PROSE = auto()
    HEADING = auto()
    CODE = auto()
    CELL = auto()
    """Only citations and marks may differ."""
    NOTE = auto()
    """Front and back matter, which the typesetter rewords."""
    REFERENCE = auto()


def reconcile(content: Inlines, glyphs: Indices, mode: Mode, evidence: Evidence) -> tuple[list[Slice], list[Fault]]:
    if evidence.printed.is_scanned(glyphs):
        return proofread(content, glyphs, evidence)
    repair = _Repair(content, glyphs, mode, evidence)
    return repair.draft.slices(), repair.faults


class _Repair:
    def __init__(self, content: Inlines, glyphs: Indices, mode: Mode, evidence: Evidence) -> None:
        self.glyphs, self.mode, self.evidence, self.printed = glyphs, mode, evidence, evidence.printed
        spelling = self.spelling = Spelling(content)
        draft = self.draft = Draft(glyphs, evidence)
        self.faults: list[Fault] = []
        self.shown = "".join(self.printed.key[first:end] for first, end in ranges_of(glyphs))
        self.source_of = np.full(len(glyphs), -1)
        """For each glyph of prose that equals the source, its key's position."""
        comparison = Comparison(spelling, glyphs, self.shown, evidence)
        self.glyph_of = np.full(len(spelling.key) + 1, -1)
        for start, stop, first, end in comparison.equal:
            draft.texts[first:end] = spelling.texts[start:stop]
            draft.styles[first:end] = spelling.styles[start:stop]
            self.source_of[first:end] = np.arange(start, stop)
            self.glyph_of[start:stop] = np.arange(first, end)
        for formula, span in comparison.formulas:
            self._take_formula(formula, span)
        positions: list[int] = self.glyph_of[list(spelling.gaps)].tolist()
        draft.gaps = {at: gap for at, gap in zip(positions, spelling.gaps.values(), strict=True) if at >= 0}
        for span in comparison.different:
            self._settle(span)
        self._check_unreadable()
        match_forms(draft, spelling, self.source_of, any_case=mode is Mode.REFERENCE)
        if mode is Mode.CODE:
            match_line_breaks(draft)
            return
        match_spaces(draft, self.source_of)
        if mode is not Mode.HEADING:
            match_scripts(draft, spelling, self.source_of)
            match_emphasis(draft, self.source_of)

    def _fault(self, reason: Reason, first: int, end: int, source: str) -> None:
        """Reject the pages of these glyphs or, if there are none, the pages on both sides of the place."""
        glyphs = self.glyphs[first:end]
        around = glyphs if end > first else self.glyphs[max(first - 1, 0) : first + 1]
        for page in range(self.printed.page_at(around.min()), self.printed.page_at(around.max()) + 1):
            start, stop = self.printed.page_starts[page : page + 2]
            self.faults.append(Fault(page, reason, source, glyphs[(glyphs >= start) & (glyphs < stop)]))

    def _take_formula(self, formula: Formula, span: Span) -> None:
        first, end, math = span.first, span.end, formula.math
        glyphs = self.glyphs[first:end]
        self.draft.set_formula(first, end, math)
        self.source_of[first:end] = -1
        self.glyph_of[formula.start : formula.stop] = -1
        if math.fault:
            self._fault(Reason.BAD_FORMULA, first, end, math.tex)
        elif first == end:
            self._fault(Reason.NOT_PRINTED, first, end, math.tex)
        elif not prints_formula(math, glyphs, self.evidence):
            self._fault(Reason.FORMULA_DIFFERS, first, end, math.tex)
        elif self.printed.page_at(glyphs[0]) != self.printed.page_at(glyphs[-1]):
            self._fault(Reason.FORMULA_SPLIT, first, end, math.tex)
        if end > first:
            self.glyph_of[formula.start] = first

    def _check_unreadable(self) -> None:
        lost = [(position, Reason.IMAGE_ONLY, "") for position, _ in self.spelling.unreadable]
        lost += [(f.start, Reason.BAD_FORMULA, f.math.tex) for f in self.spelling.formulas if f.start == f.stop]
        for position, reason, source in lost:
            first = min(int(self.glyph_of[:position].max(initial=-1)) + 1, len(self.glyphs))
            self._fault(reason, first, first, source)

    def _settle(self, span: Span) -> None:
        unsure = self.printed.unsure[self.glyphs[max(span.first - 1, 0) : span.end + 1]].any()
        if not unsure and self._source_is_right(span):
            self._keep_source(span)
            return
        start, stop, first, end = span
        draft, generated = self.draft, self.spelling.generated
        # A citation's brackets and separators are the typesetter's too, on whichever side the source has them.
        words = [position for position in range(start, stop) if self.spelling.key[position].isalnum()]
        expected = bool(generated[max(start - 2, 0) : stop + 2].any() and generated[words].all())
        if expected and not words and end - first > 3 and not generated[max(start - 1, 0) : stop + 1].any():
            expected = False
        sound = draft.copy(first, end, reworded=not expected)
        draft.space_as_printed(first)
        draft.space_as_printed(end)
        self._inherit_style(first, end)
        reason = Reason.UNSOUND_TEXT if unsure or not sound else self._objection(span, expected=expected)
        if reason:
            self._fault(reason, first, end, self.spelling.excerpt(start, stop))

    def _source_is_right(self, span: Span) -> bool:
        """Whether the difference lies in the text layer alone, and the eye sees what the source says."""
        start, stop, first, end = span
        source, glyphs = self.spelling.key[start:stop], self.glyphs[first:end].tolist()
        if not source:
            return False
        if not glyphs:
            if source == "-":
                return first > 0 and bool(self.printed.hyphen[self.glyphs[first - 1]])
            if source == "_":
                # TeX draws it as a rule, which leaves a gap in the text layer.
                return first == len(self.glyphs) or bool(self.printed.spaced[self.glyphs[first]])
            if is_hard_to_copy(source):
                return False  # here three keys are a word, and ink beside a line may be a vowel's overhang
            small = source in LIGATURES or (len(source) <= 3 and not (source.isascii() and source.isalnum()))
            # The box that ends a proof stands at the far end of its line.
            return small and self._drawn_at(first, ems=45 if source == "□" and first == len(self.glyphs) else 0.8)
        if not all(map(self.evidence.is_doubtful, glyphs)):
            return False
        if set(self.shown[first:end]) == {UNKNOWN}:
            return len(source) <= 3 * len(glyphs)
        symbols = not any(key.isascii() and key.isalnum() for key in source)
        return (
            symbols
            and len(source) <= len(glyphs) + 2
            and len(glyphs) <= len(source) + 1
            and not self._amid_own_font(span)
        )

    def _amid_own_font(self, span: Span) -> bool:
        """A font that spells a neighbouring letter rightly is no symbol font."""
        font = self.printed.font[self.glyphs[span.first]]
        beside = [at for at in (span.first - 1, span.end) if 0 <= at < len(self.glyphs) and self.source_of[at] >= 0]
        return any(self.printed.font[self.glyphs[at]] == font and self.shown[at].isalnum() for at in beside)

    def _drawn_at(self, position: int, ems: float = 0.8) -> bool:
        """Whether the page shows something, between two of the block's glyphs, that its text layer lacks."""
        printed = self.printed
        after = self.glyphs[position : position + 1].tolist()
        before = self.glyphs[max(position - 1, 0) : position].tolist()
        if after and printed.drawn[after[0]]:
            return True
        for glyph, side in [*((glyph, 1) for glyph in before), *((glyph, -1) for glyph in after)]:
            line = printed.line_at(glyph)
            edge = printed.right.item(glyph) if side > 0 else printed.left.item(glyph)
            near, far = sorted((edge + 2 * side, edge + ems * line.size * side))
            strip = Rect(near, line.base - 0.6 * line.size, far, line.base - 0.15 * line.size).turned(-line.turn)
            if self.mode is not Mode.CELL and printed.pages[line.page].graphics.drawn_in(strip):
                return True
        return False

    def _keep_source(self, span: Span) -> None:
        start, stop, first, end = span
        draft, spelling = self.draft, self.spelling
        text, gap = spelling.excerpt(start, stop), spelling.gaps.get(start, "")
        if end > first:
            draft.texts[first] = text
            draft.styles[first:end] = spelling.styles[start]
            draft.gaps[first] = gap
        elif first == len(self.glyphs) or (not gap and first and draft.styles[first - 1] < FORMULA):
            draft.texts[first - 1] += gap + text
        elif draft.styles[first] < FORMULA:
            draft.texts[first] = text + draft.gaps.get(first, "") + draft.texts[first]
            draft.gaps[first] = gap
        else:
            draft.gaps[first] = gap + text + draft.gaps.get(first, "")
        if first == end:
            draft.filled.add(first)

    def _inherit_style(self, first: int, end: int) -> None:
        """A font's name may not tell its style, but the source does for the text beside it in the same font."""
        fonts, styles = self.printed.font[self.glyphs[first:end]], self.draft.styles[first:end]
        for beside in (first - 1, end):
            if 0 <= beside < len(self.glyphs) and self.source_of[beside] >= 0:
                same = (fonts == self.printed.font[self.glyphs[beside]]) & (styles & SCRIPTS == 0)
                styles[same] = styles[same] & EMPHASIS | self.draft.styles[beside] & ~SCRIPTS
        if self.mode in (Mode.HEADING, Mode.CODE):
            styles &= ~EMPHASIS

    def _objection(self, span: Span, *, expected: bool) -> Reason | None:
        start, stop, first, end = span
        loose = self.mode in (Mode.NOTE, Mode.REFERENCE)
        # One symbol for another is a converter's slip with a font encoding, not a formula.
        swap = stop - start == end - first == 1 and not carries_meaning(self.spelling.key[start])
        if looks_like_maths(self.glyphs[first:end], self.evidence, lenient=loose or swap or self.mode is Mode.CODE):
            return Reason.NOT_IN_SOURCE
        if self._extends_formula(span) and not expected:
            return Reason.FORMULA_DIFFERS
        worded = not expected and self.mode in (Mode.PROSE, Mode.HEADING)
        added_number = 0 < start == stop and self.mode is Mode.PROSE and any(map(str.isdigit, self.shown[first:end]))
        if worded and (added_number or may_be_maths(self.glyphs[first:end], self.evidence)):
            return Reason.NOT_IN_SOURCE
        if first == end and stop - start > 3 and not expected and self._drawn_at(first):
            return Reason.NOT_PRINTED
        if self.mode is Mode.CELL:
            changed = self.spelling.key[start:stop] + self.shown[first:end]
            harmless = not any(carries_meaning(key) or key in ".," for key in changed) and len(changed) < 3
            return None if expected or harmless else Reason.TABLE_DIFFERS
        if worded and is_hard_to_copy(self.spelling.key[start:stop] + self.shown[first:end]):
            return Reason.TEXT_DIFFERS
        if self.mode is Mode.HEADING and end - first > _MOST_UNSOURCED / 2 and not expected:
            return Reason.TEXT_DIFFERS
        unprinted = int(np.count_nonzero(~self.spelling.generated[start:stop]))
        if not loose and (unprinted > _MOST_UNPRINTED or end - first > _MOST_UNSOURCED * (4 if expected else 1)):
            return Reason.TEXT_DIFFERS
        return None

    def _extends_formula(self, span: Span) -> bool:
        """Whether printed symbols that the source lacks hang on to a formula."""
        draft, first, end = self.draft, span.first, span.end
        if (
            self.mode is Mode.CODE
            and self.shown[first:end].rstrip(":.").isdecimal()
            and (not first or draft.breaks_line(first))
        ):
            return False  # a line's number
        joints = ((first, first - 1, first), (end, end, end - 1)) if end > first else ()
        return any(
            0 <= other < len(self.glyphs)
            and draft.styles[other] >= FORMULA
            and carries_meaning(self.shown[own])
            and (not draft.gaps.get(joint) or not self.shown[own].isalpha())
            for joint, other, own in joints
        )
