"""Give the lines that no unit claimed to the block that the layout joins them to, or group them into paragraphs."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby, pairwise, starmap

import numpy as np

from dataset_builder.align.evidence import Evidence
from dataset_builder.align.placement import FREE, Placement
from dataset_builder.align.units import Unit
from dataset_builder.document import Equation, Footnote, Heading, Listing, Style, Table
from dataset_builder.folding import UNKNOWN
from dataset_builder.pdf.geometry import Rect, union
from dataset_builder.pdf.lines import Line
from dataset_builder.pdf.printed import Print, glyphs_of

TAG = re.compile(r"[(\[]([a-z]{0,4}[.-]?\d[\w.'-]{0,7}|[*†‡]{1,3}|[ivx]{1,4})[)\]]")
"""An equation's number, as a key."""
_LABEL = re.compile(r"\[\w[\w+]{0,9}\]|\d{1,3}\.(?!\d)")
_FIELD = re.compile(r"[A-Z][a-z]+(?: \w+)?: ")
_YEAR = re.compile(r"(?:1[6-9]|20)\d\d")


@dataclass(slots=True, eq=False)
class TextRow:
    """Lines side by side on one baseline."""

    lines: list[Line]
    first_unit: Unit | None
    last_unit: Unit | None
    frame: Rect = field(init=False)
    main: Line = field(init=False)

    def __post_init__(self) -> None:
        self.frame = union(line.frame for line in self.lines) if len(self.lines) > 1 else self.lines[0].frame
        self.main = max(self.lines, key=len)


@dataclass(slots=True, eq=False)
class Leftover:
    """A printed paragraph of which the source has no part."""

    rows: list[TextRow]
    reference: bool = False

    @property
    def lines(self) -> list[Line]:
        return [line for row in self.rows for line in row.lines]


def gather_leftovers(placement: Placement, evidence: Evidence) -> list[Leftover]:
    leftovers: list[Leftover] = []
    last_reference: Unit | Leftover | None = None
    for page in range(len(placement.printed.pages)):
        if placement.free_on(page, page):
            _attach_beside(placement, page)
        if not placement.free_on(page, page):
            units = (placement.unit_of(line) for line in reversed(placement.lines_on(page)))
            last_reference = next((unit for unit in units if unit and unit.is_reference), None)
            continue
        for stack in _stacks(list(_rows(placement, page))):
            if all(row.first_unit for row in stack):
                units = (row.last_unit for row in reversed(stack))
                last_reference = next((unit for unit in units if unit and unit.is_reference), last_reference)
            else:
                last_reference = _Stack(placement, evidence, stack).settle(leftovers, last_reference)
    return leftovers


def _attach_beside(placement: Placement, page: int) -> None:
    """Markers, numbers, punctuation and pieces of formulas belong to the text on their own level."""
    lines = placement.lines_on(page)
    _attach_enclosed(placement, lines)
    for step in (1, -1):
        ordered = lines[::step]
        for index, (held, line) in enumerate(pairwise(ordered), 1):
            unit = placement.unit_of(held)
            if not unit or placement.unit_of(line) or not _beside(placement, unit, held, line):
                continue
            rival = ordered[index + 1] if step > 0 and index + 1 < len(ordered) else None
            if rival and (other := placement.unit_of(rival)) and other is not unit:
                nearer = line.frame.distance(rival.frame) < line.frame.distance(held.frame) - 0.1 * line.size
                if (
                    nearer
                    and not TAG.fullmatch(placement.printed.key_of(line))
                    and _beside(placement, other, rival, line)
                ):
                    continue
            placement.give(unit.number, line.start, line.stop)
    for line in lines:
        if not placement.unit_of(line):
            _attach_to_nearest(placement, line, lines)


def _attach_enclosed(placement: Placement, lines: list[Line]) -> None:
    """Short lines that are drawn amid a block's lines, and lie amid them, are scraps of its formulas."""
    held = [(index, unit) for index, line in enumerate(lines) if (unit := placement.unit_of(line))]
    for (first, unit), (last, other) in pairwise(held):
        if unit is other and last > first + 1 and not isinstance(unit.block, Table):
            area = union((lines[first].frame, lines[last].frame))
            for line in lines[first + 1 : last]:
                if len(line) < 12 and area.height < 8 * lines[first].size and area.gap_y(line.frame) < line.size:
                    placement.give(unit.number, line.start, line.stop)


def _beside(placement: Placement, unit: Unit, held: Line, line: Line) -> bool:
    if isinstance(unit.block, Table) or held.turn != line.turn:
        return False
    gap_x, gap_y = held.frame.gap_x(line.frame), held.frame.gap_y(line.frame)
    em = min(held.size, line.size)
    if isinstance(unit.block, Equation):
        if set(placement.printed.key_of(line)) == {UNKNOWN}:
            return max(gap_x, gap_y) < 6 * em  # a piece of a tall delimiter
        wordy = sum(map(str.isalpha, placement.printed.key_of(line))) > 12
        return gap_y < (-0.3 if wordy else 1.0) * em and gap_x < 40 * em
    if isinstance(unit.block, Listing) and unit.block.floating and len(line) < 30 and max(gap_x, gap_y) < 0.6 * em:
        return True
    if (
        unit.has_maths
        and len(line) <= 8
        and line.size < 0.85 * max(held.size, line.size)
        and max(gap_x, gap_y) < 0.5 * em
    ):
        return True  # the limit of a sum
    return gap_y < -0.3 * em and gap_x < (40 if isinstance(unit.block, Listing) or len(line) < 3 else 4) * em


def _attach_to_nearest(placement: Placement, line: Line, lines: list[Line]) -> None:
    """Some PDFs draw equation numbers, bullets and odd symbols apart from the text that they belong to."""
    tag = bool(TAG.fullmatch(placement.printed.key_of(line)))
    if len(line) > 6 and not tag:
        return
    options = []
    for other in lines:
        if other.turn == line.turn and other.frame.gap_y(line.frame) < 0 and (unit := placement.unit_of(other)):
            gap = other.frame.gap_x(line.frame) / line.size
            if isinstance(unit.block, Equation):
                reach = 40.0 if tag else 1.0
            elif isinstance(unit.block, Table) or abs(other.base - line.base) > 0.6 * other.size:
                continue
            else:
                opens = other.start <= unit.stretches[0].first < other.stop and line.frame.left < other.frame.left
                reach = 2.5 if opens else 0.5
            if gap < reach:
                options.append((gap, other.start, other, unit))
    if options:
        *_, other, unit = min(options, key=lambda option: option[:2])
        earlier = np.count_nonzero(placement.printed.left[other.start : other.stop] < line.frame.left)
        placement.splice(unit, line, other.start + int(earlier))


def _rows(placement: Placement, page: int) -> Iterator[TextRow]:
    row: list[Line] = []
    for line in [*placement.lines_on(page), None]:
        if row and not (line and _same_row(placement, row[-1], line)):
            yield TextRow(row, placement.unit_of(row[0]), placement.unit_of(row[-1]))
            row = []
        row += [line] if line else []


def _same_row(placement: Placement, last: Line, line: Line) -> bool:
    alike = (placement.owner[last.start] == FREE) == (placement.owner[line.start] == FREE)
    level = last.turn == line.turn and abs(last.base - line.base) < 0.6 * max(last.size, line.size)
    return bool(alike and level and -line.size < line.frame.left - last.frame.right < 5 * line.size)


def _stacks(rows: list[TextRow]) -> Iterator[list[TextRow]]:
    """Rows of one size, each close under the last."""
    stack: list[TextRow] = []
    for row in rows:
        if stack:
            above, line = stack[-1].main, row.main
            under = above.turn == line.turn and 0.7 * line.size < line.base - above.base < 2.9 * line.size
            if not (under and abs(above.size - line.size) < 0.06 * line.size and stack[-1].frame.gap_x(row.frame) < 0):
                yield stack
                stack = []
        stack.append(row)
    if stack:
        yield stack


class _Stack:
    def __init__(self, placement: Placement, evidence: Evidence, rows: list[TextRow]) -> None:
        self.evidence = evidence
        self.placement, self.printed, self.rows = placement, placement.printed, rows
        self.em = rows[0].main.size
        self.frame = union(row.frame for row in rows)
        self.leading = min((b.main.base - a.main.base for a, b in pairwise(rows)), default=0.0)
        centres = [row.frame.centre_x for row in rows]
        lefts, rights = [row.frame.left for row in rows], [row.frame.right for row in rows]
        ragged_left = len({round(left / 2) for left in lefts}) > max(3, len(rows) / 2)
        self.centred = max(centres) - min(centres) < 0.5 * self.em or (
            ragged_left and max(rights) - min(rights) < 0.5 * self.em
        )
        """Or flush right: either way, a row's left edge says nothing."""
        self.hang = self._hang()
        self.references = self._lists_references()
        self.spaced_entries = 8 * sum(starmap(self._is_spaced, pairwise(rows))) > len(rows)

    def _is_full(self, above: TextRow, row: TextRow) -> bool:
        """Whether the next row's first word would not have fitted."""
        room = self.frame.width - above.frame.width if self.centred else self.frame.right - above.frame.right
        return room < _first_word_width(self.printed, row.lines[0]) + 1.2 * self.em

    def _is_spaced(self, above: TextRow, row: TextRow) -> bool:
        return row.main.base - above.main.base > 1.15 * self.leading + 0.5

    def _hang(self) -> float | None:
        """Where continued rows start, if the stack is a list with hanging indents."""
        if self.centred or any(row.first_unit and row.first_unit.in_body for row in self.rows):
            return None
        indented = [(a, b) for a, b in pairwise(self.rows) if 0.7 < (b.frame.left - self.frame.left) / self.em < 8]
        continued = Counter(round(b.frame.left) for a, b in indented if self._is_full(a, b))
        return continued.most_common(1)[0][0] if 2 * continued.total() > len(indented) else None

    def _continues(self, above: TextRow, row: TextRow, *, above_opens: bool) -> bool:
        printed, unit = self.printed, above.last_unit or row.first_unit
        if above.last_unit and row.first_unit:
            return above.last_unit is row.first_unit
        if unit and not unit.is_prose:
            return False
        last, first = above.lines[-1].stop - 1, row.lines[0].start
        if unit and isinstance(unit.block, Heading) and printed.font[above.main.start] != printed.font[row.main.start]:
            return False
        if self.hang is not None and (row.frame.left < self.hang - 0.5 * self.em or self.references):
            return row.frame.left > self.hang - 0.5 * self.em
        if self._is_spaced(above, row):
            return False
        if self.references and self.spaced_entries:
            return True
        if not self._is_full(above, row):
            return False
        if printed.hyphen[last]:
            return True
        opens_bold = printed.fonts[printed.font[first]].style & ~printed.fonts[printed.font[last]].style & Style.BOLD
        if ((opens_bold or printed.shift[first] > 0) and printed.key[last] not in ",;") or printed.key[
            first
        ] in "*†‡§¶©":
            return False
        if unit and unit.is_caption and self.evidence.opens_caption(printed.text_of(glyphs_of(row.lines[:1]))):
            return False
        if all(_FIELD.match(printed.text_of(glyphs_of(other.lines[:1]))) for other in (above, row)):
            return False
        if _LABEL.match(printed.key_of(row.lines[0])) and printed.key[last] == "." and self.references:
            return False
        return (
            self.centred
            or row.frame.left < above.frame.left + 0.6 * self.em
            or (above_opens and printed.key[last] != ".")
        )

    def _lists_references(self) -> bool:
        if any(row.first_unit and row.first_unit.is_reference for row in self.rows):
            return True
        if any(row.first_unit and not isinstance(row.first_unit.block, Heading | Footnote) for row in self.rows):
            return False
        keys = ["".join(map(self.printed.key_of, row.lines)) for row in self.rows]
        if self.hang is None:
            starts = [row.lines[0].start for row in self.rows]
            raised = sum(self.printed.shift[start] > 0 and self.printed.key[start].isdigit() for start in starts)
            # A few raised numbers are more likely footnotes.
            entries = sum(bool(_LABEL.match(key)) for key in keys) + (raised if raised > 4 else 0)
        else:
            entries = sum(row.frame.left < self.hang - 0.5 * self.em for row in self.rows)
        dated = sum(bool(_YEAR.search(key)) for key in keys)
        return self.rows[0].main.page > 0 and entries > 0 and 2 * dated >= entries

    def settle(self, leftovers: list[Leftover], last_reference: Unit | Leftover | None) -> Unit | Leftover | None:
        """Hand out the free rows. Returns the last reference so far, which the next column may continue."""
        groups = [[self.rows[0]]]
        for above, row in pairwise(self.rows):
            if self._continues(above, row, above_opens=len(groups[-1]) == 1):
                groups[-1].append(row)
            else:
                groups.append([row])
        for group in groups:
            holder: Unit | Leftover | None = next((row.first_unit for row in group if row.first_unit), None)
            carried = self.references and self.hang is not None and group[0].frame.left > self.hang - 0.5 * self.em
            if holder is None and carried and last_reference:
                holder = last_reference
            if holder is None:
                holder = Leftover([], self.references and not self._is_title(group))
                leftovers.append(holder)
            for free, rows in groupby(group, key=lambda row: row.first_unit is None):
                for row in rows:
                    if not free:
                        holder = row.last_unit
                    elif isinstance(holder, Leftover):
                        holder.rows.append(row)
                    elif holder:
                        for line in row.lines:
                            self.placement.give(holder.number, line.start, line.stop)
            if holder and (holder.reference if isinstance(holder, Leftover) else holder.is_reference):
                last_reference = holder
        return last_reference

    def _is_title(self, group: list[TextRow]) -> bool:
        key = "".join(map(self.printed.key_of, group[0].lines))
        return group[0] is self.rows[0] and len(group) == 1 and len(key) < 30 and not _YEAR.search(key)


def _first_word_width(printed: Print, line: Line) -> float:
    spaces = printed.spaced[line.start + 1 : line.stop].nonzero()[0]
    last = line.start + spaces.item(0) if len(spaces) else line.stop - 1
    return float(printed.right[last] - printed.left[line.start])
