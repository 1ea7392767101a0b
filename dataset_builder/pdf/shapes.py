"""The glyphs of a page in a shaped script, before they are turned into characters."""

from dataclasses import dataclass
from typing import NamedTuple

SPACE = 0.12
"""A gap of this many ems parts two words."""
REPLACED = -1
"""The font of a shape whose text the PDF gives on the spot, as `ActualText`."""


class Shape(NamedTuple):
    """One glyph of one font, wherever it is drawn."""

    font: int
    code: int
    text: str
    """What the PDF says that it shows, which may be wrong or UNKNOWN."""
    floats: bool = False
    """It takes no room, as a mark over or under a letter."""


Word = tuple[Shape, ...]


@dataclass(slots=True)
class Drawn:
    """A glyph with its marks, placed as in `textlayer.GLYPH`."""

    shapes: Word
    left: float
    right: float
    base: float
    size: float
    font: int
    turn: int
    white: bool
    spaced: bool = False
    unsure: bool = False

    @property
    def text(self) -> str:
        return "".join(shape.text for shape in self.shapes)

    @property
    def floats(self) -> bool:
        return self.shapes[0].floats
