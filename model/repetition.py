"""Notice, token by token, that one page has fallen into a loop."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

LONGEST_PERIOD = 600
SHORTEST_LOOP = 400
"""In tokens. Real tables repeat themselves for a good part of this."""
REPEATS = 4

_VARIANCE_WINDOW = 15
_VARIANCE_SPAN = 200
_FLAT = 6.75 / 2
"""The paper's threshold while decoding."""
_PHRASE = 8
_MOST_NUMBERS = 0.2
_MOST_CELLS = 0.025
"""Like the one above, for each token of prose."""

_COORDINATE = re.compile(r"<loc_\d*$")
_CELL = re.compile(r"[&|]|<[a-z]cel>|<td")
_NUMBER = "0"


def variance_signal(peaks: Sequence[float]) -> float:
    """The paper's signal: how much the windowed variance of each step's largest logit has varied lately."""
    return float(sliding_window_view(peaks[-_VARIANCE_SPAN:], _VARIANCE_WINDOW).var(axis=1).var())


class LoopWatch:
    """Follows one page, and knows nothing of the pages decoded beside it.

    An exact repetition is a loop by itself. A flat variance signal is not, since a model is just as sure of a long
    table: it only decides for text that has said nothing new for long, such as one line under ever higher numbers.
    """

    def __init__(self) -> None:
        self._peaks: list[float] = []
        self._tail = ""
        self._ids: dict[str, int] = {}
        self._recent = np.full(LONGEST_PERIOD, -1)
        """The latest tokens, newest first, so that index i lies one period of i + 1 back."""
        self._matched = np.zeros(LONGEST_PERIOD, int)
        periods = np.arange(1, LONGEST_PERIOD + 1)
        self._needed = np.maximum(SHORTEST_LOOP, REPEATS * periods) - periods
        self._shapes: list[str] = []
        """The tokens, with all numbers alike."""
        self._phrases: Counter[tuple[str, ...]] = Counter()
        self._stale = 0

    def add(self, piece: str, peak: float) -> int:
        """Take a token's text and its step's largest logit. In a loop, answer how many tokens to drop; else 0."""
        self._peaks.append(peak)
        is_number = piece.strip().isdecimal()
        # A DocTags loop moves down the page, so its coordinates differ each time round.
        is_coordinate = is_number and _COORDINATE.search(self._tail) is not None
        self._tail = (self._tail + piece)[-16:]
        repeated = self._repeated(_NUMBER if is_coordinate else piece)
        stale = self._stale_and_flat(_NUMBER if is_number else piece)
        return repeated or stale

    def _repeated(self, piece: str) -> int:
        """The length of an exact loop after its first round, or 0."""
        key = self._ids.setdefault(piece, len(self._ids))
        self._matched = np.where(self._recent == key, self._matched + 1, 0)
        self._recent[1:] = self._recent[:-1]
        self._recent[0] = key
        return int(self._matched[self._matched >= self._needed].max(initial=0))

    def _stale_and_flat(self, shape: str) -> int:
        """The length of a long stretch of phrases that were said twice before, if the signal is flat; or 0."""
        self._shapes.append(shape)
        phrase = tuple(self._shapes[-_PHRASE:])
        self._phrases[phrase] += 1
        self._stale = self._stale + 1 if self._phrases[phrase] > 2 else 0
        if self._stale < SHORTEST_LOOP or _is_table(self._shapes[-SHORTEST_LOOP:]):
            return 0
        return self._stale if variance_signal(self._peaks) < _FLAT else 0


def _is_table(shapes: list[str]) -> bool:
    """Rows may well differ in nothing but their numbers."""
    numbers, cells = shapes.count(_NUMBER), len(_CELL.findall("".join(shapes)))
    return numbers > _MOST_NUMBERS * len(shapes) or cells > _MOST_CELLS * len(shapes)
