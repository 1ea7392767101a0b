"""Join a paragraph's words and lines into its text."""

import re
import unicodedata
from collections.abc import Iterable

from dataset_builder.scans.reading import OcrLine

_LINE_END_HYPHEN = re.compile(r"(?<=\w)[-‐\u00ad¬⸗]$")
_COMPOUND = re.compile(r"(?=\b(\w+-\w+))")
_LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
_UNSPACED_SCRIPTS = ("CJK", "HIRAGANA", "KATAKANA", "IDEOGRAPHIC", "FULLWIDTH")


def compounds_in(lines: Iterable[OcrLine]) -> set[str]:
    """The hyphenated words that stand within a line, whose hyphen therefore belongs to them."""
    return {compound.lower() for line in lines for compound in _COMPOUND.findall(line.text)}


def paragraph_text(lines: Iterable[OcrLine], compounds: set[str]) -> str:
    parts: list[str] = []
    for line in lines:
        for index, word in enumerate(line.words):
            if parts and not index and _LINE_END_HYPHEN.search(parts[-1]):
                parts[-1] = parts[-1][:-1] + ("-" if _keeps_hyphen(parts[-1][:-1], word.text, compounds) else "")
            elif parts and not (_is_unspaced(parts[-1][-1:]) and _is_unspaced(word.text[:1])):
                parts.append(" ")
            parts.append(word.text)
    # A word that the page break cuts keeps its printed hyphen.
    return unicodedata.normalize("NFC", _LINE_END_HYPHEN.sub("-", "".join(parts)).translate(_LIGATURES))


def _keeps_hyphen(head: str, tail: str, compounds: set[str]) -> bool:
    before, after = re.split(r"\W", head)[-1], re.split(r"\W", tail)[0]
    new_word = after[:1].isupper() and not (before.isupper() and after.isupper())
    return new_word or not (before[-1:] + after[:1]).isalpha() or f"{before}-{after}".lower() in compounds


def _is_unspaced(character: str) -> bool:
    return bool(character) and unicodedata.name(character, "").startswith(_UNSPACED_SCRIPTS)
