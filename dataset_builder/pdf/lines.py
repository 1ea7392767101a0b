"""Group a page's glyphs into lines, and give each glyph one key."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from dataset_builder.folding import KEYS, SPACING_ACCENTS, UNKNOWN
from dataset_builder.pdf.fonts import Font
from dataset_builder.pdf.geometry import Rect
from dataset_builder.pdf.textlayer import LINE_END_HYPHEN, SLANTED, Glyphs

ASCENT, DESCENT = 0.8, 0.24
"""How far a line's box reaches from its baseline, in ems."""
WIDE_GAP = 0.9
"""A gap of this many ems ends a line: it parts table cells, equation numbers and margin line numbers."""
_LONGEST_STRAY = 6
_MOST_STRAYS = 400
_HYPHENS = (LINE_END_HYPHEN, ord("-"), 0xAD, 0x2010)
_ACCENT_CODES = np.array([*map(ord, SPACING_ACCENTS), *range(0x300, 0x370)])


@dataclass(slots=True)
class Line:
    """Glyphs that follow one another closely on one baseline, with their scripts."""

    page: int
    """From 0."""
    start: int
    stop: int
    turn: int
    base: float
    size: float
    frame: Rect
    """Its box on the page turned until it reads left to right."""

    @property
    def box(self) -> Rect:
        return self.frame.turned(-self.turn) if self.turn else self.frame

    def __len__(self) -> int:
        return self.stop - self.start


def settle_glyphs(glyphs: Glyphs, fonts: Sequence[Font]) -> tuple[Glyphs, str]:
    """Put accents on their letters, drop line-end hyphens, and return the glyphs with exactly one key each."""
    if not len(glyphs):
        return glyphs, ""
    codes = glyphs["code"]
    extension = np.array([font.extension for font in fonts])[glyphs["font"]]
    codes[extension] = ord(UNKNOWN)
    keep = np.ones(len(glyphs), bool)
    _compose_accents(glyphs, keep)
    _drop_hyphens(glyphs, keep)
    codes[np.isin(codes, _HYPHENS[::2])] = ord("-")
    distinct, which = np.unique(codes, return_inverse=True)
    lengths = np.array([len(KEYS[code]) for code in distinct.tolist()])[which] * keep
    key = decode(codes[keep]).translate(KEYS)
    # The space before a dropped glyph belongs to the next one.
    spaced = np.cumsum(glyphs["spaced"])
    origin = np.repeat(np.arange(len(glyphs)), lengths)
    settled = glyphs.take(origin)
    settled["spaced"] = np.diff(spaced[origin], prepend=0) > 0
    settled["code"][1:][origin[1:] == origin[:-1]] = 0
    return settled, key


def decode(codes: NDArray[np.uint32]) -> str:
    return codes.astype("<u4").tobytes().decode("utf-32-le")


def _compose_accents(glyphs: Glyphs, keep: NDArray[np.bool_]) -> None:
    codes, left, right = glyphs["code"], glyphs["left"], glyphs["right"]
    for index in np.flatnonzero(np.isin(codes, _ACCENT_CODES)).tolist():
        accent, middle = chr(codes[index]), (left[index] + right[index]) / 2
        near = [other for other in (index + 1, index - 1) if 0 <= other < len(glyphs)]
        under = [other for other in near if left[other] < middle < right[other] and chr(codes[other]).isalpha()]
        if not under and accent not in SPACING_ACCENTS and index:
            under = [index - 1]
        elif not under:
            # The PDF may draw a line's accents after the line.
            level = np.abs(glyphs["base"] - glyphs["base"][index]) < 0.5 * glyphs["size"]
            found = np.flatnonzero(level & (left < middle) & (middle < right)).tolist()
            under = [other for other in found if other != index and chr(codes[other]).isalpha()]
        if under:
            letter = chr(codes[under[0]]).replace("ı", "i")
            codes[under[0]] = ord(unicodedata.normalize("NFC", letter + SPACING_ACCENTS.get(accent, accent))[0])
            keep[index] = False


def _drop_hyphens(glyphs: Glyphs, keep: NDArray[np.bool_]) -> None:
    codes, base, left = glyphs["code"], glyphs["base"], glyphs["left"]
    ends_line = np.ones(len(glyphs), bool)
    ends_line[:-1] = (np.abs(np.diff(base)) > 0.7 * glyphs["size"][:-1]) | (np.diff(left) > 2 * glyphs["size"][:-1])
    for index in np.flatnonzero(ends_line & np.isin(codes, _HYPHENS)).tolist():
        touches = left[index] - glyphs["right"][index - 1] < 0.15 * glyphs["size"][index]
        after_word = chr(codes[index - 1]).isalpha() or glyphs["word"][index - 1]
        if index and touches and not ends_line[index - 1] and after_word:
            glyphs["hyphen"][index - 1] = True
            glyphs["right"][index - 1] = glyphs["right"][index]
            keep[index] = False


def find_lines(glyphs: Glyphs, key: str, page: int) -> list[Line]:
    """The lines in content order. Sets each glyph's `shift`, and corrects `spaced` by the measured gaps."""
    if not len(glyphs):
        return []
    left, right, base, size, turn = (glyphs[name] for name in ("left", "right", "base", "size", "turn"))
    gap = (left[1:] - right[:-1]) / ((size[1:] + size[:-1]) / 2)
    gap[glyphs["code"][1:] == 0] = 0
    jumps = (gap > WIDE_GAP) | (gap < -1.5) | (turn[1:] != turn[:-1])
    starts = np.flatnonzero(np.concatenate(([True], jumps | (np.abs(np.diff(base)) > 0.3) | (np.diff(size) != 0))))
    stretches = zip(
        starts.tolist(),
        [*starts[1:].tolist(), len(glyphs)],
        turn[starts].tolist(),
        base[starts].tolist(),
        size[starts].tolist(),
        np.minimum.reduceat(left, starts).tolist(),
        np.maximum.reduceat(right, starts).tolist(),
        strict=True,
    )
    lines: list[Line] = []
    weight = 0.0
    for start, stop, quarter, baseline, em, low, high in stretches:
        box = Rect(low, baseline - ASCENT * em, high, baseline + DESCENT * em)
        # Scripts are smaller, and big operators hang from their baseline: neither sets the line's.
        own_weight = 0 if key[start] == UNKNOWN and stop - start < 4 else min(stop - start, 3) ** 0.3 * em**3
        if lines and _goes_on(line := lines[-1], quarter, baseline, em, box):
            old = line.frame
            line.stop = stop
            line.frame = Rect(min(old.left, low), min(old.top, box.top), max(old.right, high), max(old[3], box[3]))
            if own_weight > weight:
                line.base, line.size, weight = baseline, em, own_weight
        else:
            lines.append(Line(page, start, stop, quarter, baseline, em, box))
            weight = own_weight
    lengths = [len(line) for line in lines]
    line_size = np.repeat([line.size for line in lines], lengths)
    rise = (np.repeat([line.base for line in lines], lengths) - base) / line_size
    glyphs["shift"] = (size < 0.9 * line_size) * ((rise > 0.15).astype(np.int8) - (rise < -0.08))
    _raise_leading_marks(glyphs, lines)
    _respace(glyphs, key, lines, gap)
    return lines


def _goes_on(line: Line, turn: int, base: float, size: float, box: Rect) -> bool:
    if turn != line.turn or turn == SLANTED:
        return turn == line.turn and box.distance(line.frame) < 0.3 * size
    larger = max(size, line.size)
    return (
        abs(base - line.base) < 0.8 * larger
        and larger < 2.2 * min(size, line.size)
        and box.left - line.frame.right <= WIDE_GAP * (size + line.size) / 2
        and box.left
        >= max(min(line.frame.left + 0.4 * larger, line.frame.right - 1.5 * larger), line.frame.right - 8 * larger)
    )


def _respace(glyphs: Glyphs, key: str, lines: list[Line], gap: NDArray[np.float32]) -> None:
    """Set `spaced` by the measured gaps. In letter-spaced lines only the wider gaps part words."""
    spaced = glyphs["spaced"]
    # These letters reach over their neighbours, so their boxes hide a space.
    overhang = (glyphs["code"][:-1] == ord("f")) | (glyphs["code"][1:] == ord("f")) | (glyphs["code"][1:] == ord("j"))
    spaced[1:] = (spaced[1:] & (gap > np.where(overhang, -0.25, 0.03))) | (gap > 0.22)
    starts = [line.start for line in lines]
    spaced[starts] = True
    open_gaps = np.add.reduceat(np.concatenate(([False], gap > 0.06)), starts).tolist()
    for line, count in zip(lines, open_gaps, strict=True):
        if count > 0.8 * len(line) > 4 and key[line.start : line.stop].isalpha():
            own = gap[line.start : line.stop - 1]
            if len(set(glyphs["font"][line.start : line.stop].tolist())) == 1 and (usual := np.median(own)) < 0.4:
                spaced[line.start + 1 : line.stop] = own > usual + 0.16


def _raise_leading_marks(glyphs: Glyphs, lines: list[Line]) -> None:
    """A note's mark may stand so far ahead of its text that it makes a line of its own."""
    for mark, line in pairwise(lines):
        small = len(mark) < 4 and len(line) > 10 and mark.size < 0.9 * line.size and not line.turn
        raised = 0.15 < (line.base - mark.base) / line.size < 0.7
        if small and raised and 0 < line.frame.left - mark.frame.right < 3 * line.size:
            glyphs["shift"][mark.start : mark.stop] = 1


def gather_strays(glyphs: Glyphs, lines: list[Line]) -> NDArray[np.intp] | None:
    """A better order for the glyphs, if the PDF draws marks or symbols long after the line that they stand in."""
    strays = [index for index, line in enumerate(lines) if len(line) <= _LONGEST_STRAY][:_MOST_STRAYS]
    hosts = [index for index, line in enumerate(lines) if len(line) > _LONGEST_STRAY][:_MOST_STRAYS]
    if not strays or not hosts:
        return None
    facts = np.array([(line.frame.left, line.frame.right, line.base, line.size, line.turn) for line in lines])
    stray, host = facts[strays].T[:, :, None], facts[hosts].T
    gap = np.maximum(stray[0], host[0]) - np.minimum(stray[1], host[1])
    level = (np.abs(stray[2] - host[2] + 0.15 * host[3]) < 0.42 * host[3]) & (stray[4] == host[4])
    apart = np.abs(np.array(strays)[:, None] - np.array(hosts)) > 1
    places = np.arange(len(glyphs), dtype=float)
    moved = set()
    for row, column in zip(
        *(level & apart & (gap < 0.3 * host[3]) & (stray[3] < 1.3 * host[3])).nonzero(), strict=True
    ):
        line, home = lines[strays[row]], lines[hosts[column]]
        middles = (glyphs["left"][home.start : home.stop] + glyphs["right"][home.start : home.stop]) / 2
        if row not in moved and not ((middles > line.frame.left) & (middles < line.frame.right)).any():
            places[line.start : line.stop] = home.start + np.count_nonzero(middles < line.frame.left) - 0.5
            glyphs["spaced"][line.start] = False  # the gap alone decides
            moved.add(row)
    return np.argsort(places, kind="stable") if moved else None
