"""Compare a page's output with what the page shows: its ink, and the PDF's text layer."""

from dataclasses import dataclass

import numpy as np
from PIL.Image import Image

from dataset_builder.folding import fold

_CONTRAST = 40
_SPECKS = 1e-5
_PAGE_NUMBER = 3e-4
"""Like `_SPECKS`, a share of the page's pixels."""
_SHORTEST_LINE = 25
_SHINGLE = 8
_LEAST_SHARE = 0.75
_RUNNING_TEXT = 250
"""The letters that running heads and feet may take, which markup leaves out."""


@dataclass(frozen=True, slots=True)
class Coverage:
    """In letters and digits."""

    found: int
    total: int

    @property
    def share(self) -> float | None:
        return round(self.found / self.total, 3) if self.total else None

    @property
    def is_poor(self) -> bool:
        return self.found < _LEAST_SHARE * self.total and self.total - self.found > _RUNNING_TEXT


def is_blank(image: Image, text_layer: str = "") -> bool:
    """Whether the page has no more than specks, or its number, on paper of any shade."""
    counts = np.array(image.convert("L").histogram())
    ink = counts[abs(np.arange(256) - counts.argmax()) > _CONTRAST].sum() / counts.sum()
    text = text_layer.strip()
    return bool(ink <= (_PAGE_NUMBER if text.isdecimal() else 0 if text else _SPECKS))


def coverage(output: str, text_layer: str) -> Coverage:
    """How much of the text layer's long lines the output holds, in any order.

    Short lines are mostly the lettering of figures and the pieces of formulas, which markup does not spell that way.
    """
    lines = [line for line in map(_letters, text_layer.splitlines()) if len(line) >= _SHORTEST_LINE]
    written = set(_shingles(_letters(output)))
    # A text layer may hold a right-to-left line in the order in which it is drawn.
    found = (line for line in lines if any(_is_among(_shingles(way), written) for way in (line, line[::-1])))
    return Coverage(sum(map(len, found)), sum(map(len, lines)))


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, fold(text)))


def _shingles(letters: str) -> list[str]:
    return [letters[start : start + _SHINGLE] for start in range(len(letters) - _SHINGLE + 1)]


def _is_among(shingles: list[str], written: set[str]) -> bool:
    return 2 * sum(shingle in written for shingle in shingles) >= len(shingles)
