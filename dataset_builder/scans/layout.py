"""Group a page's lines into paragraphs, in the order in which they are read."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median

from dataset_builder.pdf.geometry import Rect, union
from dataset_builder.pdf.reading_order import reading_order
from dataset_builder.scans.reading import OcrLine, text_height

Column = list[OcrLine]
"""The lines that a paragraph has in one column."""

MAX_LOOSE_LINES = 1_500
"""The most lines that are grouped by their places alone, which takes quadratic time."""
_PROSE_WIDTH = 10
"""A line of prose is at least this many times as wide as it is high. A table's cell is seldom."""
_MARKER = re.compile(r"(?:\[\d{1,3}\]|\(?\d{1,3}[.)]|\(?[a-z]\)|[•◦▪■●*–-]) ")
_LONE_MARKER = re.compile(r"\[\d{1,3}\]|\d{1,3}[.:]|[•◦▪■●]")
_SENTENCE_ENDS = tuple(".!?:\"'”’)]。！？।؟")


def find_paragraphs(lines: Sequence[OcrLine]) -> list[list[Column]]:
    return _Layout(lines).paragraphs() if lines else []


def find_rows(lines: Sequence[OcrLine]) -> list[list[OcrLine]]:
    """The lines that stand side by side with no gutter between them."""
    return _Layout(lines).rows(lines) if len(lines) <= MAX_LOOSE_LINES else [[line] for line in lines]


class _Layout:
    def __init__(self, lines: Sequence[OcrLine]) -> None:
        self.lines, self.em = lines, text_height(lines)
        directions = [unicodedata.bidirectional(character) for line in lines for character in line.text]
        self.mirrored = directions.count("R") + directions.count("AL") > directions.count("L")

    def frame(self, line: OcrLine) -> Rect:
        """Its box on the page mirrored so that it reads from the left."""
        box = line.box
        return Rect(-box.right, box.top, -box.left, box.bottom) if self.mirrored else box

    def paragraphs(self) -> list[list[Column]]:
        grouped: dict[int | None, Column] = defaultdict(list)
        for line in self.lines:
            grouped[line.block].append(line)
        rows = self.rows(grouped.pop(None, []))
        loose = self._stacks([OcrLine(tuple(word for line in row for word in line.words)) for row in rows])
        # Loose lines come row by row across the columns, an order that must not count as evidence.
        blocks = [*grouped.values(), *sorted(loose, key=lambda stack: self.frame(stack[0]).left)]
        paragraphs: list[list[Column]] = []
        for block in reading_order([(block, union(map(self.frame, block))) for block in blocks]):
            first, *rest = self._split(block)
            if paragraphs and self._runs_on(paragraphs[-1][-1], first):
                paragraphs[-1].append(first)
            else:
                paragraphs.append([first])
            paragraphs += ([column] for column in rest)
        return paragraphs

    def rows(self, lines: Sequence[OcrLine]) -> list[list[OcrLine]]:
        frames = list(map(self.frame, lines))
        rows: list[list[OcrLine]] = []
        for line in sorted(lines, key=lambda line: self.frame(line).left):
            own = self.frame(line)
            ends = ((self.frame(row[-1]), row) for row in rows)
            level = [(end, row) for end, row in ends if -end.gap_y(own) > 0.6 * min(end.height, own.height)]
            end, row = max(level, key=lambda pair: pair[0].right, default=(own, []))
            marks = len(row) == 1 and _LONE_MARKER.fullmatch(row[0].text) and own.left - end.right < 4 * self.em
            if row and end.right < own.left + self.em and (marks or not self._is_gutter(end, own, frames)):
                row.append(line)
            else:
                rows.append([line])
        return rows

    def _is_gutter(self, before: Rect, after: Rect, frames: list[Rect]) -> bool:
        """Whether the gap goes on up or down the page, past several lines of prose."""
        needed = 2 if min(before.width, after.width) > 1.7 * _PROSE_WIDTH * self.em else 4
        # A gutter ends where the next column's lines start, and this one may be indented.
        near = (frame for frame in frames if frame.gap_y(after) < 6 * self.em)
        for x in {round(frame.left - 0.4 * self.em) for frame in near if before.right < frame.left <= after.left}:
            crossing = [frame.centre_y for frame in frames if frame.left < x < frame.right]
            top = max((y for y in crossing if y < after.centre_y), default=-1e9)
            bottom = min((y for y in crossing if y >= after.centre_y), default=1e9)
            prose = [f for f in frames if top < f.centre_y < bottom and f.width > _PROSE_WIDTH * self.em]
            if any(sum(frame.gap_x(side) < 0 for frame in prose) >= needed for side in (before, after)):
                return True
        return False

    def _stacks(self, lines: list[OcrLine]) -> list[Column]:
        """Lines of one size, each alone under the last."""
        lines = sorted(lines, key=lambda line: line.box.centre_y)
        above: list[list[int]] = []
        for index, line in enumerate(lines):
            near = [
                other
                for other in range(index)
                if lines[other].box.gap_x(line.box) < 0 and lines[other].box.gap_y(line.box) < 1.6 * self.em
            ]
            above.append([other for other in near if lines[other].box.bottom > lines[near[-1]].box.centre_y])
        stacks: list[Column] = []
        stack_of: list[Column] = []
        for line, own in zip(lines, above, strict=True):
            if len(own) == 1 and above.count(own) == 1 and _same_size(lines[own[0]], line):
                stack_of.append(stack_of[own[0]])
            else:
                stacks.append([])
                stack_of.append(stacks[-1])
            stack_of[-1].append(line)
        return stacks

    def _split(self, block: Column) -> Iterator[Column]:
        """Cut a block at each wider space, each item of a list, and each indented line after a sentence's end."""
        frames = list(map(self.frame, block))
        steps = [b.centre_y - a.centre_y for a, b in pairwise(frames)]
        leading = min(median(steps), min(steps) + 0.5 * self.em) if steps else 0
        right = max(frame.right for frame in frames)
        start = 0
        for index in range(1, len(block)):
            last, own = frames[index - 1], frames[index]
            following = frames[index + 1] if index + 1 < len(block) else last
            ended = block[index - 1].text.endswith(_SENTENCE_ENDS)
            indented = own.left > min(last.left, following.left) + 0.7 * self.em
            short = right - last.right > block[index].words[0].box.width + 2 * self.em
            hangs = following.left > own.left - 0.7 * self.em
            spaced = steps[index - 1] > max(leading, self.em) + 0.6 * self.em
            if _MARKER.match(block[start].text):
                opens = bool(_MARKER.match(block[index].text)) or (ended and short)
            else:
                opens = ended and (short or (indented and not hangs) or bool(_MARKER.match(block[index].text)))
            if spaced or opens:
                yield block[start:index]
                start = index
        yield block[start:]

    def _runs_on(self, before: Column, after: Column) -> bool:
        """Whether a sentence goes on at the head of the next column."""
        last, first = self.frame(before[-1]), self.frame(after[0])
        next_column = first.left > last.right - self.em and first.top < last.top
        full = len(before) > 1 and last.right > max(self.frame(line).right for line in before) - 3 * self.em
        unfinished = not before[-1].text.endswith(_SENTENCE_ENDS) and not after[0].text[:1].isupper()
        return next_column and full and unfinished and _same_size(before[-1], after[0])


def _same_size(one: OcrLine, other: OcrLine) -> bool:
    """By the width of a character, since a line's height depends on its letters."""
    widths = [
        sum(word.box.width for word in line.words) / len(line.text.replace(" ", "") or " ") for line in (one, other)
    ]
    return min(len(one.text), len(other.text)) < 8 or max(widths) < 1.45 * min(widths)
