"""The furniture of scanned pages, whose logos and page numbers are read differently each time."""

from collections.abc import Iterator
from statistics import median

from rapidfuzz.distance import Indel

from dataset_builder.pdf.lines import Line
from dataset_builder.pdf.printed import Page, Print

_MARGIN = 0.15


def with_scanned_margins(printed: Print, furniture: list[Line]) -> list[Line]:
    """Add all that stands level with a scanned page's running head or foot, or further out."""
    scanned = [page for page in printed.pages if page.scan]
    if not scanned:
        return furniture
    known = {line.start for line in furniture}
    for page in scanned:
        boxes = page.scan.running if page.scan else []
        known.update(line.start for line in page.lines if any(box.holds_centre(line.box) for box in boxes))
    known.update([line.start for at_top in (True, False) for line in _beyond(printed, scanned, known, at_top=at_top)])
    return [line for line in printed.lines if line.start in known]


def _beyond(printed: Print, pages: list[Page], known: set[int], *, at_top: bool) -> Iterator[Line]:
    def depth(y: float, line: Line) -> float:
        share = y / printed.pages[line.page].size[1]
        return share if at_top else 1 - share

    def inner(line: Line) -> float:
        return depth(line.box.bottom if at_top else line.box.top, line)

    running = [
        [line for line in page.lines if line.start in known and not line.turn and inner(line) < _MARGIN]
        for page in pages
    ]
    limits = [max(map(inner, lines), default=0.0) for lines in running]
    usual = median(limits)
    samples = {printed.key_of(line) for lines in running[:20] for line in lines}

    def is_running(line: Line) -> bool:
        scrap = len(line) < 12 or float(printed.confidence[line.start : line.stop].max()) < 0.3
        return scrap or any(Indel.normalized_similarity(printed.key_of(line), key) > 0.8 for key in samples)

    for page, limit in zip(pages, limits, strict=True):
        for line in page.lines:
            middle = depth(line.box.centre_y, line)
            if middle < limit or (middle < usual and is_running(line)):
                yield line
