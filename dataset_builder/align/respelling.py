"""Spell each printed word of a shaped script as the source does, so that the later steps see ordinary text.

A word that cannot be read stays `unsure`, and rejects its page if a label needs it.
"""

from collections import Counter
from dataclasses import replace
from itertools import pairwise

import numpy as np

from dataset_builder.align.deciphering import Cipher
from dataset_builder.align.islands import settle_islands
from dataset_builder.align.lexicon import Lexicon
from dataset_builder.align.pieces import Piece
from dataset_builder.align.placement import Fault
from dataset_builder.align.units import content_of
from dataset_builder.document import Document
from dataset_builder.folding import KEYS, UNKNOWN, fold
from dataset_builder.markup.inlines import plain_text
from dataset_builder.pdf.geometry import union
from dataset_builder.pdf.lines import decode
from dataset_builder.pdf.printed import Indices, Print
from dataset_builder.pdf.shapes import REPLACED, Word

_Words = dict[tuple[int, int], Word]
"""By their first and end glyphs."""
_WIDEST_KERN = 0.25


class Respelling:
    def __init__(self, printed: Print, document: Document) -> None:
        self._original = self.printed = printed
        self._moved = np.arange(0)
        """Where each glyph of the original went, and last their number. A word's all go to its first."""
        if not any(page.words for page in printed.pages):
            return
        texts = [plain_text(content_of(block)) for block in document.blocks]
        lexicon = Lexicon(texts)
        words = _printed_words(printed)
        cipher = Cipher(list(words.values()), lexicon)
        words = _rejoined(printed, words, cipher, lexicon)
        lines = [printed.line_at(start) for start, _ in words]
        at_break = [start == line.start or stop == line.stop for (start, stop), line in zip(words, lines, strict=True)]
        spellings = _read(list(words.values()), at_break, cipher, lexicon)
        respelled = {span: text for span, text in zip(words, spellings, strict=True) if fold(text)}
        rebuilt, self._moved = _rebuilt(printed, respelled)
        self.printed = settle_islands(rebuilt, texts)

    def restore(self, index: int, pieces: list[Piece], faults: list[Fault]) -> None:
        """Make a page's findings speak of the original's glyphs, and of the page as it is seen, not mirrored."""
        if self.printed is self._original:
            return
        page = self.printed.pages[index]
        for piece in pieces if page.mirrored else ():
            piece.parts = [part.mirrored(page.size[0]) for part in piece.parts]
        for position, fault in enumerate(faults):
            boxes = [fault.area] if fault.area else [line.box for line in self.printed.lines_of(fault.glyphs)]
            area = union(boxes).mirrored(page.size[0]) if boxes and page.mirrored else fault.area
            faults[position] = replace(fault, glyphs=self._in_original(fault.glyphs), area=area)

    def _in_original(self, glyphs: Indices) -> Indices:
        starts = np.searchsorted(self._moved, self._moved[np.searchsorted(self._moved, glyphs, "right") - 1])
        stops = np.searchsorted(self._moved, glyphs, "right")
        spans = dict(zip(starts.tolist(), stops.tolist(), strict=True))
        return np.array([glyph for start, stop in spans.items() for glyph in range(start, stop)], np.intp)


def _printed_words(printed: Print) -> _Words:
    numbers = printed.glyphs["word"]
    cuts = [0, *(np.flatnonzero((numbers[1:] != numbers[:-1]) | printed.spaced[1:]) + 1).tolist(), len(numbers)]
    spans = ((start, stop) for start, stop in pairwise(cuts) if numbers[start])
    return {(start, stop): printed.pages[printed.page_at(start)].words[numbers[start] - 1] for start, stop in spans}


def _rejoined(printed: Print, words: _Words, cipher: Cipher, lexicon: Lexicon) -> _Words:
    """Kerning may open a word as wide as a narrow space. Only the source can tell the two apart."""
    joined: list[tuple[tuple[int, int], Word]] = []
    for (start, stop), word in words.items():
        if joined and joined[-1][0][1] == start > printed.line_at(start).start:
            (first, _), head = joined[-1]
            narrow = printed.left[start] - printed.right[start - 1] < _WIDEST_KERN * printed.size[start]
            if narrow and cipher.spellings(head + word):
                followers = (lexicon.following[spelling] for spelling in cipher.spellings(head))
                if all(others.isdisjoint(cipher.spellings(word)) for others in followers):
                    joined[-1] = (first, stop), head + word
                    continue
        joined.append(((start, stop), word))
    return dict(joined)


def _read(words: list[Word], at_break: list[bool], cipher: Cipher, lexicon: Lexicon) -> list[str]:
    """Each word's text, which is empty if it is in doubt."""
    found = {word: cipher.spellings(word) for word in dict.fromkeys(words)}
    proofs = Counter(shape for word, spellings in found.items() if spellings for shape in set(word))

    def copied(word: Word) -> str:
        """A word that the source lacks. A meaning that was learned takes two words as proof, and a mark's text one."""
        needed = (2 if shape.text == UNKNOWN else shape.floats and shape.font != REPLACED for shape in word)
        known = all(proofs[shape] >= count for shape, count in zip(word, needed, strict=True))
        return lexicon.by_syllables(cipher.texts(word)) if known else ""

    firsts = [None, *(next(iter(found[word]), None) for word in words), None]
    texts = []
    for place, word in enumerate(words):
        spellings = found[word]
        if len(spellings) > 1:
            near = lexicon.between(firsts[place], firsts[place + 2])
            spellings = [spelling for likely in near for spelling in spellings if spelling in likely] or spellings
        elif not spellings:
            halves = lexicon.spellings(cipher.texts(word), halves=True) if at_break[place] else []
            spellings = halves or lexicon.pairs(cipher.texts(word))
        texts.append(spellings[0] if spellings else copied(word))
    return texts


def _rebuilt(printed: Print, words: dict[tuple[int, int], str]) -> tuple[Print, Indices]:
    """The print with a glyph for each key of the new words, in the room of the old ones."""
    old = printed.glyphs
    copies = np.ones(len(old), np.intp)
    for (start, stop), text in words.items():
        copies[start:stop] = 0
        copies[stop - 1] = len(fold(text))
    glyphs, keys = old.repeat(copies), printed.key_codes().repeat(copies)
    moved = np.concatenate(([0], np.cumsum(copies))).tolist()
    for (start, stop), text in words.items():
        first, end = moved[start], moved[stop]
        own = glyphs[first:end]
        keys[first:end] = list(map(ord, fold(text)))
        own["code"] = [0 if index else ord(c) for c in text for index in range(len(KEYS[ord(c)]))]
        left, step = printed.left[start], (printed.right[stop - 1] - printed.left[start]) / len(own)
        own["left"] = left + step * np.arange(len(own))
        own["right"] = own["left"] + step
        own["spaced"] = own["hyphen"] = False
        own["spaced"][0] = printed.spaced[start]
        if " " in text:
            own["spaced"][len(fold(text.partition(" ")[0]))] = True
        own["hyphen"][-1] = printed.hyphen[stop - 1]
        # A joiner has no key, so copying the word would lose it.
        own["unsure"] = "\u200c" in text or "\u200d" in text
    pages = [
        replace(page, lines=[replace(line, start=moved[line.start], stop=moved[line.stop]) for line in page.lines])
        for page in printed.pages
    ]
    return Print(glyphs, decode(keys), pages, printed.fonts), np.array(moved)
