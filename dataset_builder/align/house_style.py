"""Set the source's own words in the style that a scan shows: `Fig. 2.` for `Figure 2`, `[7, 8]` for `[7], [8]`.

Only what a typesetter decides may change: a label's length, the punctuation of numbers and citations, spaces, and
capitals. OCR chooses among these forms. No letter or digit comes from it.
"""

import re
from dataclasses import replace
from itertools import accumulate, groupby, pairwise

from dataset_builder.align.draft import SCRIPTS
from dataset_builder.align.evidence import Evidence
from dataset_builder.align.lining_up import Step
from dataset_builder.align.misreadings import GUESSED
from dataset_builder.align.spelling import Spelling
from dataset_builder.align.units import key_of
from dataset_builder.document import Inlines, Text
from dataset_builder.folding import fold
from dataset_builder.pdf.printed import Indices

SURE_OF_PUNCTUATION = 0.7
"""Tesseract rates a word low when it doubts a comma, and not only a letter."""
_WORDED_LABEL = re.compile(r"([^\W\d]{5,})\s+([A-Z])\b")
_NUMBERS = re.compile(r"[0-9]{1,4}(?:,[0-9]{1,4}){2,}")
_STOPS = (".", ":")


def without_label_word(content: Inlines, shown: str) -> Inlines:
    """LaTeXML heads an appendix `Appendix A`, where most classes print the letter alone."""
    first = content[0] if content else None
    if not (isinstance(first, Text) and first.generated and (label := _WORDED_LABEL.match(first.text))):
        return content
    unprinted = shown.startswith(fold(label[2])) and not fold(label[1]).startswith(shown[:3])
    return (replace(first, text=first.text[label.start(2) :]), *content[1:]) if unprinted else content


class HouseStyle:
    def __init__(self, spelling: Spelling, glyphs: Indices, shown: str, evidence: Evidence) -> None:
        self._spelling, self._glyphs, self._shown, self._evidence = spelling, glyphs, shown, evidence
        self.texts, self.gaps = spelling.texts.copy(), spelling.gaps.copy()
        """What the label has for each key, and before it."""
        printed = evidence.printed
        letters = [character for code in printed.code[glyphs].tolist() if (character := chr(code)).isalpha()]
        if len(letters) > 4 and all(map(str.isupper, letters)):
            self.texts = [text.upper() for text in self.texts]

    def settle(self, word: list[Step]) -> list[Step]:
        """Restyle one word. Returns the steps that are still to be checked."""
        keys = [at for at, _ in word if at >= 0]
        positions = [position for _, position in word if position >= 0]
        if not keys or not positions:
            return word
        confidence = self._evidence.printed.confidence[self._glyphs[positions]].min()
        sure = confidence >= SURE_OF_PUNCTUATION
        shown = "".join(self._shown[position] for position in positions)
        if (sure and self._abbreviate(keys, shown)) or self._make_ranges(keys, shown):
            return []
        key, generated = self._spelling.key, self._spelling.generated
        # A bracket is too large to be overlooked, even in a doubtful word.
        droppable = "[](),;:." if sure else "[]()" if confidence > GUESSED else ""
        lacking = [at for at, position in word if position < 0 and key[at] in droppable]
        lacking = [at for at in lacking if generated[max(at - 1, 0) : at + 2].any()]
        for at in lacking:
            self.texts[at] = ""
        rest = [step for step in word if step[0] not in lacking]
        at, position = rest[-1]
        if generated[keys].all() and position >= 0 and (stop := self._shown[position]) in _STOPS:
            if at < 0 and key[keys[-1]].isalnum() and (sure or stop == ":"):
                self.texts[keys[-1]] += stop
                return rest[:-1]
            if at >= 0 and key[at] in _STOPS and sure:
                self.texts[at] = stop
                return rest[:-1]
        return rest

    def _abbreviate(self, keys: list[int], shown: str) -> bool:
        source, short = self._spelling.key[keys[0] : keys[-1] + 1], shown.removesuffix(".")
        if not (1 < len(short) < len(shown) < len(source) and source.isalpha() and source.startswith(short)):
            return False
        if not (self._spelling.generated[keys].all() or self._evidence.opens_caption(f"{source} 1")):
            return False
        self.texts[keys[len(short)] : keys[-1] + 1] = [".", *[""] * (len(source) - len(shown))]
        return True

    def _make_ranges(self, keys: list[int], shown: str) -> bool:
        """`[3–5]` for `[3,4,5]`."""
        source = self._spelling.key[keys[0] : keys[-1] + 1]
        if not (self._spelling.generated[keys].any() and (listed := _NUMBERS.search(source))):
            return False
        numbers = enumerate(listed[0].split(","))
        runs = [[number for _, number in run] for _, run in groupby(numbers, lambda pair: int(pair[1]) - pair[0])]
        ranges = ",".join(f"{run[0]}–{run[-1]}" if len(run) > 2 else ",".join(run) for run in runs)
        if source[: listed.start()] + fold(ranges) + source[listed.end() :] != shown:
            return False
        self.texts[keys[0] + listed.start() : keys[0] + listed.end()] = [ranges, *[""] * (len(listed[0]) - 1)]
        return True

    def match_spaces(self, content: Inlines, steps: list[Step]) -> None:
        """Sources leave stray spaces inside brackets, and none between elements that the typesetter parts."""
        printed, key = self._evidence.printed, self._spelling.key
        joints = set(accumulate(len(key_of([run])) for run in content))
        read = [(at, position) for at, position in steps if min(at, position) >= 0 and key[at] == self._shown[position]]
        for (before, last), (at, position) in pairwise(read):
            closes = key[before] in "([" or key[at] in ".,;:)]"
            if (
                not (closes or at in joints)
                or any(self.texts[before + 1 : at])
                or not (self.texts[before] and self.texts[at])
            ):
                continue
            one, other = self._glyphs[[last, position]]
            if not printed.spaced[self._glyphs[last + 1 : position + 1]].any():
                if "\n" not in self.gaps.get(at, "\n") and (closes or not key[before : at + 1].isalpha()):
                    del self.gaps[at]
            elif at not in self.gaps and key[at].isalpha() and (key[before].isalpha() or key[before] in ".,;:"):
                level = not (self._spelling.styles[before : at + 1] & SCRIPTS).any()
                if level and printed.line_at(one) is printed.line_at(other):
                    self.gaps[at] = " "
