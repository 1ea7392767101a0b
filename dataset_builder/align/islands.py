"""Order the numbers, formulas and Latin words that stand together amid right-to-left text.

The page cannot tell: "8 GPS" and "GPS 8" may look the same there. So the source chooses among the orders that look
like the page.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise, product

import numpy as np

from dataset_builder.align.lexicon import words_in
from dataset_builder.folding import fold
from dataset_builder.pdf.bidi import STOPS
from dataset_builder.pdf.printed import Print, ranges_of

_PUNCTUATION = "".join(STOPS) + "؛؟"
_MOST_WORDS = 9
_CONTEXT = 3
"""This many keys of the neighbouring word say where in the source to look."""


def settle_islands(printed: Print, texts: list[str]) -> Print:
    after: dict[str, set[str]] = defaultdict(set)
    before: dict[str, set[str]] = defaultdict(set)
    for pieces in map(words_in, texts):
        keys = ["", *map(fold, pieces), ""]
        for index in range(1, len(keys), 2):
            after["".join(keys[max(index - 5, 0) : index])[-_CONTEXT:]].add(keys[index])
            before["".join(keys[index + 1 : index + 6])[:_CONTEXT]].add(keys[index])
    glyphs, key = printed.glyphs, list(printed.key)
    foreign = glyphs["word"] == 0
    for line in (line for page in printed.pages if page.words for line in page.lines):
        for start, stop in ranges_of(np.flatnonzero(foreign[line.start : line.stop]) + line.start):
            if not printed.unsure[start:stop].any():
                continue
            heads = after.get(printed.key[max(start - _CONTEXT, 0) : start], set()) if start > line.start else None
            tails = before.get(printed.key[stop : stop + _CONTEXT], set()) if stop < line.stop else None
            words = _movable_words(printed, start, stop)
            for order in _orders(words) if 0 < len(words) <= _MOST_WORDS else ():
                first, end = words[0][0], words[-1][1]
                shown = "".join(printed.key[low:high] for low, high in ((start, first), *order, (end, stop)))
                if _is_between(shown, heads, tails):
                    _rearrange(printed, order)
                    key[start:stop], printed.unsure[start:stop] = shown, False
                    break
    return Print(glyphs, "".join(key), printed.pages, printed.fonts)


def _movable_words(printed: Print, start: int, stop: int) -> list[tuple[int, int]]:
    """Punctuation at either end belongs to the text around them, and stays where it is."""
    cuts = [start, *(np.flatnonzero(printed.spaced[start + 1 : stop]) + start + 1).tolist(), stop]
    words = list(pairwise(cuts))
    for end in (0, -1):
        if words and not any(map(str.isalnum, printed.key[slice(*words[end])])):
            del words[end]
    if words:
        first, last = words[-1]
        words[-1] = first, first + max(len(printed.key[first:last].rstrip(_PUNCTUATION)), 1)
    return words


def _is_between(shown: str, heads: set[str] | None, tails: set[str] | None) -> bool:
    """`heads` follow the word before it in the source, and `tails` precede the word after it. None at a line's end."""
    if heads is not None and tails is not None:
        return shown in heads and shown in tails
    return any(head.startswith(shown) for head in heads or ()) or any(tail.endswith(shown) for tail in tails or ())


def _orders(words: list[tuple[int, int]]) -> Iterator[list[tuple[int, int]]]:
    """The words as they are, then cut into phrases in every way, with the phrases in the opposite order."""
    for parted in product((False, True), repeat=len(words) - 1):
        cuts = [0, *(index for index, cut in enumerate(parted, 1) if cut), len(words)]
        yield [word for start, stop in reversed(list(pairwise(cuts))) for word in words[start:stop]]


def _rearrange(printed: Print, order: list[tuple[int, int]]) -> None:
    start, stop = min(order)[0], max(order)[1]
    words = [printed.glyphs[first:end].copy() for first, end in order]
    if order != sorted(order):
        widths = [word["right"].max() - word["left"].min() for word in words]
        left = printed.left[start:stop].min()
        space = (printed.right[start:stop].max() - left - sum(widths)) / (len(words) - 1)
        for word, width in zip(words, widths, strict=True):
            step = left - word["left"].min()
            word["left"] += step
            word["right"] += step
            word["spaced"][0] = word is not words[0] or printed.spaced[start]
            left += width + space
    printed.glyphs[start:stop] = np.concatenate(words)
