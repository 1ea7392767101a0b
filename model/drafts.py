"""Guess a page's next tokens, so that one step of the model can confirm several. A wrong guess costs only time."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice, takewhile

from model.interface import PageModel

LONGEST_DRAFT = 24

_Guess = tuple[int, float]
"""A token, and the chance that it is right if those before it are."""

_CONTEXTS = (8, 5, 3, 2, 1)
_NUMBER = -1
_DOUBT = 1.0

_MOST_CHARACTERS = 100_000
_MATCHES = (24, 12, 6, 3)
"""The numbers of letters by which the place in the text layer is looked for."""
_AHEAD = 140
_TAIL = 240
_TAG = re.compile(r"</?\w+>")
_IN_TAG = re.compile(r"<\w*$")
_BROKEN_WORD = re.compile(r"[\x02\ufffe]\s*")
"""How pdfium marks a hyphen at the end of a line."""
_HITS_BY_STREAK = (0.4, 0.6, 0.75, 0.85, 0.9, 0.96)
"""How often the text layer is right after it was right so many times in a row, until a page has shown otherwise."""
_PRIOR_WEIGHT = 10


class Drafter:
    """Follows one page."""

    def __init__(self, model: PageModel, text_layer: str, piece: Callable[[int], str]) -> None:
        self._piece = piece
        self._habits = _Habits(lambda token: _NUMBER if piece(token).isdecimal() else token)
        for token in model.tokens(model.traits.scaffold):
            self._habits.add(token)
        self._copier = _Copier(text_layer, model.tokens)

    def add(self, token: int) -> None:
        self._habits.add(token)
        self._copier.add(token, self._piece(token))

    def draft(self, least_chance: float) -> list[int]:
        """The tokens that have at least this chance of being confirmed."""
        drafts = [list(_likely(source.guesses(), least_chance)) for source in (self._copier, self._habits)]
        return [token for token, _ in max(drafts, key=lambda draft: sum(chance for _, chance in draft))]


def _likely(guesses: Iterable[_Guess], least_chance: float) -> Iterator[_Guess]:
    chance = 1.0
    for token, own_chance in islice(guesses, LONGEST_DRAFT):
        if (chance := chance * own_chance) < least_chance:
            return
        yield token, chance


class _Habits:
    """What followed the same tokens earlier, with all numbers alike: tags, coordinates, table rules, symbols."""

    def __init__(self, shape: Callable[[int], int]) -> None:
        self._shape = shape
        self._recent: tuple[int, ...] = ()
        self._followers: defaultdict[tuple[int, ...], Counter[int]] = defaultdict(Counter)

    def add(self, token: int) -> None:
        for context in {self._recent[-length:] for length in _CONTEXTS}:
            self._followers[context][token] += 1
        self._recent = self._after(self._recent, token)

    def guesses(self) -> Iterator[_Guess]:
        recent = self._recent
        while known := [seen for length in _CONTEXTS if (seen := self._followers.get(recent[-length:]))]:
            [(token, _)] = known[0].most_common(1)
            # Each longer context corrects the estimate of the shorter one, as far as its counts bear.
            chance = 0.0
            for seen in reversed(known):
                chance = (seen[token] + 3 * _DOUBT * chance) / (seen.total() + 3 * _DOUBT)
            yield token, chance
            recent = self._after(recent, token)

    def _after(self, recent: tuple[int, ...], token: int) -> tuple[int, ...]:
        return (*recent, self._shape(token))[-_CONTEXTS[0] :]


class _Copier:
    """What follows the latest letters in the PDF's text layer."""

    def __init__(self, text_layer: str, tokenise: Callable[[str], Sequence[int]]) -> None:
        self._tokenise = tokenise
        self._text = " ".join(_BROKEN_WORD.sub("", text_layer[:_MOST_CHARACTERS]).split())
        self._places = [place for place, character in enumerate(self._text) if character.isalnum()]
        self._letters = "".join(self._text[place] for place in self._places)
        self._cursor = 0
        self._tail = ""
        self._expected: list[int] = []
        self._streak = 0
        self._hits = [share * _PRIOR_WEIGHT for share in _HITS_BY_STREAK]
        self._tries = [_PRIOR_WEIGHT] * len(self._hits)

    def add(self, token: int, piece: str) -> None:
        self._tail = (self._tail + piece)[-_TAIL:]
        if not self._expected:
            return
        hit, level = self._expected.pop(0) == token, self._level(0)
        self._hits[level] += hit
        self._tries[level] += 1
        self._streak = self._streak + 1 if hit else 0
        if not hit:
            self._expected = []

    def guesses(self) -> Iterator[_Guess]:
        # The last token may be a piece of a word that was cut.
        self._expected = list(self._tokenise(ahead))[:-1] if (ahead := self._ahead()) else []
        for offset, token in enumerate(self._expected):
            yield token, self._hits[self._level(offset)] / self._tries[self._level(offset)]

    def _level(self, offset: int) -> int:
        return min(self._streak + offset, len(self._hits) - 1)

    def _ahead(self) -> str:
        written = _TAG.sub(" ", self._tail)
        if not self._letters or _IN_TAG.search(written) or not self._find("".join(filter(str.isalnum, written))):
            return ""
        start = self._places[self._cursor - 1] + 1
        ahead = self._text[start : start + _AHEAD]
        marks = list(takewhile(lambda character: not character.isalnum(), reversed(written)))
        for mark in reversed(marks):
            if ahead.lstrip().startswith(mark):
                ahead = ahead.lstrip()[1:]
        return ahead.lstrip() if written[-1].isspace() else ahead

    def _find(self, letters: str) -> bool:
        """Move the cursor to the end of these letters, by as little as may be."""
        for wanted in (letters[-length:] for length in _MATCHES if length <= len(letters)):
            near = max(self._cursor - len(wanted), 0)
            if (found := self._letters.find(wanted, near)) >= 0 or (found := self._letters.rfind(wanted)) >= 0:
                self._cursor = found + len(wanted)
                return True
        return False
