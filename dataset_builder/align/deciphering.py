"""Learn from the source what the glyphs show that a PDF names wrongly or not at all, such as conjuncts.

A glyph gets one meaning for the whole paper, so a word that differs from the source still fails to match.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

from dataset_builder.align.lexicon import Lexicon, drawn_as, parts_of
from dataset_builder.folding import UNKNOWN
from dataset_builder.pdf.shapes import REPLACED, Word
from dataset_builder.writing import is_mark

_ROUNDS = 8
_LONGEST_MEANING = 7
_MOST_CANDIDATES = 200
_MOST_PLACES = 8
"""How many of a word's occurrences are asked for their neighbours."""


class Cipher:
    def __init__(self, words: Sequence[Word], lexicon: Lexicon) -> None:
        """`words` are all that the paper prints, in order."""
        self._words, self._lexicon = words, lexicon
        self._meanings: dict[Word, str] = {}
        """Of a glyph, or of unmapped glyphs that are only seen together."""
        self._places: dict[Word, list[int]] = defaultdict(list)
        for place, word in enumerate(words):
            self._places[word].append(place)
        self._containing: dict[object, list[Word]] = defaultdict(list)
        for word in self._places:
            for shape in set(word):
                self._containing[shape].append(word)
        self._read = {word: self.spellings(word) for word in self._places}
        for _ in range(_ROUNDS):
            if not sum(self._adopt(signs, meanings) for signs, meanings in self._proposals()):
                break

    def texts(self, word: Word) -> list[str]:
        return [text for _, text in self._signs(word)]

    def _signs(self, word: Word) -> Iterator[tuple[Word, str]]:
        """Each glyph with its meaning, but neighbours without one together."""
        known = ((shape, self._meanings.get((shape,), shape.text)) for shape in word)
        for unknown, group in groupby(known, lambda pair: pair[1] == UNKNOWN):
            if unknown:
                signs = tuple(shape for shape, _ in group)
                yield signs, self._meanings.get(signs, UNKNOWN)
            else:
                yield from (((shape,), text) for shape, text in group)

    def spellings(self, word: Word) -> list[str]:
        """The source's words that a printed word shows."""
        return self._lexicon.spellings(self.texts(word))

    def _spelling_at(self, place: int) -> str | None:
        return next(iter(self._read[self._words[place]]), None) if 0 <= place < len(self._words) else None

    def _proposals(self) -> list[tuple[Word, Counter[str]]]:
        """Meanings that would make unread words into those that the source has beside their neighbours."""
        votes: dict[Word, Counter[str]] = defaultdict(Counter)
        for word, places in self._places.items():
            if self._read[word]:
                continue
            signs = list(self._signs(word))
            for place in places[:_MOST_PLACES]:
                candidates = self._lexicon.beside(self._spelling_at(place - 1), self._spelling_at(place + 1))
                for candidate in sorted(candidates)[:_MOST_CANDIDATES]:
                    for suspect, meaning in _explanations(signs, candidate):
                        votes[suspect][meaning] += 1 + (len(candidates) == 1)
        return sorted(votes.items(), key=lambda pair: (len(pair[0]), -max(pair[1].values())))

    def _adopt(self, signs: Word, votes: Counter[str]) -> bool:
        """Take the meaning under which the most printed words are the source's, if one stands out."""
        words, before = self._containing[signs[0]], dict(self._meanings)

        def read(spellings: dict[Word, list[str]]) -> int:
            return sum(len(self._places[word]) for word in words if spellings[word])

        trials = []
        for meaning, count in votes.most_common(4):
            self._meanings[signs] = meaning
            spellings = {word: self.spellings(word) for word in words}
            trials.append(((read(spellings) - read(self._read), count), meaning, spellings))
        self._meanings = before
        trials.sort(key=lambda trial: trial[0], reverse=True)
        rank, meaning, spellings = trials[0]
        # One word may be the source's mistake, which must not overrule what the PDF says of a letter.
        needed = 1 if signs[0].text == UNKNOWN or all(map(is_mark, signs[0].text)) else 2
        if rank[0] < needed or (len(trials) > 1 and trials[1][0] == rank):
            return False
        self._meanings[signs] = meaning
        self._read.update(spellings)
        return True


def _explanations(signs: list[tuple[Word, str]], word: str) -> Iterator[tuple[Word, str]]:
    """Each sign that alone keeps the glyphs from showing a word, with what it would have to mean."""
    unknown = {own for own, text in signs if text == UNKNOWN}
    for suspect in dict.fromkeys(own for own, _ in signs) if not unknown else unknown if len(unknown) == 1 else ():
        others = Counter(part for own, text in signs if own != suspect for part in parts_of(text))
        wanted = Counter(parts_of(word))
        copies = sum(own == suspect for own, _ in signs)
        rest = Counter({part: count // copies for part, count in (wanted - others).items()})
        # A PDF's own text for a glyph may lack a part, but is not taken to be altogether wrong.
        claimed = Counter("" if suspect[0].text == UNKNOWN else parts_of(suspect[0].text))
        if not others <= wanted or not claimed <= rest or rest.total() > _LONGEST_MEANING * len(suspect):
            continue
        for meaning in _orders(word, rest) if suspect[0].font != REPLACED and suspect[0].code else ():
            if drawn_as(word, (meaning if own == suspect else text for own, text in signs)):
                yield suspect, meaning
                break


def _orders(word: str, bag: Counter[str]) -> Iterator[str]:
    """The parts in each order in which the word has them."""
    parts = parts_of(word)
    for start in range(len(parts)):
        left, meaning = bag.copy(), ""
        for part in parts[start:]:
            if left[part] > 0:
                left[part] -= 1
                meaning += part
        if not left.total():
            yield meaning
