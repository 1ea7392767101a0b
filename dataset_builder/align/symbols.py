"""Check a formula's symbols against the glyphs printed in its place."""

import re
import unicodedata
from collections import Counter

from dataset_builder.align.evidence import Evidence
from dataset_builder.document import Math, Style
from dataset_builder.folding import fold
from dataset_builder.pdf.printed import Indices
from dataset_builder.writing_systems import is_shaped

_NUMBER = re.compile(r"\d[\d.]*\d")
_OFTEN_DRAWN = frozenset("∑∏∐∫∬∭∮⋃⋂⨁⨂⨆⋀⋁√|~^→←↔⏞⏟⏜⏝↦↪↩")
"""Symbols that may be built from pieces or rules, or set as accents, so that their codes prove nothing."""


def carries_meaning(key: str) -> bool:
    """Letters, digits, signs and relations must agree. Fences, punctuation and accents often have no sound code."""
    if key.isalnum() or key in "-%":
        return True
    return key not in _OFTEN_DRAWN if unicodedata.category(key) == "Sm" else is_shaped(key)


def prints_formula(formula: Math, glyphs: Indices, evidence: Evidence) -> bool:
    """Whether the glyphs are the formula's symbols. Their order is free, since scripts and limits have none."""
    wanted = fold(formula.visible)
    indices: list[int] = glyphs.tolist()
    shown = "".join([evidence.printed.key[glyph] for glyph in indices])
    if wanted == shown:
        return True
    if not shown:
        return False
    unmatched = Counter(wanted)
    extra = []
    for glyph, key in sorted(zip(indices, shown, strict=True), key=lambda pair: evidence.is_doubtful(pair[0])):
        if unmatched[key] > 0:
            unmatched[key] -= 1
        else:
            extra.append(glyph)
    missing = list(unmatched.elements())
    return _explained(missing, extra, formula, evidence) and _numbers_agree(formula, wanted, shown)


def _explained(missing: list[str], extra: list[int], formula: Math, evidence: Evidence) -> bool:
    """Whether glyphs without a sound code account for all the differences."""
    printed = evidence.printed
    if any(key.isascii() and key.isalnum() for key in missing):
        return False
    doubtful = [glyph for glyph in extra if evidence.is_doubtful(glyph)]
    sure = [printed.key[glyph] for glyph in extra if glyph not in doubtful]
    # Extensible arrows are built from minus and equals signs.
    arrow_parts = "-=" if "arrow" in formula.tex or "mapsto" in formula.tex else ""
    if any(carries_meaning(key) and key not in arrow_parts for key in sure):
        return False
    if sum(map(carries_meaning, missing)) > len(doubtful):
        return False
    meaningful = [glyph for glyph in doubtful if carries_meaning(printed.key[glyph])]
    if re.search(r"\\(?:sqrt|left|begin|over|under|wide|hat|bar|vec|tilde|dot|sum|int|prod)", formula.tex):
        # A font that matches nothing anywhere holds the pieces of large symbols.
        meaningful = [glyph for glyph in meaningful if printed.font.item(glyph) in evidence.proven_fonts]
    stand_ins = [glyph for glyph in meaningful if printed.key[glyph] not in arrow_parts]
    # A negating stroke is a glyph of its own.
    return len(stand_ins) <= len(missing) + len(re.findall(r"\\n(?:eq|ot)", formula.tex))


def _numbers_agree(formula: Math, wanted: str, shown: str) -> bool:
    digits = re.sub(r"\D", "", shown)
    return all(re.sub(r"\D", "", number) in digits for number in _NUMBER.findall(formula.tex) if number in wanted)


def looks_like_maths(glyphs: Indices, evidence: Evidence, *, lenient: bool) -> bool:
    """Whether printed text holds a formula, which must never be taken from the text layer.

    `lenient` is for bylines and references, where a Greek letter or an equals sign is ordinary text.
    """
    printed = evidence.printed
    for glyph in glyphs.tolist():
        key, font = printed.key[glyph], printed.fonts[printed.font.item(glyph)]
        if font.extension or (font.maths and key.isalpha() and not (lenient and printed.shift[glyph] > 0)):
            return True
        if printed.code[glyph] > 0xFFFF and key.isalnum():
            return True
        sign = unicodedata.category(key) == "Sm" and key not in "|~"
        greek = ["α" <= near <= "ω" for near in printed.key[max(glyph - 1, 0) : glyph + 2]]
        if not lenient and (sign or ("α" <= key <= "ω" and sum(greek) == 1)):
            return True
    return False


def may_be_maths(glyphs: Indices, evidence: Evidence) -> bool:
    """Whether text has what a formula set in text fonts has: a subscript, a lone styled letter, or odd symbols."""
    printed = evidence.printed
    for glyph in glyphs.tolist():
        key, font = printed.key[glyph], printed.font.item(glyph)
        after_letter = glyph and not printed.spaced[glyph] and printed.key[glyph - 1].isalpha()
        before_letter = printed.key[glyph + 1 : glyph + 2].isalpha() and not printed.spaced[glyph + 1]
        if printed.shift[glyph] < 0 and not (after_letter and before_letter):
            return True
        if not key.isalpha() or font in printed.font[max(glyph - 1, 0) : glyph + 2 : 2]:
            continue
        variable = evidence.font_styles[font] & (Style.ITALIC | Style.BOLD) and not (after_letter or before_letter)
        if variable or (evidence.is_doubtful(glyph) and not key.isascii()):
            return True
    return False
