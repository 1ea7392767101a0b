"""The source's words in shaped scripts, to be looked up by what their glyphs say."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import groupby

from dataset_builder.writing_systems import TATWEEL, is_mark, is_shaped, runs_leftward

_LONGEST_WORD, _LONGEST_SYLLABLE = 24, 8
_MOST_BESIDE = 300
"""A word with more neighbours than this says nothing about them."""
_VIRAMA = 9
"""The combining class of the sign that joins consonants."""
_BEFORE_CONSONANT = frozenset("िিেৈਿિେெேைെേൈෙ")
_VOWELS_IN_PARTS = "अआएઅઆ"
"""A vowel sign beside one of these makes another letter."""
_PARTS = str.maketrans(
    # Fonts draw these from parts, although Unicode does not decompose them.
    {"ो": "ाे", "ौ": "ाै", "ॉ": "ाॅ", "आ": "अा", "ओ": "अाे", "औ": "अाै", "ऑ": "अाॅ", "ऐ": "एे", "ई": "इर्", "ँ": "ॅं"}
    | {"ો": "ાે", "ૌ": "ાૈ", "આ": "અા", "ઓ": "અાે", "ઔ": "અાૈ"}
    | dict.fromkeys(f"{TATWEEL}\u200c\u200d", "")
)


@lru_cache(maxsize=1 << 16)
def parts_of(text: str) -> str:
    """The smallest parts from which any font could draw it."""
    return unicodedata.normalize("NFKD", text).translate(_PARTS)


def words_in(text: str) -> list[str]:
    """The words of shaped scripts and whatever lies between them, in turn, with a possibly empty gap at each end."""
    pieces = [""]
    for lettering, characters in groupby(text, lambda c: is_shaped(c) or c in "\u200c\u200d"):
        piece = "".join(characters)
        if lettering and parts_of(piece):
            pieces += piece, ""
        else:
            pieces[-1] += piece
    return pieces


@lru_cache(maxsize=1 << 16)
def clusters_of(word: str) -> tuple[str, ...]:
    """Its syllables, each a letter with its marks and with the consonants joined to it."""
    clusters: list[str] = []
    for character in word:
        before = clusters[-1].rstrip("\u200d")[-1:] if clusters else ""
        if before and (not character.isalpha() or unicodedata.combining(before) == _VIRAMA):
            clusters[-1] += character
        else:
            clusters.append(character)
    return tuple(clusters)


def drawn_as(word: str, texts: Iterable[str]) -> bool:
    """Whether glyphs with these texts, in this order, show the word. Only within a syllable may parts move."""
    texts = list(texts)
    shown = "".join(map(parts_of, texts))
    if runs_leftward(word[0]):
        # Where a vowel mark lies is not known well enough to say which letter it is on. A hamza is part of its letter.
        return _letters(word) == _letters("".join(texts)) and sorted(shown) == sorted(parts_of(word))
    leads = [_leads(parts) for parts in map(parts_of, texts) for _ in parts]
    start = 0
    for cluster in map(parts_of, clusters_of(word)):
        stop = start + len(cluster)
        own = shown[start:stop]
        if sorted(own) != sorted(cluster) or _consonants(own) != _consonants(cluster):
            return False
        if own and (leads[stop - 1] or (is_mark(own[0]) and not leads[start])):
            return False  # the mark is on the syllable beside this one
        start = stop
    return start == len(shown)


def _leads(parts: str) -> bool:
    """Whether a glyph is a vowel that is drawn before its consonant."""
    return not _BEFORE_CONSONANT.isdisjoint(parts) and all(map(is_mark, parts.replace("र्", "")))


def _is_joined_ra(parts: str) -> bool:
    """Whether a glyph is the mark for ra, which stands apart from its place in the syllable."""
    return not _consonants(parts) and not all(map(is_mark, parts)) and _VIRAMA in map(unicodedata.combining, parts)


def _letters(text: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFKC", text) if c.isalpha() and c != TATWEEL)


def _consonants(cluster: str) -> list[str]:
    """All but ra, which is drawn as a mark wherever there is room."""
    return [part for part in cluster if not is_mark(part) and not unicodedata.name(part, "").endswith(" RA")]


def _bag(text: str) -> str:
    return "".join(sorted(parts_of(text)))


class Lexicon:
    def __init__(self, texts: Iterable[str]) -> None:
        self.following: dict[str, set[str]] = defaultdict(set)
        self.preceding: dict[str, set[str]] = defaultdict(set)
        """By word, the words beside it anywhere in the source."""
        words = [word for text in texts for word in words_in(text)[1::2]]
        for before, after in zip(["", *words], [*words, ""], strict=True):
            self.following[before].add(after)
            self.preceding[after].add(before)
        self.alphabet = {part for word in set(words) for part in parts_of(word)}
        self._clusters: dict[str, list[str]] = defaultdict(list)
        for cluster in dict.fromkeys(cluster for word in dict.fromkeys(words) for cluster in clusters_of(word)):
            self._clusters[_bag(cluster)].append(cluster)
        self._words: dict[str, list[str]] = defaultdict(list)
        self._halves: dict[str, list[str]] = defaultdict(list)
        for word in dict.fromkeys(words):
            self._words[_bag(word)].append(word)
            clusters = clusters_of(word)
            for cut in range(1, min(len(clusters), _LONGEST_WORD)):
                for half in ("".join(clusters[:cut]), "".join(clusters[cut:])):
                    self._halves[_bag(half)].append(half)

    def spellings(self, texts: list[str], *, halves: bool = False) -> list[str]:
        """The words that glyphs with these texts show. With `halves`, the parts of words that a line break cuts."""
        shown = "".join(texts)
        candidates = dict.fromkeys((self._halves if halves else self._words).get(_bag(shown), ()))
        return sorted((word for word in candidates if drawn_as(word, texts)), key=lambda word: word != shown)

    def pairs(self, texts: list[str]) -> list[str]:
        """The two neighbouring words that the glyphs show, if kerning has closed the space between them."""
        return [
            f"{first} {second}"
            for cut in range(1, min(len(texts), _LONGEST_WORD))
            for first in self.spellings(texts[:cut])
            for second in self.spellings(texts[cut:])
            if second in self.following[first]
        ]

    def by_syllables(self, texts: list[str]) -> str:
        """The word that glyphs show although the source lacks it, or nothing if a syllable is in doubt."""
        shown = unicodedata.normalize("NFC", "".join(texts))
        if not shown or not self.alphabet.issuperset(parts_of(shown)):
            return ""
        if runs_leftward(shown[0]):
            return "" if any(map(is_mark, shown)) else shown
        word, start = "", 0
        while start < len(texts):
            stops = range(min(start + _LONGEST_SYLLABLE, len(texts)), start, -1)
            syllables = ((text, stop) for stop in stops if (text := self._syllable(texts[start:stop])))
            syllable, start = next(syllables, ("", 0))
            if not syllable:
                return ""
            word += syllable
        return word if drawn_as(word, texts) else ""

    def _syllable(self, texts: list[str]) -> str:
        """As the source spells it or else, with one vowel sign at most and no ra to place, as it is drawn."""
        known = [cluster for cluster in self._clusters.get(_bag("".join(texts)), ()) if drawn_as(cluster, texts)]
        if known:
            return known[0] if len(set(map(parts_of, known))) == 1 else ""
        # A vowel that is drawn first is written after the consonants.
        own = "".join(sorted(texts, key=_leads))
        vowels = sum("VOWEL SIGN" in unicodedata.name(character, "") for character in own)
        marks_swapped = _leads(texts[0]) and any(map(is_mark, "".join(texts[1:])[-1:]))
        moved = marks_swapped or any(map(_is_joined_ra, texts)) or any(map(_leads, texts[1:]))
        whole = len(clusters_of(own)) == 1 and not is_mark(own[0])
        return own if whole and not moved and vowels <= (own[0] not in _VOWELS_IN_PARTS) else ""

    def between(self, before: str | None, after: str | None) -> Iterator[set[str]]:
        """The words that the source has between two others, then those beside one, since a note may interrupt."""
        sides = self.following.get(before or "?", set()), self.preceding.get(after or "?", set())
        yield (sides[0] & sides[1]) - {""}
        yield {word for side in sides if len(side) < _MOST_BESIDE for word in side} - {""}
