"""Correct symbol fonts that file their glyphs under other characters' codes, such as `=` under `¼` or `5`."""

from collections import Counter, defaultdict
from collections.abc import Iterable

import numpy as np

from dataset_builder.align.evidence import Evidence
from dataset_builder.folding import UNKNOWN, fold
from dataset_builder.pdf.printed import Print


def recode_symbols(substitutions: Iterable[tuple[int, str]], evidence: Evidence) -> Print:
    """The print with true codes where the source shows them, and with none where a font has proved unreliable.

    `substitutions` are glyphs that stand, between two exact matches, where the source has another key.
    """
    printed = evidence.printed
    votes: dict[tuple[int, str], Counter[str]] = defaultdict(Counter)
    for glyph, key in substitutions:
        if evidence.is_doubtful(glyph) and not (key.isascii() and key.isalnum()) and key != UNKNOWN:
            votes[printed.font.item(glyph), printed.key[glyph]][key] += 1
    keys = printed.key_codes()
    totals = np.bincount(printed.font, minlength=len(printed.fonts))
    unmapped = np.bincount(printed.font[keys == ord(UNKNOWN)], minlength=len(printed.fonts))
    unreliable = {font for font, _ in votes} | set(np.flatnonzero(unmapped > 0.05 * totals).tolist())
    changes = {}
    for glyph in np.flatnonzero(np.isin(printed.font, list(unreliable - evidence.text_fonts))).tolist():
        key = printed.key[glyph]
        if key != UNKNOWN and evidence.is_doubtful(glyph):
            meanings = votes.get((printed.font.item(glyph), key), Counter())
            sure = meanings.total() > 1 and len(meanings) == 1
            changes[glyph] = next(iter(meanings)) if sure else UNKNOWN
    return printed.recoded({glyph: key for glyph, key in changes.items() if fold(key) == key})
