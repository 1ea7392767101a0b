"""Check a block against what OCR read in its place, and cut it at the page breaks.

The label is the source's alone. Where the print differs, its page is rejected, since OCR cannot be copied.
"""

from collections.abc import Iterator
from itertools import accumulate, groupby, pairwise

import numpy as np

from dataset_builder.align.draft import SCRIPTS, Slice
from dataset_builder.align.evidence import Evidence
from dataset_builder.align.house_style import SURE_OF_PUNCTUATION, HouseStyle, without_label_word
from dataset_builder.align.lining_up import Step, line_up
from dataset_builder.align.misreadings import Kind, Pair, is_illegible, is_speck, reads_as_formula, reads_as_word
from dataset_builder.align.placement import Fault
from dataset_builder.align.spelling import Formula, Spelling
from dataset_builder.align.units import key_of
from dataset_builder.document import Inline, Inlines, Style, Text
from dataset_builder.folding import fold
from dataset_builder.pdf.printed import Indices, Print
from dataset_builder.results import Reason

_KEYS_TO_A_SPECK = 150
"""Dust is rare. More differences in punctuation than one in so many keys are the print's own."""
_LONGEST_WORD = 200


def proofread(
    content: Inlines, glyphs: Indices, evidence: Evidence, lead: Inlines = ()
) -> tuple[list[Slice], list[Fault]]:
    """`lead` is a marker, which is checked but is no part of the slices."""
    shown = "".join([evidence.printed.key[glyph] for glyph in glyphs.tolist()])
    proof = _Proof((*lead, *without_label_word(content, shown)), glyphs, shown, evidence)
    return list(proof.slices(len(key_of(lead)))), proof.faults


def words_of(glyphs: Indices, printed: Print) -> list[tuple[str, float]]:
    """Each word's key and confidence."""
    words = np.split(glyphs, np.flatnonzero(printed.spaced[glyphs[1:]]) + 1) if len(glyphs) else []
    return [("".join(printed.key[glyph] for glyph in word), float(printed.confidence[word].min())) for word in words]


class _Proof:
    def __init__(self, content: Inlines, glyphs: Indices, shown: str, evidence: Evidence) -> None:
        self.glyphs, self.shown, self.evidence, self.printed = glyphs, shown, evidence, evidence.printed
        spelling = self.spelling = Spelling(content)
        self.pages: list[int] = (np.searchsorted(self.printed.page_starts, glyphs, "right") - 1).tolist()
        self.faults: list[Fault] = []
        self.kinds = [
            Kind.ILLEGIBLE if style & SCRIPTS or is_illegible(key, text, latin=evidence.is_latin) else Kind.PLAIN
            for key, text, style in zip(spelling.key, spelling.texts, spelling.styles.tolist(), strict=True)
        ]
        self.formulas = {formula.start: formula for formula in spelling.formulas if formula.stop > formula.start}
        for formula in spelling.formulas:
            self.kinds[formula.start : formula.stop] = [Kind.MATHS] * (formula.stop - formula.start)
        edges = {*spelling.gaps, *self.formulas, *(formula.stop for formula in spelling.formulas)}
        self.token_of = list(accumulate((at if at in edges else 0 for at in range(len(self.kinds))), max))
        """For each key, where its word or its formula starts."""
        self.steps = line_up(spelling.key, self.kinds, shown)
        self.tokens = self._tokens()
        self.style = HouseStyle(spelling, glyphs, shown, evidence)
        self._check()
        self.style.match_spaces(content, self.steps)

    def _tokens(self) -> list[int]:
        """For each step, its word or formula. A printed word that belongs to none has -1."""
        steps = self.steps
        tokens = [self.token_of[at] if at >= 0 else -1 for at, _ in steps]
        word_of = [*np.cumsum(self.printed.spaced[self.glyphs]).tolist(), -1]
        runs = (list(run) for is_added, run in groupby(range(len(steps)), lambda step: steps[step][0] < 0) if is_added)
        for added in runs:
            beside = [step for step in (added[0] - 1, added[-1] + 1) if 0 <= step < len(steps)]
            inside = len(beside) == 2 and tokens[beside[0]] == tokens[beside[1]]
            loose = [step for step in beside if self.kinds[steps[step][0]] is not Kind.PLAIN]
            for step in added:
                joined = [s for s in loose + beside if inside or word_of[steps[s][1]] == word_of[steps[step][1]]]
                tokens[step] = next((tokens[other] for other in joined + loose), -1)
        return tokens

    def _pair(self, step: Step) -> Pair:
        at, position = step
        source, kind = (self.spelling.key[at], self.kinds[at]) if at >= 0 else ("", Kind.PLAIN)
        if position < 0:
            return Pair(source, kind, "", 0.0)
        return Pair(source, kind, self.shown[position], self.printed.confidence.item(self.glyphs[position]))

    def _check(self) -> None:
        specks: list[tuple[Step, int]] = []
        passed = 0
        for token, run in groupby(zip(self.tokens, self.steps, strict=True), lambda pair: pair[0]):
            own = [step for _, step in run]
            if formula := self.formulas.get(token):
                self._check_formula(formula, own, passed)
            else:
                rest = self.style.settle(own)
                pairs = list(map(self._pair, rest))
                if token < 0 and not (len(pairs) < 3 and all(map(is_speck, pairs))):
                    self._fault(Reason.NOT_IN_SOURCE, own, passed)
                elif token >= 0 and not reads_as_word(pairs, self.evidence.source_words):
                    self._fault(Reason.TEXT_DIFFERS, own, passed)
                else:
                    specks += ((step, passed) for step in self._sure_specks(rest, pairs))
            passed += sum(position >= 0 for _, position in own)
        for step, place in specks if len(specks) > 1 + len(self.shown) // _KEYS_TO_A_SPECK else ():
            self._fault(Reason.TEXT_DIFFERS, [step], place)
        lost = [Reason.IMAGE_ONLY] if self.spelling.unreadable else []
        lost += [Reason.BAD_FORMULA for formula in self.spelling.formulas if formula.start == formula.stop]
        self.faults += [Fault(page, reason) for reason in lost for page in sorted(set(self.pages))]

    def _sure_specks(self, word: list[Step], pairs: list[Pair]) -> list[Step]:
        """The differences in the punctuation of a word that the engine is sure of. A hyphen may end a line."""
        glyphs = self.glyphs[[position for _, position in word if position >= 0]]
        if len(glyphs) and self.printed.confidence[glyphs].min() < SURE_OF_PUNCTUATION:
            return []
        broken = self.printed.hyphen[glyphs].any()
        both = zip(word, pairs, strict=True)
        return [step for step, pair in both if is_speck(pair) and not (broken and pair.source == "-")]

    def _check_formula(self, formula: Formula, own: list[Step], passed: int) -> None:
        positions = [position for _, position in own if position >= 0]
        words = words_of(self.glyphs[positions], self.printed)
        if formula.math.fault:
            self._fault(Reason.BAD_FORMULA, own, passed, formula.math.tex)
        elif len({self.pages[position] for position in positions}) > 1:
            self._fault(Reason.FORMULA_SPLIT, own, passed, formula.math.tex)
        elif not reads_as_formula(fold(formula.math.visible), words, self.evidence.source_words):
            self._fault(Reason.FORMULA_DIFFERS, own, passed, formula.math.tex)

    def _fault(self, reason: Reason, own: list[Step], passed: int, source: str = "") -> None:
        """Reject the pages of these steps' glyphs and of those on both sides. `passed` glyphs come before them."""
        keys, positions = ([place for place in side if place >= 0] for side in zip(*own, strict=True))
        source = source or (self.spelling.excerpt(keys[0], keys[-1] + 1) if keys else "")
        for page in sorted(set(self.pages[max(passed - 1, 0) : passed + len(positions) + 1])):
            glyphs = self.glyphs[[position for position in positions if self.pages[position] == page]]
            self.faults.append(Fault(page, reason, source, glyphs))

    def slices(self, skipped: int) -> Iterator[Slice]:
        bounds = [(0, skipped)]
        for index, (_, position) in enumerate(self.steps):
            if position > 0 and self.pages[position] != self.pages[position - 1]:
                bounds.append((position, max(self._cut(index, position), bounds[-1][1])))
        for (first, start), (end, stop) in pairwise([*bounds, (len(self.glyphs), len(self.kinds))]):
            content = list(self._runs(start, stop))
            broken = end < len(self.glyphs) and self.printed.hyphen[self.glyphs[end - 1]]
            if broken and content and isinstance(last := content[-1], Text) and last.text[-1:].isalpha():
                content.append(Text("-", last.style))
            indent = self.spelling.gaps.get(start, "").rpartition("\n")[2]
            yield Slice(self.pages[first], self.glyphs[first:end], tuple(content), 0, 0, indent)

    def _cut(self, index: int, position: int) -> int:
        """The key that opens a page. A word is cut only where the letters on both sides were read rightly."""
        at = next((at for at, _ in self.steps[index:] if at >= 0), len(self.kinds))
        if at == len(self.kinds):
            return at
        token = self.token_of[at]
        earlier = range(max(index - _LONGEST_WORD, 0), index)
        if all(self.steps[other][1] < 0 for other in earlier if self.tokens[other] == token):
            return token
        around = self.steps[max(index - 3, 0) : index + 2]
        if any(pair.source != pair.shown and pair.source + pair.shown != "-" for pair in map(self._pair, around)):
            self._fault(Reason.TEXT_DIFFERS, around, max(position - 1, 0))
        return token if token in self.formulas else at

    def _runs(self, start: int, stop: int) -> Iterator[Inline]:
        last = 0
        for at in range(start, stop):
            style = 0 if self.kinds[at] is Kind.MATHS else self.spelling.styles.item(at)
            if at > start and (gap := self.style.gaps.get(at)):
                yield Text(gap, Style(last & style & ~SCRIPTS))
            yield self.formulas[at].math if at in self.formulas else Text(self.style.texts[at], Style(style))
            last = style
