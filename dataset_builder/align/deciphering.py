"""Learn from the source what the glyphs show that a PDF names wrongly or not at all, such as conjuncts.

A glyph gets one meaning for the whole paper, so a word that differs from the source still fails to match.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

from dataset_builder.align.lexicon import Lexicon, drawn_as, parts_of
from dataset_builder.folding import UNKNOWN
from dataset_builder.pdf.shapes import REPLACED, Shape, Word

_Reading = tuple[tuple[Word, str], ...]
"""A sign with its meaning, then the signs that must be blank for that to hold."""
_ROUNDS = 8
_MOST_TRIALS = 4
_LONGEST_MEANING = 7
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
        self._containing: dict[Shape, list[Word]] = defaultdict(list)
        for word in self._places:
            for shape in set(word):
                self._containing[shape].append(word)
        self._read = {word: self.spellings(word) for word in self._places}
        for _ in range(_ROUNDS):
            if not sum(map(self._adopt, self._proposals())):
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

    def _proposals(self) -> list[Counter[_Reading]]:
        """For each sign, the readings that would make unread words those that the source has by their neighbours."""
        votes: dict[Word, Counter[_Reading]] = defaultdict(Counter)
        for word, places in self._places.items():
            if self._read[word]:
                continue
            signs = list(self._signs(word))
            neighbours = {(self._spelling_at(at - 1), self._spelling_at(at + 1)) for at in places[:_MOST_PLACES]}
            for before, after in neighbours:
                for weight, candidates in zip((3, 1), self._lexicon.between(before, after), strict=True):
                    readings = [reading for other in candidates for reading in self._explanations(signs, other)]
                    for reading in readings:
                        votes[reading[0][0]][reading] += weight
                    if readings:
                        break
        order = sorted(votes, key=lambda sign: (len(sign), -max(votes[sign].values()), sign))
        return [votes[sign] for sign in order]

    def _explanations(self, signs: list[tuple[Word, str]], word: str) -> Iterator[_Reading]:
        """Each sign that alone keeps the glyphs from showing a word, with what it would have to mean."""
        unknown = {own for own, text in signs if text == UNKNOWN}
        wanted = Counter(parts_of(word))
        for suspect in unknown or {own for own, _ in signs}:
            # A font that draws two marks as one glyph leaves an empty glyph in the place of the second.
            blanks = sorted(unknown - {suspect})
            others = Counter("".join(parts_of(text) for own, text in signs if own != suspect and own not in unknown))
            if not others <= wanted or not all(shape.floats for own in blanks for shape in own):
                continue
            copies = sum(own == suspect for own, _ in signs)
            rest = Counter({part: count // copies for part, count in (wanted - others).items()})
            for meaning in _orders(word, rest) if self._may_mean(suspect, rest) else ():
                reading = {suspect: meaning} | dict.fromkeys(blanks, "")
                if drawn_as(word, (reading.get(own, text) for own, text in signs)):
                    yield tuple(reading.items())
                    break

    def _may_mean(self, sign: Word, parts: Counter[str]) -> bool:
        shape = sign[0]
        if shape.font == REPLACED or not shape.code or parts.total() > _LONGEST_MEANING * len(sign):
            return False  # glyph 0 is the box for a character that the font lacks
        if self._is_nameless(shape):
            return bool(parts.total()) or all(shape.floats for shape in sign)
        # The PDF's text for a glyph may lack a part, but is not taken to be altogether wrong.
        return Counter(parts_of(shape.text)) <= parts

    def _is_nameless(self, shape: Shape) -> bool:
        """A glyph that two letters share may be named for the one that the paper never uses."""
        foreign = not shape.floats and not self._lexicon.alphabet.issuperset(parts_of(shape.text))
        return shape.text == UNKNOWN or foreign

    def _adopt(self, votes: Counter[_Reading]) -> bool:
        """Take the reading under which the most printed words are the source's, if one stands out."""
        trials = []
        for reading in sorted(votes, key=lambda reading: (-votes[reading], reading))[:_MOST_TRIALS]:
            before, self._meanings = self._meanings, self._meanings | dict(reading)
            changed = [sign for sign, meaning in reading if before.get(sign) != meaning]
            read = {word: self.spellings(word) for sign in changed for word in self._containing[sign[0]]}
            gain = sum((bool(read[word]) - bool(self._read[word])) * len(self._places[word]) for word in read)
            trials.append(((gain, -len(reading), votes[reading]), reading, read))
            self._meanings = before
        (rank, reading, read), *rivals = sorted(trials, key=lambda trial: trial[0], reverse=True)
        # One word may be the source's mistake, which must not overrule what the PDF says of a letter.
        shape = reading[0][0][0]
        if rank[0] < (1 if shape.floats or self._is_nameless(shape) else 2) or (rivals and rivals[0][0] == rank):
            return False
        self._meanings.update(reading)
        self._read.update(read)
        return True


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
