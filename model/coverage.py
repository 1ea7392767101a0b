"""Compare a page's output with what the page shows: its ink, and the PDF's text layer."""

from __future__ import annotations

import numpy as np
from PIL.Image import Image

from dataset_builder.folding import fold

LEAST_COVERAGE = 0.75

_CONTRAST = 40
_SPECKS = 1e-5
_PAGE_NUMBER = 3e-4
"""Like `_SPECKS`, a share of the page's pixels."""
_SHORTEST_LINE = 25
_LEAST_PROSE = 200
_SHINGLE = 8
"""Like the two above, in letters and digits."""


def is_blank(image: Image, text_layer: str = "") -> bool:
    """Whether the page has no more than specks, or its number, on paper of any shade."""
    counts = np.array(image.convert("L").histogram())
    ink = counts[abs(np.arange(256) - counts.argmax()) > _CONTRAST].sum() / counts.sum()
    text = text_layer.strip()
    return bool(ink <= (_PAGE_NUMBER if text.isdecimal() else 0 if text else _SPECKS))


def coverage(output: str, text_layer: str) -> float | None:
    """The share of the text layer's long lines that the output holds, in any order. None if there are too few.

    Short lines are mostly the lettering of figures and the pieces of formulas, which markup does not spell that way.
    """
    lines = [line for line in map(_letters, text_layer.splitlines()) if _is_prose(line)]
    total = sum(map(len, lines))
    if total < _LEAST_PROSE:
        return None
    written = set(_shingles(_letters(output)))
    return sum(len(line) for line in lines if _is_among(_shingles(line), written)) / total


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, fold(text)))


def _is_prose(line: str) -> bool:
    return len(line) >= _SHORTEST_LINE


def _shingles(letters: str) -> list[str]:
    return [letters[start : start + _SHINGLE] for start in range(len(letters) - _SHINGLE + 1)]


def _is_among(shingles: list[str], written: set[str]) -> bool:
    return 2 * sum(shingle in written for shingle in shingles) >= len(shingles)
