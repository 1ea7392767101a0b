"""What an OCR engine read on a page, in one form for every format."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from math import isfinite
from statistics import median

from dataset_builder.pdf.geometry import Rect, union


@dataclass(frozen=True, slots=True)
class Word:
    text: str
    box: Rect
    confidence: float | None
    """From 0 to 1."""


@dataclass(frozen=True, slots=True)
class OcrLine:
    words: tuple[Word, ...]
    """In the order in which they are read. There is at least one."""
    block: int | None = None
    """Shared by the lines of a paragraph or a block, where the file groups them."""
    running: bool = False
    """The file marks it as a running head, a foot or a page number."""
    baseline: float | None = None
    type_height: float | None = None
    """From ascender to descender, whichever letters the line has."""
    box: Rect = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "box", union(word.box for word in self.words))

    @property
    def text(self) -> str:
        return " ".join(word.text for word in self.words)

    @property
    def sideways(self) -> bool:
        return len(self.text) > 4 and self.box.height > 1.5 * self.box.width


@dataclass(frozen=True, slots=True)
class OcrPage:
    lines: tuple[OcrLine, ...]
    size: tuple[float, float] | None
    """In the unit of the boxes. Without it, they are in pixels of the image."""
    shaped: bool = True
    """Whether `size` has the proportions of the page."""

    def scaled(self, old: tuple[float, float], new: tuple[float, float]) -> OcrPage:
        across, down = new[0] / old[0], new[1] / old[1]

        def moved(word: Word) -> Word:
            left, top, right, bottom = word.box
            return Word(word.text, Rect(left * across, top * down, right * across, bottom * down), word.confidence)

        lines = (
            replace(
                line,
                words=tuple(map(moved, line.words)),
                baseline=line.baseline and line.baseline * down,
                type_height=line.type_height and line.type_height * down,
            )
            for line in self.lines
        )
        return OcrPage(tuple(lines), new)


def make_word(text: str, box: Iterable[float], confidence: float | None) -> Word:
    """Raises ValueError for a box or a confidence that cannot be one."""
    edges = tuple(box)
    if len(edges) != 4 or not all(abs(edge) < 1e9 for edge in edges) or edges[2] < edges[0] or edges[3] < edges[1]:
        raise ValueError(f"the word {text[:40]!r} has no valid box")
    if confidence is not None and not (isfinite(confidence) and confidence <= 1):
        raise ValueError(f"the word {text[:40]!r} has a confidence outside its range")
    # Some engines write -1 for a word that they could not rate.
    return Word(" ".join(text.split()), Rect(*edges), confidence and max(confidence, 0.0))


def page_size(width: float, height: float) -> tuple[float, float] | None:
    return (width, height) if 1e-3 < width < 1e9 and 1e-3 < height < 1e9 else None


def text_height(lines: Iterable[OcrLine]) -> float:
    """The usual height of a line. It is taken from the words, since a skewed line's own box is taller."""
    heights = [max(word.box.height for word in line.words) for line in lines]
    return max(median(heights), 1.0) if heights else 1.0
