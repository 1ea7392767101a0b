"""Which characters belong to scripts that a PDF does not simply print letter by letter, with spaces between words."""

import re
import unicodedata
from functools import cache

SHAPED_RANGES = ((0x0590, 0x0DFF), (0xFB1D, 0xFDFF), (0xFE70, 0xFEFC))
"""Hebrew, Arabic and the scripts of India, whose fonts join, merge and reorder letters."""
TATWEEL = "\u0640"
"""Typesetters insert it to stretch an Arabic word."""
_UNSPACED = re.compile("[\u2e80-\u312f\u3190-\u9fff\uf900-\ufaff\ufe30-\ufe4f\uff00-\uff9f\U00020000-\U0003ffff]")


@cache
def is_shaped(character: str) -> bool:
    """Whether it is a letter or a mark of such a script. Its digits and punctuation are not."""
    return any(low <= ord(character) <= high for low, high in SHAPED_RANGES) and (
        unicodedata.category(character)[0] in "LM"
    )


def is_mark(character: str) -> bool:
    return unicodedata.category(character)[0] == "M"


@cache
def runs_leftward(character: str) -> bool:
    """Whether it belongs to a right-to-left script, and can be no part of a number."""
    in_script = (
        "\u0590" <= character < "\u0900" or "\ufb1d" <= character <= "\ufdff" or "\ufe70" <= character < "\ufeff"
    )
    return in_script and unicodedata.bidirectional(character) not in ("AN", "EN", "CS", "ET")


def has_unspaced(text: str) -> bool:
    """Whether text has a character of Chinese or Japanese, where neither a gap nor a line break is a space."""
    return bool(_UNSPACED.search(text))


def is_hard_to_copy(text: str) -> bool:
    """Whether it has letters whose order, or whose division into words, the print leaves in some doubt."""
    return not text.isascii() and (has_unspaced(text) or any(map(is_shaped, text)))
