"""Find the running heads, feet and page numbers of scans, whose pages shift and whose letters are misread."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from rapidfuzz.distance import Indel

from dataset_builder.folding import fold
from dataset_builder.pdf.geometry import union
from dataset_builder.scans.reading import OcrLine, OcrPage, text_height

_MARGIN = 0.2
"""Running text lies within this share of the page from its top or bottom."""
_EDGE = 0.08
_MOST_ROWS = 3
_NEIGHBOURS = 6
_PAGE_NUMBER = re.compile(r"[-\[(]?(?:page|p\.)?(?:\d{1,4}|(?=[ivx])x{0,3}(?:ix|iv|v?i{0,3}))(?:(?:of|/)\d+)?[-\]).]?")
_DIGITS = re.compile(r"\d+")


@dataclass(frozen=True, slots=True)
class _Row:
    lines: list[OcrLine]
    key: str
    depth: float
    """From its edge, as a share of the page's height."""
    height: float
    clearance: float
    """From the next row inwards, in lines of the page's text."""
    centred: bool


def find_running(pages: Sequence[OcrPage]) -> list[set[OcrLine]]:
    """For each page, the lines that are no content. The pages' sizes must be known."""
    found = [{line for line in page.lines if line.running or _is_stamp(line, page)} for page in pages]
    for at_top in (True, False):
        rows = [list(_outer_rows(page, at_top=at_top)) for page in pages]
        for index, own in enumerate(rows):
            near = [*rows[max(index - _NEIGHBOURS, 0) : index], *rows[index + 1 : index + 1 + _NEIGHBOURS]]
            found[index].update(_peel(own, near, at_top=at_top))
    return found


def _peel(rows: list[_Row], near: list[list[_Row]], *, at_top: bool) -> list[OcrLine]:
    running: list[OcrLine] = []
    pending: list[OcrLine] = []
    for row in rows:
        # Further in, what recurs is the head of a long table.
        recurs = (not running or row.depth < _EDGE) and _recurs(row, near)
        if not (recurs or (row is rows[0] and _numbers_page(row, at_top=at_top))):
            break
        pending += row.lines
        # A page number in the middle of the foot may stand as close as a line. An equation's is at the side.
        if row.clearance > (0 if row.centred and not row.key.strip("-[]()") and not at_top else 0.7):
            running, pending = running + pending, []
    return running


def _is_stamp(line: OcrLine, page: OcrPage) -> bool:
    width = page.size[0] if page.size else 0
    return line.sideways and min(line.box.centre_x, width - line.box.centre_x) < 0.09 * width


def _outer_rows(page: OcrPage, *, at_top: bool) -> Iterator[_Row]:
    height = page.size[1] if page.size else 0
    upright = [line for line in page.lines if not line.sideways]
    if not upright:
        return
    em, text = text_height(upright), union(line.box for line in upright)
    spans = [
        (line.box.top, line.box.bottom, line) if at_top else (height - line.box.bottom, height - line.box.top, line)
        for line in upright
    ]
    spans.sort(key=lambda span: span[0])
    for rank in range(_MOST_ROWS):
        if not spans or spans[0][0] > _MARGIN * height:
            return
        outer, inner, _ = spans[0]
        lines = sorted((line for start, _, line in spans if start <= (outer + inner) / 2), key=lambda one: one.box.left)
        spans = spans[len(lines) :]
        key = _DIGITS.sub("", fold("".join(line.text for line in lines)))
        clearance = (spans[0][0] - inner) / em if spans else 0.0 if rank else 9.0
        centred = abs(union(line.box for line in lines).centre_x - text.centre_x) < 2 * em
        yield _Row(lines, key, outer / height, text_height(lines), clearance, centred)


def _recurs(row: _Row, near: list[list[_Row]]) -> bool:
    """Whether other pages have these words, digits aside, at about this height and size."""

    def alike(other: _Row) -> bool:
        placed = abs(other.depth - row.depth) < 0.02 and abs(other.height - row.height) < 0.3 * row.height
        return placed and Indel.normalized_similarity(row.key, other.key) > 0.85

    return len(row.key) > 3 and sum(any(map(alike, rows)) for rows in near) >= (1 if len(near) < 7 else 2)


def _numbers_page(row: _Row, *, at_top: bool) -> bool:
    """Whether the row is a page number, or a head that has one far out at either end."""
    words = [word for line in row.lines for word in line.words]
    cuts = [at for at, (a, b) in enumerate(pairwise(words), 1) if b.box.left - a.box.right > 4 * row.height]
    # A section's number may stand as far from a short heading.
    wide = words[-1].box.right - words[0].box.left > 15 * row.height
    ends = (words[: cuts[0]], words[cuts[-1] :]) if cuts and at_top and wide else (words,)
    return any(_PAGE_NUMBER.fullmatch(fold("".join(word.text for word in end))) for end in ends)
