"""Source content laid out key by key, so that each key's text and style can be handed to its glyph."""

import re
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from dataset_builder.document import Inlines, Math, Text, Unreadable
from dataset_builder.folding import KEYS, fold

_SPACE = re.compile(r"(\s+)")


@dataclass(frozen=True, slots=True)
class Formula:
    start: int
    stop: int
    math: Math


class Spelling:
    def __init__(self, content: Inlines) -> None:
        self.texts: list[str] = []
        """The source text of each key. A formula's keys, and the later keys of a ligature, have none."""
        self.gaps: dict[int, str] = {}
        """The white space before a key."""
        self.formulas: list[Formula] = []
        self.unreadable: list[tuple[int, Unreadable]] = []
        keys, styles, generated = [], [], []
        for inline in content:
            if isinstance(inline, Unreadable):
                self.unreadable.append((len(self.texts), inline))
                continue
            if isinstance(inline, Text):
                key = fold(inline.text)
                self._add(inline.text)
            else:
                key = fold(inline.visible)
                if key or inline.fault:
                    self.formulas.append(Formula(len(self.texts), len(self.texts) + len(key), inline))
                self.texts += [""] * len(key)
            keys.append(key)
            styles.append(int(inline.style) if isinstance(inline, Text) else 0)
            generated.append(isinstance(inline, Text) and inline.generated)
        self.key = "".join(keys)
        lengths = list(map(len, keys))
        self.styles = np.array(styles, np.int32).repeat(lengths)
        self.generated = np.array(generated, bool).repeat(lengths)

    def _add(self, text: str) -> None:
        texts, gaps = self.texts, self.gaps
        # Splitting keeps the separators, so words and white space alternate.
        parts = _SPACE.split(text)
        letters = "".join(parts[::2])
        if all(len(KEYS[ord(character)]) == 1 for character in set(letters)):
            starts = list(accumulate(map(len, parts[:-1:2]), initial=len(texts)))[1:]
            texts += letters
        else:
            starts = []
            for word in parts[::2]:
                for character in word:
                    if length := len(KEYS[ord(character)]):
                        texts += [character, *[""] * (length - 1)]
                    elif texts:
                        texts[-1] += character
                starts.append(len(texts))
        if len(parts) > 1:
            parts[1] = gaps.get(starts[0], "") + parts[1]
            gaps.update(zip(starts, parts[1::2], strict=False))

    def excerpt(self, start: int, stop: int) -> str:
        return "".join(self.gaps.get(position, "") + self.texts[position] for position in range(start, stop)).strip()
