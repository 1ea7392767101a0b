"""Spell out printed prose: its characters, emphasis, spaces, and words broken at line ends."""

import re
import unicodedata
from functools import cache

from dataset_builder.align.evidence import Evidence
from dataset_builder.document import Style
from dataset_builder.folding import UNKNOWN, fold
from dataset_builder.pdf.lines import decode
from dataset_builder.pdf.printed import Indices
from dataset_builder.writing_systems import has_unspaced

LIGATURES = ("fi", "fl", "ff", "ffi", "ffl", "ft", "tt", "ti", "th")
ADDRESS = re.compile(r"https?:|www\.|doi:|10\.\d{4,}/|\S@")
_WORD_REACH = 40


@cache
def _spelled(code: int) -> str:
    if 0xFB00 <= code <= 0xFB06 or 0x2F00 <= code <= 0x2FD5:  # ligatures, and radicals that stand in for ideographs
        return unicodedata.normalize("NFKC", chr(code))
    return {0: "", ord("∗"): "*", ord("˜"): "~", 0x2010: "-", 0x2011: "-"}.get(code, chr(code))


def characters_of(glyphs: Indices, evidence: Evidence) -> list[str]:
    """Each glyph's text. A ligature without a code is filled in where the source knows the word, else UNKNOWN."""
    printed = evidence.printed
    characters = [_spelled(code) for code in printed.code[glyphs].tolist()]
    for position, glyph in enumerate(glyphs.tolist()):
        if printed.unsure[glyph]:
            characters[position] = UNKNOWN
        elif printed.key[glyph] == UNKNOWN:
            head, tail = _letters_before(glyph, evidence), _letters_from(glyph + 1, evidence, spaced=True)
            known = (pair for pair in LIGATURES if head + tail and head + pair + tail in evidence.words)
            characters[position] = next(known, UNKNOWN)
    return characters


def _letters_before(glyph: int, evidence: Evidence) -> str:
    printed, start = evidence.printed, glyph
    while start and not printed.spaced[start] and printed.key[start - 1].isalpha():
        start -= 1
    return printed.key[start:glyph]


def _letters_from(glyph: int, evidence: Evidence, *, spaced: bool) -> str:
    """The letters from a glyph on. With `spaced`, a space before that glyph has ended the word."""
    printed, stop = evidence.printed, glyph
    while stop < len(printed.key) and printed.key[stop].isalpha():
        if printed.spaced[stop] and (spaced or stop > glyph):
            break
        stop += 1
    return printed.key[glyph:stop]


def style_of(glyph: int, evidence: Evidence) -> int:
    printed = evidence.printed
    font = printed.fonts[printed.font.item(glyph)]
    shift = printed.shift.item(glyph)
    if shift and printed.key[max(glyph - 1, 0) : glyph + 4] != "latex":  # the logo's raised letter is no script
        return int(Style.RAISED if shift > 0 else Style.LOWERED)
    return 0 if font.maths else evidence.font_styles.item(printed.font.item(glyph))


def line_joint(last: int, first: int, evidence: Evidence) -> str:
    """What stands between the last glyph of a line and the first of the next: a space, a hyphen, or nothing."""
    printed = evidence.printed
    before, after = _word_at(last, -1, evidence), _word_at(first, 1, evidence)
    in_address = bool(ADDRESS.search(before.lower()))
    if printed.hyphen[last]:
        head = _letters_before(last, evidence) + printed.key[last]
        tail = _letters_from(first, evidence, spaced=False)
        words = evidence.words
        if head + tail in words and not in_address:
            return ""
        if tail in ("and", "or", "und", "oder") and len(head) > 3:
            return "- "
        compound = f"{head}-{tail}" in words or (min(len(head), len(tail) - 1) > 2 and head in words and tail in words)
        new_word = not after[:1].islower() and not (before.isupper() and after.isupper())
        return "-" if in_address or compound or new_word else ""
    if has_unspaced(before[-1:] + after[:1]):
        return ""
    if (len(before) > 1 and before[-1] in "-–—/") or (before.endswith("10.") and re.match(r"\d{4,}/", after)):
        return ""
    fills_line = last + 1 - len(fold(before)) <= printed.line_at(last).start
    if in_address or (fills_line and "/" in before and after[:1] not in "(["):
        goes_on = re.search(r"[/_=]|\w\.\w", after) or (before[-1] in ".:" and re.match(r"[a-z\d]", after))
        return "" if (goes_on and not ADDRESS.match(after.lower())) or before[-1] in "_=?&#@" else " "
    return " "


def _word_at(glyph: int, step: int, evidence: Evidence) -> str:
    """The printed word that ends (step -1) or starts (step 1) at a glyph."""
    printed = evidence.printed
    start, stop = glyph, glyph + 1
    while step < 0 and start and not printed.spaced[start] and stop - start < 5 * _WORD_REACH:
        start -= 1
    while step > 0 and stop < len(printed.key) and not printed.spaced[stop] and stop - start < _WORD_REACH:
        stop += 1
    return decode(printed.code[start:stop]).replace("\0", "")
