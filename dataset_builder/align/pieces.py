"""A piece is the part of one block that one page prints."""

from dataclasses import dataclass, field

from dataset_builder.align.units import Unit
from dataset_builder.document import Block, Equation, Footnote, Heading, Listing, ListItem, Part, Picture, Table
from dataset_builder.pdf.geometry import Rect, union
from dataset_builder.pdf.lines import Line
from dataset_builder.results import BlockKind


@dataclass(slots=True, eq=False)
class Piece:
    block: Block
    page: int
    lines: list[Line]
    unit: Unit | None = None
    """None for text that only the PDF has."""
    copied: int = 0
    reworded: int = 0
    continued: bool = False
    continues: bool = False
    parts: list[Rect] = field(default_factory=list)
    """Its box in each column."""

    def __post_init__(self) -> None:
        if not self.parts:
            whole = isinstance(self.block, Table | Equation)
            self.parts = [union(line.box for line in self.lines)] if whole else _columns(self.lines)

    @property
    def box(self) -> Rect:
        return union(self.parts)

    @property
    def in_body(self) -> bool:
        return self.unit is not None and self.unit.in_body

    @property
    def glyph_count(self) -> int:
        return sum(map(len, self.lines))

    @property
    def kind(self) -> BlockKind:
        block = self.block
        if self.unit and isinstance(self.unit.block, Footnote) and not isinstance(block, ListItem):
            return BlockKind.FOOTNOTE
        match block:
            case Heading():
                return BlockKind.TITLE if block.level == 1 else BlockKind.HEADING
            case Equation():
                return BlockKind.FORMULA
            case Table():
                return BlockKind.TABLE
            case Picture():
                return BlockKind.FIGURE
            case Listing():
                return BlockKind.CODE
            case Footnote():
                return BlockKind.FOOTNOTE
            case _ if block.part is Part.REFERENCES:
                return BlockKind.REFERENCE
            case ListItem():
                return BlockKind.LIST_ITEM
            case _ if self.unit and isinstance(self.unit.block, ListItem):
                return BlockKind.LIST_ITEM
            case _:
                return BlockKind.CAPTION if block.caption else BlockKind.PARAGRAPH


def _columns(lines: list[Line]) -> list[Rect]:
    """Start a new box wherever the text jumps to another column, or over a float."""
    columns = [[lines[0]]]
    bottom = lines[0].frame.bottom
    for line in lines[1:]:
        last = columns[-1][-1]
        jumps_up = line.frame.bottom < last.frame.top - line.size and line.frame.left > last.frame.left
        level_column = line.frame.bottom < bottom - 3 * line.size
        if jumps_up or level_column or line.frame.top > bottom + 4 * line.size:
            columns.append([])
            bottom = line.frame.bottom
        columns[-1].append(line)
        bottom = max(bottom, line.frame.bottom)
    return [union(line.box for line in column) for column in columns]
