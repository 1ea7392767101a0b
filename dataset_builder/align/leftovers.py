"""Join the rows that no unit claimed to the paragraphs that they continue, or make paragraphs of them."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice, pairwise, starmap

from dataset_builder.align.evidence import Evidence
from dataset_builder.align.placement import FREE, Placement
from dataset_builder.align.strays import attach_strays
from dataset_builder.align.units import Unit
from dataset_builder.document import Footnote, Heading, Part, Style
from dataset_builder.pdf.geometry import Rect, union
from dataset_builder.pdf.lines import Line
from dataset_builder.pdf.printed import Print
from dataset_builder.readers.loose.roles import BIBLIOGRAPHY_TITLE

_LABEL = re.compile(r"\[\w[\w+]{0,9}\]|\d{1,3}\.(?!\d)")
_UNFINISHED = re.compile(r"(?:[,;]| [a-z]{2,3})$")
"""A row that ends in a comma or a little word goes on, however short it is."""
_ENTRY_START = re.compile(r"\[|\d{1,3}(?:\.? |[^\W\d])|(?:[a-z]{2,3} ){0,2}[^\W\da-z]")
_MID_SENTENCE = re.compile(r"[a-z]{2,} ")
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


def is_whole_entry(key: str) -> bool:
    """Whether text has what a reference has, and a piece cut from one in error would lack."""
    return bool(_LABEL.match(key) or (_YEAR.search(key) and len(key) > 15) or "http" in key)


@dataclass(slots=True)
class _Bibliography:
    """What the rows so far say about a list of references, which goes on over columns and pages."""

    open: bool = False
    last: Unit | Leftover | None = None

    def see(self, holder: Unit | Leftover, key: str) -> None:
        if holder.reference if isinstance(holder, Leftover) else holder.is_reference:
            self.open, self.last = True, holder
        elif BIBLIOGRAPHY_TITLE.fullmatch(key):
            self.open, self.last = True, None
        elif isinstance(holder, Unit) and isinstance(holder.flow, Part):
            self.open, self.last = False, None


def gather_leftovers(placement: Placement, evidence: Evidence) -> list[Leftover]:
    leftovers: list[Leftover] = []
    bibliography = _Bibliography()
    for page in range(len(placement.printed.pages)):
        if placement.free_on(page, page):
            attach_strays(placement, page)
        rows = _rows(placement, page) if placement.free_on(page, page) else _last_rows(placement, page)
        for stack in _stacks(placement.printed, rows):
            if not all(row.first_unit for row in stack):
                leftovers += _Stack(placement, evidence, stack, bibliography).settle()
            elif unit := stack[-1].last_unit:
                bibliography.see(unit, unit.key)
    return leftovers


def _last_rows(placement: Placement, page: int) -> list[TextRow]:
    """Of a page with nothing left over, only the end of the running text matters."""
    held = ((line, placement.unit_of(line)) for line in reversed(placement.lines_on(page)))
    running = (TextRow([line], unit, unit) for line, unit in held if unit and isinstance(unit.flow, Part))
    return list(islice(running, 1))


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


def _stacks(printed: Print, rows: Iterable[TextRow]) -> Iterator[list[TextRow]]:
    """Rows of one size, each close under the last. The title of a bibliography stands alone."""
    stack: list[TextRow] = []
    for row in rows:
        if stack:
            above, line = stack[-1].main, row.main
            under = above.turn == line.turn and 0.7 * line.size < line.base - above.base < 2.9 * line.size
            alike = abs(above.size - line.size) < 0.06 * line.size and stack[-1].frame.gap_x(row.frame) < 0
            titled = any(_is_bibliography_title(printed, one) for one in (stack[-1], row))
            if titled or not (under and alike):
                yield stack
                stack = []
        stack.append(row)
    if stack:
        yield stack


def _is_bibliography_title(printed: Print, row: TextRow) -> bool:
    line = row.main
    return (
        len(line) < 30
        and bool(BIBLIOGRAPHY_TITLE.fullmatch(printed.key_of(line)))
        and not printed.text_in([line])[0].islower()
    )


class _Stack:
    def __init__(
        self, placement: Placement, evidence: Evidence, rows: list[TextRow], bibliography: _Bibliography
    ) -> None:
        self.evidence, self.bibliography = evidence, bibliography
        self.placement, self.printed, self.rows = placement, placement.printed, rows
        self.em = rows[0].main.size
        self.frame = union(row.frame for row in rows)
        self.leading = min((b.main.base - a.main.base for a, b in pairwise(rows)), default=0.0)
        centres = [row.frame.centre_x for row in rows]
        lefts, rights = [row.frame.left for row in rows], [row.frame.right for row in rows]
        ragged_left = len(rows) > 3 and 2 * Counter(round(left) for left in lefts).most_common(1)[0][1] < len(rows)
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
        other_font = printed.font[above.main.start] != printed.font[row.main.start]
        if unit and (not unit.is_prose or (isinstance(unit.block, Heading) and other_font)):
            return False
        if self.hang is not None and (self.references or not self._hangs(row)):
            return self._hangs(row)
        if self._is_spaced(above, row):
            return False
        if self.references and self.spaced_entries:
            return True
        unfinished = not unit and _UNFINISHED.search(printed.text_in(above.lines))
        if not (unfinished or self._is_full(above, row)):
            return False
        last = above.lines[-1].stop - 1
        if printed.hyphen[last] or (not unit and _MID_SENTENCE.match(printed.text_in(row.lines[:1]))):
            return True
        flush = self.centred or row.frame.left < above.frame.left + 0.6 * self.em
        return (flush or (above_opens and printed.key[last] != ".")) and not self._opens_anew(above, row, unit)

    def _hangs(self, row: TextRow) -> bool:
        return self.hang is not None and row.frame.left > self.hang - 0.5 * self.em

    def _opens_anew(self, above: TextRow, row: TextRow, unit: Unit | None) -> bool:
        """Whether a row starts as only a paragraph does: with a mark, a label or a bold lead-in."""
        printed, last, first = self.printed, above.lines[-1].stop - 1, row.lines[0].start
        text_above, text = (printed.text_in(other.lines[:1]) for other in (above, row))
        styles = self.evidence.font_styles
        bold = styles[printed.font[first]] & ~styles[printed.font[last]] & Style.BOLD
        lead_in = bold and not text[0].islower() and not _UNFINISHED.search(text_above)
        return bool(
            ((lead_in or printed.shift[first] > 0) and printed.key[last] not in ",;")
            or printed.key[first] in "*†‡§¶©"
            or (unit and unit.is_caption and self.evidence.opens_caption(text))
            or (_FIELD.match(text_above) and _FIELD.match(text))
            or (self.references and printed.key[last] == "." and _LABEL.match(printed.key_of(row.lines[0])))
        )

    def _lists_references(self) -> bool:
        if any(row.first_unit and row.first_unit.is_reference for row in self.rows):
            return True
        if any(row.first_unit and not isinstance(row.first_unit.block, Heading | Footnote) for row in self.rows):
            return False
        keys = ["".join(map(self.printed.key_of, row.lines)) for row in self.rows]
        dated = sum(bool(_YEAR.search(key)) for key in keys)
        if dated and self.bibliography.open and self._is_like_last_entry():
            return True
        if self.hang is None:
            starts = [row.lines[0].start for row in self.rows]
            raised = sum(self.printed.shift[start] > 0 and self.printed.key[start].isdigit() for start in starts)
            # A few raised numbers are more likely footnotes.
            entries = sum(bool(_LABEL.match(key)) for key in keys) + (raised if raised > 4 else 0)
        else:
            entries = sum(not self._hangs(row) for row in self.rows)
        return self.rows[0].main.page > 0 and entries > 0 and 2 * dated >= entries

    def _is_like_last_entry(self) -> bool:
        """Dates and licences may follow the references, but they are seldom set as the references are."""
        last = self.bibliography.last
        if not isinstance(last, Leftover):
            return last is None
        same_size = abs(last.rows[-1].main.size - self.em) < 0.03 * self.em
        return same_size and not _FIELD.match(self.printed.text_in(self.rows[0].lines[:1]))

    def settle(self) -> Iterator[Leftover]:
        """Hand out the free rows, and yield the new paragraphs."""
        groups = [[self.rows[0]]]
        for above, row in pairwise(self.rows):
            if self._continues(above, row, above_opens=len(groups[-1]) == 1):
                groups[-1].append(row)
            else:
                groups.append([row])
        for group in groups:
            key = "".join(self.printed.key_of(line) for row in group for line in row.lines)
            holder: Unit | Leftover | None = next((row.first_unit for row in group if row.first_unit), None)
            if holder is None and self.references and self._carries_on(group[0]):
                holder = self.bibliography.last
            if holder is None:
                holder = Leftover([], self.references)
                yield holder
            for row in group:
                if row.last_unit:
                    holder = row.last_unit
                elif isinstance(holder, Leftover):
                    holder.rows.append(row)
                else:
                    for line in row.lines:
                        self.placement.give(holder.number, line.start, line.stop)
            self.bibliography.see(holder, key)

    def _carries_on(self, row: TextRow) -> bool:
        """Whether a row that opens a column is the rest of the last reference."""
        if self.hang is not None:
            return self._hangs(row)
        text = self.printed.text_in(row.lines[:1])
        return row is self.rows[0] and not _ENTRY_START.match(text)


def _first_word_width(printed: Print, line: Line) -> float:
    spaces = printed.spaced[line.start + 1 : line.stop].nonzero()[0]
    last = line.start + spaces.item(0) if len(spaces) else line.stop - 1
    return float(printed.right[last] - printed.left[line.start])
