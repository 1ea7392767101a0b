"""Find what is printed but is no content: running heads and feet, page and line numbers, stamps, watermarks."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from dataset_builder.pdf.geometry import Rect, union
from dataset_builder.pdf.lines import Line
from dataset_builder.pdf.printed import Page, Print
from dataset_builder.pdf.textlayer import SLANTED

_MARGIN = 0.2
"""Running text lies within this share of the page from an edge."""
_DIGITS = re.compile(r"\d+")
_PAGE_NUMBER = re.compile(r"[-\[(]?(?:\d{1,5}|[ivx]{1,6})[-\])]?")


def find_furniture(printed: Print) -> list[Line]:
    found = {line.start: line for line in _line_numbers(printed)}
    found |= {line.start: line for line in printed.lines if line.turn == SLANTED and line.size > 30}
    repeated = _repeated(printed, [line for line in printed.lines if line.start not in found])
    content = [
        [line for line in page.lines if line.start not in found and line.start not in repeated]
        for page in printed.pages
    ]
    area = _text_area(content)
    for page in printed.pages:
        lines = [line for line in page.lines if line.start not in found]
        found |= {line.start: line for line in _in_side_margins(page, lines, repeated, area)}
        lines = [line for line in lines if line.start not in found]
        for at_top in (True, False):
            found |= {line.start: line for line in _running(printed, page, lines, repeated, area, at_top)}
    first = [line for line in printed.pages[0].lines if line.start not in found]
    return [*found.values(), *_first_page_running(first, [line for line in found.values() if line.page], area)]


def _first_page_running(lines: list[Line], later: list[Line], area: Rect | None) -> Iterator[Line]:
    """The first page words its head and foot differently, but sets them where the other pages do, each on its own."""
    running = [line for line in later if line.page < 4 and len(line) > 3 and not line.turn]
    for line in lines:
        if line.turn or not area or line.frame.gap_y(area) <= 0:
            continue
        level = any(
            abs(line.base - other.base) < 1.3 * other.size and line.size < 1.3 * other.size for other in running
        )
        stacked = (other for other in lines if abs(other.base - line.base) > 3 and other.frame.gap_x(line.frame) < 0)
        if level and all(other.frame.gap_y(line.frame) > 0.8 * line.size for other in stacked):
            yield line


def _repeated(printed: Print, lines: list[Line]) -> set[int]:
    """The lines near an edge that stand, their digits aside, at the same height on other pages."""
    alike: dict[str, list[Line]] = defaultdict(list)
    for line in lines:
        width, height = printed.pages[line.page].size
        middle = Rect(width * _MARGIN / 2, height * _MARGIN, width * (1 - _MARGIN / 2), height * (1 - _MARGIN))
        if not middle.holds_centre(line.box):
            alike[_DIGITS.sub("0", printed.key_of(line))].append(line)
    needed = 2 if len(printed.pages) < 8 else 3
    repeated: set[int] = set()
    for key, group in alike.items():
        group.sort(key=lambda line: line.base)
        cuts = [i for i in range(1, len(group)) if group[i].base - group[i - 1].base > 2]
        for start, stop in pairwise([0, *cuts, len(group)]):
            level = group[start:stop]
            if len({line.page for line in level}) >= needed:
                # A page of another shape has its running text at another height.
                repeated.update(line.start for line in (group if len(key) > 12 else level))
    return repeated


def _text_area(content: list[list[Line]]) -> Rect | None:
    """Where the upright text of a full page lies. The first page, laid out in its own way, counts only if alone."""
    uprights = ([line.frame for line in lines if not line.turn and len(line) > 8] for lines in content[1:] or content)
    boxes = [union(frames) for frames in uprights if frames]
    if not boxes:
        return None
    rank = len(boxes) // 4
    lefts, tops, rights, bottoms = (sorted(values) for values in zip(*boxes, strict=True))
    return Rect(lefts[rank], tops[rank], rights[-1 - rank], bottoms[-1 - rank])


def _in_side_margins(page: Page, lines: list[Line], repeated: set[int], area: Rect | None) -> Iterator[Line]:
    """Stamps that run up a margin, and thumb tabs."""
    if area is None:
        return
    own = [line.box for line in lines if not line.turn and line.start not in repeated and len(line) > 8]
    upright = sum(len(line) for line in lines if not line.turn) > sum(map(len, lines)) / 2
    text = union([area, *own])
    for line in lines:
        box = line.box
        near_edge = min(box.centre_x, page.size[0] - box.centre_x) < 0.09 * page.size[0]
        if box.gap_x(text) > 0 and near_edge and (line.start in repeated or (line.turn and upright)):
            yield line


def _running(
    printed: Print, page: Page, lines: list[Line], repeated: set[int], area: Rect | None, at_top: bool
) -> Iterator[Line]:
    """Peel rows off the top or the bottom of a page for as long as they are running text."""
    height = page.size[1]

    def depth(box: Rect) -> tuple[float, float]:
        return (box.top, box.bottom) if at_top else (height - box.bottom, height - box.top)

    ordered = sorted(((*depth(line.box), line) for line in lines), key=lambda item: item[0])
    text_starts = depth(area)[0] if area else height
    position = 0
    while position < len(ordered) and ordered[position][0] < _MARGIN * height:
        outer, inner, first = ordered[position]
        stop = position + 1
        while stop < len(ordered) and ordered[stop][0] < inner - 0.4 * first.size:
            stop += 1
        row = [line for *_, line in ordered[position:stop]]
        clearance = (ordered[stop][0] - inner) / first.size if stop < len(ordered) else 9.0
        outside = (outer + inner) / 2 < text_starts
        numbered = any(_PAGE_NUMBER.fullmatch(printed.key_of(line)) for line in row)
        # Under a title, a number that the next page carries on at the same height is a section's.
        set_apart = clearance > 0.8 and (outside or not position)
        recurring = [line for line in row if line.start in repeated]
        if len(row) == 1 and numbered and clearance > 0.5 and (outside or clearance > 1.5):
            yield first
        elif len(row) == 1 and not first.page and clearance > 0 and _counts_pages(printed, row, level=False):
            yield first  # the first page's number often stands at its foot, wherever the others' stand
        elif len(row) <= 3 and numbered and set_apart and _counts_pages(printed, row, level=True):
            yield from row
        elif outside and recurring:
            # On the first page, notes of its own may share the row of the running foot.
            yield from row if first.page or clearance > 0.8 else recurring
        elif first.page and not outside:
            return
        position = stop


def _counts_pages(printed: Print, row: list[Line], *, level: bool) -> bool:
    """Whether the row holds a number that the next or the previous page carries on, with `level` at its height."""
    for line in row:
        if (number := _number_in(printed, line)) is not None:
            for step in (-1, 1):
                if 0 <= line.page + step < len(printed.pages) and any(
                    (not level or abs(other.base - line.base) < 2) and _number_in(printed, other) == number + step
                    for other in printed.pages[line.page + step].lines
                ):
                    return True
    return False


def _number_in(printed: Print, line: Line) -> int | None:
    """In the digits of any script."""
    return int(key) if len(line) < 6 and (key := printed.key_of(line)).isdecimal() else None


def _line_numbers(printed: Print) -> Iterator[Line]:
    """Numbers that count up, down a strip of the page that no other text enters."""
    columns = []
    for page in printed.pages:
        numbers = [line for line in page.lines if len(line) < 6 and printed.key_of(line).isdecimal() and not line.turn]
        strips: list[list[Line]] = []
        for line in sorted(numbers, key=lambda line: line.frame.left):
            if strips and line.frame.left < strips[-1][0].frame.right:
                strips[-1].append(line)
            else:
                strips.append([line])
        columns += [(page, strip) for strip in strips if _counts_lines(printed, page, strip)]
    # A numbered list or a table's first column counts up too, but not through most of a paper.
    long = [strip for _, strip in columns if len(strip) >= 5]
    if len({strip[0].page for strip in long}) >= max(len(printed.pages) / 3, min(2, len(printed.pages))):
        for _, strip in columns:
            if any(abs(strip[0].frame.centre_x - other[0].frame.centre_x) < 12 for other in long):
                yield from strip


def _counts_lines(printed: Print, page: Page, strip: list[Line]) -> bool:
    strip.sort(key=lambda line: line.base)
    values = [int(printed.key_of(line)) for line in strip]
    if sum(b - a in (1, 5) for a, b in pairwise(values)) < 0.75 * (len(values) - 1):
        return False
    band = union(line.frame for line in strip)
    members = {line.start for line in strip}
    crossing = sum(line.start not in members and line.frame.gap_x(band) < 0 for line in page.lines)
    return crossing <= min(3, len(strip))
