"""Where source and print have the same keys, take from the print what keys ignore: case, dashes, spaces, emphasis."""

from functools import reduce
from itertools import pairwise
from operator import or_

import numpy as np
from numpy.typing import NDArray

from dataset_builder.align.draft import EMPHASIS, FORMULA, SCRIPTS, Draft
from dataset_builder.align.spelling import Spelling
from dataset_builder.document import Style
from dataset_builder.pdf.lines import decode
from dataset_builder.pdf.printed import Indices
from dataset_builder.writing_systems import has_unspaced, is_mark

_TYPOGRAPHIC = {"-": "–—−", "–": "—", "—": "–", "'": "‘’", ".": "·", "□": "■∎◼"}
"""The forms in which a source's plain punctuation may be printed."""
_TYPOGRAPHIC |= zip("иейёИЕЙЁ", "йёиеЙЁИЕ", strict=True)  # keys ignore their accents, but they are other letters
_DOUBLE_QUOTES = "“”„«»"
"""Each has two keys, since sources also spell it with two characters."""


def match_forms(draft: Draft, spelling: Spelling, source_of: Indices, *, any_case: bool) -> None:
    printed = draft.evidence.printed
    shown = decode(printed.code[draft.glyphs])
    if shown == "".join(draft.texts):
        return
    sizes = printed.size[draft.glyphs]
    recased = []
    for position, (text, character) in enumerate(zip(draft.texts, shown, strict=True)):
        if text == character or source_of[position] < 0 or not text or draft.styles[position] & Style.CODE:
            continue
        plain_dash = (
            character == "-" and text in "–—" and printed.font[draft.glyphs[position]] in draft.evidence.text_fonts
        )
        if plain_dash or character in _TYPOGRAPHIC.get(text, ""):
            draft.texts[position] = character
        elif character in _DOUBLE_QUOTES and position + 1 < len(shown):
            draft.texts[position : position + 2] = character, ""
        elif text.swapcase() == character:
            recased.append(position)
    # Small capitals are coded as either case, so a change of case counts only at full size.
    if not recased or sizes[recased].min() < 0.92 * sizes.max():
        return
    opens = [0, *(printed.spaced[draft.glyphs[1:]].nonzero()[0] + 1).tolist(), len(shown)]
    for position in recased:
        word = int(np.searchsorted(opens, position, "right"))
        text = shown[opens[word - 1] : opens[word]]
        free = any_case or spelling.generated[source_of[position]]
        if (
            text.isupper()
            or (text.istitle() and shown[position].isupper())
            or (free and (text.istitle() or text.islower()))
        ):
            draft.texts[position] = shown[position]


def match_spaces(draft: Draft, source_of: Indices) -> None:
    """Add or drop a space within a line where the measured gap leaves no doubt."""
    printed, glyphs = draft.evidence.printed, draft.glyphs
    if len(glyphs) < 2:
        return
    gap = (printed.left[glyphs[1:]] - printed.right[glyphs[:-1]]) / printed.size[glyphs[1:]]
    written = np.zeros(len(glyphs), bool)
    written[[position for position, text in draft.gaps.items() if text and position < len(glyphs)]] = True
    doubt = np.where(written[1:], np.abs(gap) < 0.12, printed.spaced[glyphs[1:]] & (gap > 0.14))
    positions = (doubt & (source_of[1:] >= 0) & (source_of[:-1] >= 0)).nonzero()[0] + 1
    if len(positions) > max(len(glyphs) / 4, 2):
        return  # letter-spaced
    for position in sorted(set(positions.tolist()) - draft.filled):
        pair = draft.texts[position - 1 : position + 1]
        if written[position]:
            tight = abs(gap[position - 1]) < 0.04 and not printed.spaced[glyphs[position]]
            lettered = all(c.isalpha() or is_mark(c) for c in "".join(pair))
            if all(pair) and not lettered and (tight or pair[1] in ".,;:)]"):
                draft.gaps[position] = ""
        elif not pair[0] or (pair[1] in ".,;:)]" and gap[position - 1] < 0.25):
            continue
        elif not (has_unspaced("".join(pair)) or draft.breaks_line(position) or _in_address(draft, position, written)):
            draft.gaps[position] = " "


def _in_address(draft: Draft, position: int, written: NDArray[np.bool_]) -> bool:
    """Typesetters stretch the inside of an address or a piece of code to fill the line."""
    start = position - int(written[position::-1].argmax()) if written[: position + 1].any() else 0
    stop = position + int(written[position:].argmax()) if written[position:].any() else len(written)
    word = "".join(draft.texts[start:stop])
    return bool(draft.styles[position] & draft.styles[position - 1] & Style.CODE) or "/" in word or "@" in word


def match_emphasis(draft: Draft, source_of: Indices) -> None:
    """Add the emphasis that the fonts show, and drop what they show to be absent."""
    styles, fonts = draft.styles, draft.evidence.printed.font[draft.glyphs]
    prose = (source_of >= 0) & (styles & (SCRIPTS | Style.CODE) == 0)
    styles |= draft.evidence.shown_emphasis[fonts] * prose
    # A larger size marks a heading as well as bold does.
    sizes = draft.evidence.printed.size[draft.glyphs]
    styles &= ~(draft.evidence.absent_emphasis[fonts] * ((styles < FORMULA) & (sizes < 1.1 * sizes[len(sizes) // 2])))
    bounds = [0, *((styles[1:] != styles[:-1]).nonzero()[0] + 1).tolist(), len(styles)]
    for start, stop in pairwise(bounds) if len(bounds) > 2 else ():
        if styles[start] > EMPHASIS:
            continue
        if (
            start == 0
            and styles[stop] <= EMPHASIS
            and stop < 20
            and (fonts[:stop] == fonts[stop]).all()
            and fonts[stop] != draft.evidence.body_font
        ):
            styles[:stop] |= styles[stop]  # a label, set in the font of the title that it leads
        elif stop - start < 3 and not any(text.isalnum() or text == "?" for text in draft.texts[start:stop]):
            # Emphasis on punctuation alone cannot be seen, and is a slip of whoever made the source or the PDF.
            beside = [styles.item(at) for at in (start - 1, stop) if 0 <= at < len(styles) and styles[at] < FORMULA]
            styles[start:stop] &= reduce(or_, beside, 0)


def match_scripts(draft: Draft, spelling: Spelling, source_of: Indices) -> None:
    """Raise, lower or level numbers and citations as the print does."""
    printed, styles = draft.evidence.printed, draft.styles
    shifts, sizes = printed.shift[draft.glyphs], printed.size[draft.glyphs]
    for position in ((source_of >= 0) & ((shifts != 0) != (styles & SCRIPTS != 0))).nonzero()[0].tolist():
        text, generated = draft.texts[position], spelling.generated[source_of[position]]
        if shifts[position]:
            separates = text in ",–-−" and position and styles[position - 1] & SCRIPTS
            if generated or separates or (text.isascii() and text.isdigit()):
                styles[position] = Style.RAISED if shifts[position] > 0 else Style.LOWERED
        elif generated and len(sizes) > 3 and sizes[position] > 0.9 * sizes.max():
            # Other glyphs, such as `*` and `²`, are raised by design.
            styles[position] &= ~SCRIPTS if chr(printed.code[draft.glyphs[position]]) in "0123456789[](),–-" else ~0


def match_line_breaks(draft: Draft) -> None:
    """A listing breaks its lines where the print does."""
    printed, glyphs = draft.evidence.printed, draft.glyphs
    line_numbers = printed.line_of[glyphs]
    opens = set(((line_numbers[1:] != line_numbers[:-1]).nonzero()[0] + 1).tolist())
    margin = min(printed.left[glyphs].tolist())
    for position in opens | {position for position, gap in draft.gaps.items() if "\n" in gap and position}:
        if position >= len(glyphs) or (
            draft.styles[position] >= FORMULA and draft.styles[position] == draft.styles[position - 1]
        ):
            continue
        gap = draft.gaps.get(position, "")
        if position not in opens or not draft.breaks_line(position):
            draft.gaps[position] = " " if "\n" in gap else gap
        elif "\n" not in gap:
            line = printed.line_at(glyphs[position])
            indent = round((line.frame.left - margin) / (0.55 * line.size))
            hyphen = "-" if printed.hyphen[glyphs[position - 1]] and not draft.texts[position - 1].endswith("-") else ""
            draft.gaps[position] = f"{hyphen}\n{' ' * min(indent, 40)}"
