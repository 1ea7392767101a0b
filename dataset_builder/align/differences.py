"""Compare a block's key with its printed key: what is equal, what differs, and where each formula stands."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from rapidfuzz.distance import Indel, Postfix, Prefix

from dataset_builder.align.evidence import Evidence
from dataset_builder.align.spelling import Formula, Spelling
from dataset_builder.align.symbols import carries_meaning, prints_formula
from dataset_builder.folding import UNKNOWN
from dataset_builder.pdf.printed import Indices

_SOLID = 4
"""A shorter match between two differences is likely to be chance."""
_NEAREST_CUTS = 8


class Span(NamedTuple):
    """Source keys `start` to `stop` against the block's glyphs `first` to `end`."""

    start: int
    stop: int
    first: int
    end: int


class Comparison:
    def __init__(self, spelling: Spelling, glyphs: Indices, shown: str, evidence: Evidence) -> None:
        self._spelling, self._glyphs, self._shown, self._evidence = spelling, glyphs, shown, evidence
        self.equal: list[Span] = []
        self.different: list[Span] = []
        self.formulas: list[tuple[Formula, Span]] = []
        whole = Span(0, len(spelling.key), 0, len(shown))
        pending = [formula for formula in spelling.formulas if formula.stop > formula.start]
        start = first = 0
        for region in [
            *self._widened(self._differences(whole), pending),
            whole._replace(start=whole.stop, first=whole.end),
        ]:
            while pending and pending[0].stop <= region.start:
                formula = pending.pop(0)
                at = first + formula.start - start
                self.formulas.append(
                    (formula, Span(formula.start, formula.stop, at, at + formula.stop - formula.start))
                )
            self._add_equal(start, region.start, first)
            inside = []
            while pending and pending[0].start < region.stop:
                inside.append(pending.pop(0))
            self._resolve(region, inside)
            start, first = region.stop, region.end
        self.different.sort()

    def _add_equal(self, start: int, stop: int, first: int) -> None:
        if stop > start:
            self.equal.append(Span(start, stop, first, first + stop - start))

    def _differences(self, span: Span) -> Iterator[Span]:
        source, shown = self._spelling.key[span.start : span.stop], self._shown[span.first : span.end]
        if source == shown:
            return
        start = first = matched = 0
        blocks = Indel.opcodes(source, shown).as_matching_blocks()
        for (a, b, size), following in pairwise([*blocks, blocks[-1]]):
            beside = max(a - start, b - first, following.a - a - size, following.b - b - size)
            if 0 < size < min(_SOLID, beside):
                continue
            left, right = source[start:a], shown[first:b]
            head = Prefix.similarity(left, right)
            tail = Postfix.similarity(left[head:], right[head:])
            if left != right:
                found = Span(
                    span.start + start + head, span.start + a - tail, span.first + first + head, span.first + b - tail
                )
                yield self._slid_to_word(found, head + matched)
            matched = size
            start, first = a + size, b + size

    def _slid_to_word(self, span: Span, room: int) -> Span:
        """Added or dropped text that ends as the text before it does could lie earlier. Make it whole words."""
        start, stop, first, end = span
        if start == stop:
            text, low, high = self._shown, first, end
        elif first == end:
            text, low, high = self._spelling.key, start, stop
        else:
            return span
        for shift in range(min(room, _SOLID * 2) + 1):
            if all(self._parts_words(at - shift, printed=start == stop) for at in (low, high)):
                return Span(start - shift, stop - shift, first - shift, end - shift)
            if low == shift or text[low - shift - 1] != text[high - shift - 1]:
                break
        return span

    def _parts_words(self, at: int, *, printed: bool) -> bool:
        if printed:
            return at in (0, len(self._shown)) or bool(self._evidence.printed.spaced[self._glyphs[at]])
        return at in (0, len(self._spelling.key)) or at in self._spelling.gaps

    def _widened(self, differences: Iterator[Span], formulas: list[Formula]) -> list[Span]:
        """A difference that touches a formula takes in the whole of it."""
        regions: list[Span] = []
        index = 0
        for start, stop, first, end in differences:
            while index < len(formulas) and formulas[index].stop < start:
                index += 1
            low, high = start, stop
            for formula in formulas[index:]:
                if formula.start > stop:
                    break
                low, high = min(low, formula.start), max(high, formula.stop)
            if regions and low <= regions[-1].stop:
                low, first = regions[-1].start, regions.pop().first
            else:
                first -= start - low
            regions.append(Span(low, high, first, end + high - stop))
        return regions

    def _resolve(self, region: Span, formulas: list[Formula]) -> None:
        if not formulas:
            start, first = region.start, region.first
            for difference in self._differences(region):
                self._add_equal(start, difference.start, first)
                self.different.append(difference)
                start, first = difference.stop, difference.end
            self._add_equal(start, region.stop, first)
            return
        # Peel from the left: the prose before the first formula says best where that formula starts.
        for index, formula in enumerate(formulas):
            span = self._locate(formula, region, last=index == len(formulas) - 1)
            self.formulas.append((formula, span))
            self._resolve(Span(region.start, formula.start, region.first, span.first), [])
            region = Span(formula.stop, region.stop, span.end, region.end)
        self._resolve(region, [])

    def _locate(self, formula: Formula, region: Span, *, last: bool) -> Span:
        """The glyphs of a region that print a formula, and leave the text on either side best matched."""
        key, shown = self._spelling.key, self._shown
        before, after = key[region.start : formula.start], key[formula.stop : region.stop]
        wanted = "".join(sorted(key[formula.start : formula.stop]))
        exact_first, exact_end = min(region.first + len(before), region.end), max(region.end - len(after), region.first)
        if last and exact_first <= exact_end and self._fits_exactly(formula, region, exact_first, exact_end):
            return Span(formula.start, formula.stop, exact_first, exact_end)
        printed = self._evidence.printed
        glyphs = self._glyphs[region.first : region.end]
        opens = printed.spaced[glyphs]
        opens[1:] |= printed.font[glyphs[1:]] != printed.font[glyphs[:-1]]
        cuts = [region.first, *(opens[1:].nonzero()[0] + region.first + 1).tolist(), region.end]
        firsts = {exact_first, max(exact_end - len(wanted), region.first)}
        firsts |= {cut for target in list(firsts) for cut in _nearest(cuts, target)}
        leads = sorted((Indel.distance(before, shown[region.first : first]), first) for first in firsts)
        # Fences and big operators may print as many glyphs, or as none.
        lengths = {len(wanted), sum(map(carries_meaning, wanted))}
        options = []
        for lead, first in leads[:_NEAREST_CUTS]:
            if lead > leads[0][0] + 6 and first + len(wanted) != exact_end:
                continue
            plain_end = min(first + len(wanted), region.end)
            targets = (first + length + shown.count(UNKNOWN, first, plain_end) for length in lengths)
            for end in {plain_end, exact_end, *(cut for target in targets for cut in _nearest(cuts, target))}:
                if end >= first:
                    inner = shown[first:end].replace(UNKNOWN, "")
                    cost = lead + 1.1 * Indel.distance(wanted, "".join(sorted(inner)))
                    options.append((cost + Indel.distance(after, shown[end : region.end]), first, end))
        options.sort()
        proven = (o for o in options[:4] if prints_formula(formula.math, self._glyphs[o[1] : o[2]], self._evidence))
        _, first, end = next(proven, options[0])
        return Span(formula.start, formula.stop, first, end)

    def _fits_exactly(self, formula: Formula, region: Span, first: int, end: int) -> bool:
        """Whether the prose around the formula is equal, and nothing but the formula is left for the rest."""
        key, shown, printed = self._spelling.key, self._shown, self._evidence.printed
        if (key[region.start : formula.start], key[formula.stop : region.stop]) != (
            shown[region.first : first],
            shown[end : region.end],
        ):
            return False
        own = key[formula.start : formula.stop]
        for edge in (first, end - 1) if end > first else ():
            glyph = self._glyphs.item(edge)
            punctuation = shown[edge] not in own and not carries_meaning(shown[edge]) and shown[edge] in ".,;:()[]"
            if punctuation and not self._evidence.is_doubtful(glyph) and not printed.fonts[printed.font[glyph]].maths:
                return False
        return prints_formula(formula.math, self._glyphs[first:end], self._evidence)


def _nearest(cuts: list[int], target: int) -> list[int]:
    index = bisect_left(cuts, target)
    return cuts[max(index - _NEAREST_CUTS // 2, 0) : index + _NEAREST_CUTS // 2]
