"""Which differences between a source and OCR are the engine's misreadings, and which are the print's own."""

import re
import unicodedata
from collections import Counter
from collections.abc import Container, Sequence
from enum import Enum, auto
from typing import NamedTuple

from dataset_builder.document import Math
from dataset_builder.folding import UNKNOWN, fold

SURE = 0.85
"""Tesseract is seldom wrong, look-alikes aside, about a word that it rates as high as this."""
GUESSED = 0.5
"""Under this, it is often wrong."""

_LOOK_ALIKES = "il1|![]/j o0°®© s5$§ ce¢€ z2 b8 g9q ft uv xk* ({ )} ([ )] ?7 a@ -~=_"
_ALIKE = {(one, other) for group in _LOOK_ALIKES.split() for one in group for other in group}
_JOINED = (("rn", "m"), ("cl", "d"), ("ii", "u"), ("li", "u"), ("vv", "w"), ("ri", "n"))
_INNER_COMMA = re.compile(r"[^\W\d]{2}[,;:][^\W\d]{2}")
_FENCES = frozenset("[]()")
_BRACKETS = ("([", "[(", ")]", "])")
"""Alike, but also what sets one style of citation apart from another."""
_SPECKS = frozenset(".,:;'-_~")
"""Marks that dust can make, and a faint print can lose."""
_PARTS = dict.fromkeys("ij=:;!?≤≥≈≃±∓≪≫⊆⊇‖∥Θ", 2) | dict.fromkeys("≡≅÷%Ξ⋯⋮⋱", 3)
"""The characters that are printed as several patches of ink."""
_DRAWN_COMMAND = re.compile(r"\\(?:[dt]?frac|(?:wide)?(?:hat|tilde)|bar|d?dot|vec|(?:over|under)(?:line|brace))\b")
AS_READ = str.maketrans("μ±×≤≥", "u+x<>")
"""What the engine makes of the symbols that are commonest in tables."""
_KNOWN_TO_TESSERACT = frozenset("°©®§£€¢¥")


class Kind(Enum):
    """What a key of the source is to an engine that reads lines of prose."""

    PLAIN = auto()
    ILLEGIBLE = auto()
    """A letter or a symbol outside its alphabet, or raised or lowered text."""
    MATHS = auto()


class Pair(NamedTuple):
    """A key of the source and the key that was read for it. One of them may be empty."""

    source: str
    kind: Kind
    shown: str
    confidence: float


def is_illegible(key: str, text: str, *, latin: bool) -> bool:
    """`text` is what folds to the key. `latin` is whether the paper is, so that a Greek letter is a symbol."""
    if key.isascii() and key.isalpha():
        return not unicodedata.normalize("NFKC", text).isascii()  # an accent
    return not key.isascii() and key not in _KNOWN_TO_TESSERACT and (latin or not key.isalnum())


def cost(source: str, kind: Kind, shown: str) -> float:
    """Of reading one key as another, for lining the two texts up. Either may be empty."""
    if source == shown:
        return 0.0
    if (source, shown) in _ALIKE:
        return 0.2
    if kind is not Kind.PLAIN:
        return 0.45 if source and shown else 0.5
    if _SPECKS.issuperset(source + shown):
        return 0.6
    return 1.2 if source and shown else 1.0


def is_speck(pair: Pair) -> bool:
    if not pair.source and pair.shown == UNKNOWN:
        return True
    return pair.source != pair.shown and pair.kind is Kind.PLAIN and _SPECKS.issuperset(pair.source + pair.shown)


def reads_as_word(pairs: Sequence[Pair], vocabulary: Container[str]) -> bool:
    """Whether what was read is a word of the source, as far as the engine can be believed."""
    source, shown = "".join(pair.source for pair in pairs), "".join(pair.shown for pair in pairs)
    if source == shown:
        return True
    confidence = min((pair.confidence for pair in pairs if pair.shown), default=0.0)
    illegible = sum(pair.kind is Kind.ILLEGIBLE and bool(pair.source) for pair in pairs)
    if not shown:
        return _SPECKS.issuperset(source) or illegible == len(source) == 1
    letters, read = (re.sub(r"[\W_]", "", text) for text in (source, shown))
    believed = confidence > GUESSED and len(read) > (1 if confidence >= SURE else 2)
    if letters != read and believed and not illegible and read in vocabulary:
        return False  # misreadings seldom make another word of the same paper
    if any(_swaps_digits(pair) or (pair.source in _FENCES and not pair.shown) for pair in pairs):
        return False
    if len(_INNER_COMMA.findall(shown)) > len(_INNER_COMMA.findall(source)) and not illegible:
        return False  # the source has run two words together
    errors = [pair for pair in pairs if not _is_forgiven(pair)]
    # A symbol or a script is often read as two characters.
    added = [pair for pair in errors if not pair.source][:illegible]
    count = len(errors) - len(added) - _joined_letters(source, shown)
    if count <= 0:
        return True
    numeric = any((pair.source + pair.shown).isdigit() and pair not in added for pair in errors)
    return (
        confidence < SURE
        and not numeric
        and count <= (1 if len(source) < 8 else 2)
        and (len(source) > 1 or not source.isdigit())
    )


def _is_forgiven(pair: Pair) -> bool:
    if pair.source + pair.shown in _BRACKETS:
        return pair.confidence < SURE
    if pair.source == pair.shown or (pair.source, pair.shown) in _ALIKE or is_speck(pair):
        return True
    return pair.kind is Kind.ILLEGIBLE and bool(pair.source)


def _swaps_digits(pair: Pair) -> bool:
    """A number is never forgiven another digit. Only a doubtful script is."""
    differ = pair.source != pair.shown and pair.source.isdigit() and pair.shown.isdigit()
    return differ and (pair.kind is Kind.PLAIN or pair.confidence >= SURE)


def _joined_letters(source: str, shown: str) -> int:
    """The errors that come of two letters looking like one."""
    for two, one in _JOINED:
        if source.replace(two, one) == shown.replace(two, one):
            return 2 * abs(source.count(two) - shown.count(two))
    return 0


def reads_as_formula(visible: str, words: Sequence[tuple[str, float]], vocabulary: Container[str]) -> bool:
    """Whether the words read in a formula's place, each with its confidence, can be that formula.

    The engine knows no maths, so they must only be about as long, have many of its letters and digits, and hold
    nothing that the engine is sure of and the formula lacks.
    """
    shown = "".join(word for word, _ in words)
    if not 0.55 * len(visible) - 1 <= len(shown) <= 1.4 * len(visible) + 2 or not shown:
        return False
    return _agrees(visible, words, vocabulary, most_unmatched=0.6)


def reads_as_display(math: Math, words: Sequence[tuple[str, float]], blots: int, vocabulary: Container[str]) -> bool:
    """The engine skips much of a formula of several storeys, so its length is measured in `blots`, patches of ink."""
    expected = expected_blots(math)
    visible, shown = fold(math.visible), "".join(word for word, _ in words)
    # Letters that touch make fewer blots, but the engine still tells them apart.
    long_enough = blots >= 0.88 * expected - 1 or (UNKNOWN not in shown and len(shown) >= 0.95 * len(visible))
    return long_enough and blots <= 1.1 * expected + 1.5 and _agrees(visible, words, vocabulary, most_unmatched=0.75)


def reads_as_number(tag: str, shown: str, confidence: float) -> bool:
    """Whether a word can be an equation's number. Beside a tall formula it is often garbled, but seldom another."""
    if len(shown) == len(tag) and all(
        a == b or ((a, b) in _ALIKE and not (a + b).isdigit()) for a, b in zip(tag, shown, strict=True)
    ):
        return True
    own_digits = not Counter(filter(str.isdigit, shown)) - Counter(tag)
    return confidence < 0.6 and own_digits and abs(len(shown) - len(tag)) < 2 and bool(set(shown) & {*"()", UNKNOWN})


def expected_blots(math: Math) -> int:
    keys = unicodedata.normalize("NFKD", "".join(math.visible.split()))
    return sum(_PARTS.get(key, 1) for key in keys) + len(_DRAWN_COMMAND.findall(math.tex))


def _agrees(
    visible: str, words: Sequence[tuple[str, float]], vocabulary: Container[str], most_unmatched: float
) -> bool:
    shown = "".join(word for word, _ in words)
    digits = re.sub(r"\D", "", visible)
    for word, confidence in words:
        letters = re.sub(r"[\W\d_]", "", word)
        prose = len(letters) > (3 if confidence < SURE else 1) and letters in vocabulary
        if prose and confidence > 0.6 and Counter(letters) - Counter(visible) and _unmatched(letters, visible) > 0.4:
            return False
        # Greek letters and lone italic ones are read as digits.
        legible = visible.isascii() and not (len(visible) == 1 and visible.isalpha())
        numbers = re.findall(r"\d+", word) if confidence >= SURE and legible else ()
        if any(number not in digits and _unmatched(number, visible) for number in numbers):
            return False
    plain = "".join(key for key in visible if key.isascii() and key.isalnum())
    return len(plain) < 7 or _unmatched(plain, shown) < most_unmatched + shown.count(UNKNOWN) / len(plain)


def _unmatched(wanted: str, offered: str) -> float:
    """The share of one text's keys that the other has no like of, in any order."""
    spare = Counter(offered)
    missing = Counter(wanted) - spare
    spare -= Counter(wanted)
    lost = 0
    for key in missing.elements():
        if like := next((other for other in spare if spare[other] and (key, other) in _ALIKE), None):
            spare[like] -= 1
        else:
            lost += 1
    return lost / len(wanted)
