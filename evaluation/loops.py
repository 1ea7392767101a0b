"""Tell from its text whether a converter fell into a loop."""

from collections import Counter

_WINDOW = 32
_FREE_REPEATS = 3
_SHORTEST_LOOP = 200


def is_looping(prediction: str, reference: str) -> bool:
    """Whether a long stretch only repeats earlier text, and more often than the reference does."""
    seen: Counter[str] = Counter()
    windows = _windows(prediction)
    if len(windows) - len(set(windows)) < _SHORTEST_LOOP:
        return False
    printed = Counter(_windows(reference))
    stretch = 0
    for window in windows:
        seen[window] += 1
        stretch = stretch + 1 if seen[window] > _FREE_REPEATS + 2 * printed[window] else 0
        if stretch >= _SHORTEST_LOOP:
            return True
    return False


def _windows(text: str) -> list[str]:
    return [text[start : start + _WINDOW] for start in range(len(text) - _WINDOW + 1)]
