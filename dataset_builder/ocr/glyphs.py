"""Lay out the words that were read as the glyphs and lines that a text layer would have given."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from statistics import median

import numpy as np
from PIL import Image

from dataset_builder.ocr.blots import find_blots
from dataset_builder.ocr.tesseract import DPI
from dataset_builder.pdf.fonts import RECOGNISED
from dataset_builder.pdf.geometry import LAYOUT_DPI, union
from dataset_builder.pdf.ink import Graphics, Mask
from dataset_builder.pdf.lines import find_lines, settle_glyphs
from dataset_builder.pdf.printed import Page, Recognised, Scan
from dataset_builder.pdf.reading_order import reading_order
from dataset_builder.pdf.textlayer import GLYPH
from dataset_builder.scans.layout import find_rows
from dataset_builder.scans.reading import OcrLine, text_height

_FAINT = 215
"""Even this grey holds a hairline together."""
_TYPE_HEIGHT = 0.9
"""From ascender to descender, in ems."""


def in_reading_order(lines: Sequence[OcrLine]) -> list[OcrLine]:
    """What was read apart goes back into the line that it stands in, or that it numbers."""
    em = text_height(lines)
    hosts = [line for line in lines if line.block is not None]
    for stray in (line for line in lines if line.block is None):
        own = stray.box
        reach = 4 if own.width < 1.6 * em and not stray.text.endswith(")") else 0.9
        level = [
            (host.box.gap_x(own), index)
            for index, host in enumerate(hosts)
            if host.block is not None and host.box.top < own.centre_y < host.box.bottom and own.height < 1.6 * em
            if host.box.gap_x(own) < (reach if own.left < host.box.left else 0.9) * em
        ]
        if level:
            host = hosts[index := min(level)[1]]
            at = sum(word.box.centre_x < own.centre_x for word in host.words)
            hosts[index] = replace(host, words=(*host.words[:at], *stray.words, *host.words[at:]))
        else:
            hosts.append(stray)
    # Tesseract takes a wide space, or the one after a list's numbers, for a gutter.
    rank = {id(line): index for index, line in enumerate(hosts)}
    rows = sorted(find_rows(hosts), key=lambda row: min(rank[id(line)] for line in row))
    return [line for row in reading_order([(row, union(line.box for line in row)) for row in rows]) for line in row]


def as_printed(lines: Sequence[OcrLine], image: Image.Image, index: int, skew: float) -> Recognised:
    """`lines` are in pixels at LAYOUT_DPI, and `image` is the cleaned page at DPI."""
    rows = []
    confidences: list[float] = []
    for line, size in zip(lines, _sizes(lines), strict=True):
        base = line.baseline or min(line.box.bottom, line.box.centre_y + 0.35 * size)
        starts = [*(word.box.left for word in line.words[1:]), np.inf]
        for word, following in zip(line.words, starts, strict=True):
            right = max(min(word.box.right, following - 0.25 * size), word.box.left + 0.1)
            edges = np.linspace(word.box.left, right, len(word.text) + 1).tolist()
            for at, character in enumerate(word.text):
                rows.append((ord(character), edges[at], edges[at + 1], base, size, len(confidences), not at))
            confidences.append(word.confidence or 0.0)
    glyphs = np.zeros(len(rows), GLYPH)
    # Until the glyphs are settled, each word is a font of its own, so that they can be traced to its confidence.
    for field, values in zip(
        ("code", "left", "right", "base", "size", "font", "spaced"), zip(*rows, strict=True), strict=False
    ):
        glyphs[field] = values
    glyphs, key = settle_glyphs(glyphs, [RECOGNISED] * len(confidences))
    confidence = np.array(confidences, np.float32)[glyphs["font"]]
    glyphs["font"] = 0
    found = find_lines(glyphs, key, index)
    drawn = _drawn(image)
    read = (word.box for line in lines for word in line.words if line.block is not None or (word.confidence or 0) > 0.5)
    blots = find_blots(np.asarray(image) < _FAINT) * np.float32(LAYOUT_DPI / DPI)
    page = Page((drawn.shape[1], drawn.shape[0]), found, Graphics(drawn, read), scan=Scan(skew, blots))
    return Recognised(glyphs, key, confidence, page)


def _sizes(lines: Sequence[OcrLine]) -> list[float]:
    """Tesseract's measure varies from line to line, so a paragraph gets one size, and most get the page's."""
    blocks: dict[int | None, list[float]] = defaultdict(list)
    for line in lines:
        blocks[line.block] += [line.type_height / _TYPE_HEIGHT] * len(line.text) if line.type_height else []
    usual = median([size for sizes in blocks.values() for size in sizes] or [13.0])
    own = {block: median(sizes or [usual]) for block, sizes in blocks.items()}
    return [usual if 0.87 < own[line.block] / usual < 1.15 else min(own[line.block], 3 * usual) for line in lines]


def _drawn(image: Image.Image) -> Mask:
    """Like the edges of a rendered page: a rule fills two rows of pixels or more. Dust is left out."""
    ink = np.asarray(image.reduce(DPI // LAYOUT_DPI)) < 225
    padded = np.pad(ink, 6).cumsum(axis=0, dtype=np.int32).cumsum(axis=1)
    crowd = padded[12:, 12:] - padded[:-12, 12:] - padded[12:, :-12] + padded[:-12, :-12]
    drawn: Mask = ink & (crowd > 6)
    drawn[1:] |= drawn[:-1].copy()
    return drawn
