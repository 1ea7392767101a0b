"""A page's free text, from which a table's cells are struck off row by row."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import inf

import numpy as np
from rapidfuzz.distance import Indel, LCSseq

from dataset_builder.align.misreadings import AS_READ
from dataset_builder.document import Cell, Math, Row, Text
from dataset_builder.folding import UNKNOWN
from dataset_builder.pdf.lines import Line
from dataset_builder.pdf.printed import Print, glyphs_of

_Ranges = list[tuple[int, int]]
_MOST_STARTS = 6
_ABOVE_SEED = 40
"""How many pixels the first row's cells may lie above the baseline at which the search starts."""


@dataclass(slots=True)
class PrintedRow:
    index: int
    cells: list[list[Line]]
    """Each cell's lines. There are none for a cell that is empty or was not found."""
    found: int
    """How many of the row's keys were found."""


class Sheet:
    def __init__(self, printed: Print, lines: list[Line], turn: int) -> None:
        """`turn` is the table's. Text that runs another way, as column heads may, is seen from there."""
        self.printed, self.turn = printed, turn
        glyphs, lengths = glyphs_of(lines), [len(line) for line in lines]
        self.glyphs: list[int] = glyphs.tolist()
        self.text = "".join(map(printed.key_of, lines))
        self._scanned = bool(lines and printed.pages[lines[0].page].scan)
        self._lines = [line if line.turn == turn else self._seen(line) for line in lines]
        self._line_of: list[int] = np.repeat(np.arange(len(lines)), lengths).tolist()
        self._line_stop: list[int] = np.repeat(np.cumsum(lengths), lengths).tolist()
        self._upright = np.repeat([line.turn == turn for line in lines], lengths)
        line_lefts = np.repeat([line.frame.left for line in self._lines], lengths)
        self._left: list[float] = np.where(self._upright, printed.left[glyphs], line_lefts).tolist()
        opens = printed.spaced[glyphs]
        opens[1:] |= np.diff(glyphs) != 1
        self._opens: list[bool] = [True, *opens[1:].tolist(), True]
        self._word_starts: list[int] = opens.nonzero()[0].tolist()
        self._words_by_initial: dict[str, list[int]] = defaultdict(list)
        for position in self._word_starts:
            self._words_by_initial[self.text[position]].append(position)
        self.start_at(0.0)

    def _seen(self, line: Line) -> Line:
        frame = line.box.turned(self.turn)
        return replace(line, turn=self.turn, base=frame.bottom, frame=frame)

    def start_at(self, base: float) -> None:
        self._used = bytearray(len(self.text))
        self._cursor = 0
        # Every cell of the next row lies under the floor. The bottom is the last row's lowest baseline.
        self._floor, self._bottom = base - _ABOVE_SEED, base

    def line(self, position: int) -> Line:
        return self._lines[self._line_of[position]]

    def occurrences(self, key: str) -> Iterator[int]:
        position = self.text.find(key)
        while position >= 0:
            if self._is_free(position, position + len(key)):
                yield position
            position = self.text.find(key, position + 1)

    def _is_free(self, start: int, stop: int) -> bool:
        return self._opens[start] and self._opens[stop] and self._used.find(1, start, stop) < 0

    def take_row(self, index: int, row: Row, keys: Sequence[str]) -> PrintedRow | None:
        """Strike off a row, if most of it is there."""
        cursor = self._cursor
        keys = [key.translate(AS_READ) for key in keys] if self._scanned else keys
        taken: _Ranges = []
        cells: list[list[Line]] = []
        left, upright = -inf, False
        found, sought, total = 0, 0, sum(map(len, keys))
        bases: list[float] = []
        for cell, key in zip(row.cells, keys, strict=True):
            ranges = self._find(cell, key, left, bases) if key else []
            lines = [line for start, stop in ranges for line in self._cut(start, stop)]
            for start, stop in ranges:
                self._used[start:stop] = b"\1" * (stop - start)
            if lines:
                self._cursor = ranges[0][1]
                shown = "".join(self.text[start:stop] for start, stop in ranges)
                left = lines[0].frame.left + 1
                found += len(key) if shown == key else LCSseq.similarity(sorted(shown), sorted(key))
                upright = upright or bool(self._upright[ranges[0][0]])
                bases += [lines[-1].base] if cell.rows == 1 else []
            taken += ranges
            cells.append(lines)
            sought += len(key)
            if 2 * (sought - found) > total:
                break
        if 2 * found < total or (found and not upright and index > 1):
            for start, stop in taken:
                self._used[start:stop] = bytes(stop - start)
            self._cursor = cursor
            return None
        if bases:
            self._floor, self._bottom = min(bases) + 1, max(bases)
        return PrintedRow(index, cells, found)

    def _cut(self, start: int, stop: int) -> Iterator[Line]:
        while start < stop:
            end = min(stop, self._line_stop[start])
            first = self.glyphs[start]
            line = self.printed.part_of(self.printed.line_at(first), first, self.glyphs[end - 1] + 1)
            yield line if line.turn == self.turn else self._seen(line)
            start = end

    def _find(self, cell: Cell, key: str, left: float, bases: list[float]) -> _Ranges:
        """A cell that lies right of `left`, in the row whose cells so far end on the baselines `bases`."""
        reach = inf if cell.rows > 1 else max(bases, default=self._bottom)

        def fits(position: int, ems: float = 1.2 if bases else 4) -> bool:
            line = self.line(position)
            return self._floor < line.base <= reach + ems * line.size and self._left[position] > left

        def rank(position: int) -> tuple[float, float]:
            line = self.line(position)
            return round((abs(line.base - bases[0]) if bases else line.base) / line.size), self._left[position]

        # Most PDFs draw a table cell by cell, so the next free text is the likeliest.
        cursor = self._used.find(0, self._cursor)
        follows = cursor >= 0 and fits(cursor, 30)
        if follows and self.text.startswith(key, cursor) and self._is_free(cursor, cursor + len(key)):
            return [(cursor, cursor + len(key))]
        any_order = any(isinstance(run, Math) for run in cell.content)
        # The typesetter may sort a list of citations.
        sortable = any_order or any(isinstance(run, Text) and run.generated for run in cell.content)
        if follows and sortable and (ranges := self._similar(key, cursor, any_order=True, needed=0.99)):
            return ranges
        if (position := min(filter(fits, self.occurrences(key)), key=rank, default=None)) is not None:
            return [(position, position + len(key))]
        for position in sorted(filter(fits, self._openings(key)), key=rank):
            if ranges := self._wrapped(key, position):
                return ranges
        if self._scanned and (ranges := self._stacked(key, sorted(filter(fits, self._line_starts()), key=rank))):
            return ranges
        if follows and (ranges := self._similar(key, cursor, any_order=any_order, needed=0.5)):
            return ranges
        # The last resort, for a cell that differs and is drawn out of turn, needs its first character to agree.
        alike = self._word_starts if any_order else self._words_by_initial.get(key[0], ())
        position = min((p for p in alike if not self._used[p] and fits(p)), key=rank, default=None)
        return [] if position is None else self._similar(key, position, any_order=any_order, needed=0.7)

    def _openings(self, key: str) -> Iterator[int]:
        """Where the rest of a line is the beginning of a key."""
        for position in self._words_by_initial.get(key[0], ()):
            stop = min(self._line_stop[position], position + len(key))
            if not self._used[position] and key.startswith(self.text[position:stop]) and self._is_free(position, stop):
                yield position

    def _wrapped(self, key: str, start: int) -> _Ranges:
        """Follow a cell down its lines, when the PDF draws other cells in between."""
        ranges = []
        position: int | None = start
        while position is not None:
            stop = min(self._line_stop[position], position + len(key))
            ranges.append((position, stop))
            key = key[stop - position :]
            if self.printed.hyphen[self.glyphs[stop - 1]]:
                key = key.removeprefix("-")
            if not key:
                return ranges
            above = next(self._cut(position, stop))
            position = next((p for p in self._openings(key) if self._goes_on(above, p, len(key))), None)
        return []

    def _line_starts(self) -> Iterator[int]:
        """Of the lines, or their ends, that are still free."""
        for position in self._word_starts:
            opens = not position or self._line_stop[position - 1] == position or self._used[position - 1]
            if opens and not self._used[position]:
                yield position

    def _stacked(self, key: str, starts: list[int]) -> _Ranges:
        """The lines under each other that are most like a key. OCR misreads too much to follow a cell exactly."""
        options: list[tuple[float, int, _Ranges]] = []
        for start in starts[:_MOST_STARTS]:
            ranges: _Ranges = []
            position: int | None = start
            while position is not None and sum(stop - at for at, stop in ranges) < len(key) + 2:
                ranges = [*ranges, (position, self._line_stop[position])]
                if self._used.find(1, *ranges[-1]) >= 0:
                    break
                text = "".join(self.text[at:stop] for at, stop in ranges)
                options.append((round(Indel.normalized_similarity(key, text), 1), -len(options), ranges))
                above = next(self._cut(*ranges[-1]))
                under = (p for p in self._line_starts() if self.line(p).base > above.base + 1)
                position = next((p for p in under if self._goes_on(above, p, len(key))), None)
        likeness, _, ranges = max(options, default=(0.0, 0, []))
        return ranges if likeness >= 0.7 else []

    def _goes_on(self, above: Line, position: int, length: int) -> bool:
        line = next(self._cut(position, min(self._line_stop[position], position + length)))
        if abs(line.base - above.base) < 1:
            return 0 < line.frame.left - above.frame.right < 3 * line.size
        return 0 < line.base - above.base < 2.6 * line.size and line.frame.gap_x(above.frame) < 0

    def _is_next_cell(self, position: int) -> bool:
        last, line = self.line(position - 1), self.line(position)
        return line.base < last.base + 1 and line.frame.left > last.frame.right

    def _similar(self, key: str, start: int, *, any_order: bool, needed: float) -> _Ranges:
        """The words from `start` on that are most like a key. Verification decides whether they will do."""
        wanted = "".join(sorted(key)) if any_order else key

        def likeness(stop: int) -> float:
            text = self.text[start:stop].replace(UNKNOWN, "")
            return float(Indel.normalized_similarity(wanted, "".join(sorted(text)) if any_order else text))

        limit = min(start + 2 * len(key) + 8, len(self.text))
        limit = min(limit + self.text.count(UNKNOWN, start, limit + 200), len(self.text))
        stops = [stop for stop in range(start + 1, limit + 1) if self._is_free(start, stop)]
        if not any_order:
            # Text further along the same baseline, past a wide gap, is the next cell's.
            beside = (s for s in stops if s == self._line_stop[s - 1] < len(self.text) and self._is_next_cell(s))
            stops = stops[: bisect_right(stops, next(beside, limit))]
        best = max(stops, key=lambda stop: likeness(stop) + 0.15 * (stop == self._line_stop[stop - 1]), default=None)
        return [(start, best)] if best and likeness(best) >= needed else []
