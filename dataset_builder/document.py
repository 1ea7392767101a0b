"""The document tree that every reader yields and the markup writer prints.

A document is a sequence of blocks, and a block's text is a sequence of styled runs, so any slice of it is
well formed. Fields with `compare=False` tell the aligner where a node came from; markup does not carry them.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, IntFlag, auto


class Style(IntFlag):
    PLAIN = 0
    BOLD = 1
    ITALIC = 2
    CODE = 4
    RAISED = 8
    LOWERED = 16


@dataclass(frozen=True, slots=True)
class Text:
    text: str
    style: Style = Style.PLAIN
    generated: bool = field(default=False, compare=False)
    """The typesetter chooses this wording: a citation, a cross-reference, a number, a label or a note mark."""
    note: str | None = field(default=None, compare=False)
    """The `Footnote.id` that this mark cites."""


@dataclass(frozen=True, slots=True)
class Math:
    tex: str
    visible: str = field(default="", compare=False)
    """The characters that the formula prints, in MathML order."""
    fault: str | None = field(default=None, compare=False)
    """Why `tex` is unfit for a label. The page that prints the formula is rejected."""


@dataclass(frozen=True, slots=True)
class Unreadable:
    """Content that the source has only as an image. It writes nothing, and its page is rejected."""

    what: str
    """`formula` or `table`."""


Inline = Text | Math | Unreadable
Inlines = tuple[Inline, ...]


class Part(Enum):
    """Where a block belongs, which says how freely the print may move or reword it."""

    BYLINE = auto()
    """Authors, affiliations, dates and identifiers, which every journal arranges in its own way."""
    FRONT = auto()
    """Title, abstracts, keywords, and front notes such as funding and licence."""
    BODY = auto()
    """Printed in source order. Appendices belong here."""
    REFERENCES = auto()
    BACK = auto()
    """Acknowledgements, statements, supplements and sub-articles: printed anywhere, or not at all."""


class FloatKind(Enum):
    FIGURE = auto()
    TABLE = auto()
    LISTING = auto()
    BOX = auto()


@dataclass(frozen=True, slots=True)
class Float:
    """Shared by the consecutive blocks of one figure, table, algorithm or box, subfigures included."""

    kind: FloatKind
    serial: int
    """Unique in the document."""


@dataclass(frozen=True, slots=True, kw_only=True)
class _Block:
    part: Part = field(default=Part.BODY, compare=False)
    floating: Float | None = field(default=None, compare=False)


@dataclass(frozen=True, slots=True)
class Heading(_Block):
    level: int
    """1 for the title, 2 for a section, 6 for the abstract's heading."""
    content: Inlines


@dataclass(frozen=True, slots=True)
class Paragraph(_Block):
    content: Inlines
    depth: int = 0
    """How many list items enclose it."""
    quoted: bool = False
    caption: bool = field(default=False, compare=False)


@dataclass(frozen=True, slots=True)
class ListItem(_Block):
    """An item's first paragraph. The rest of the item follows as blocks of its own, one level deeper."""

    marker: str
    """`*` for any bullet and for a reference, whose label starts its content. Otherwise as printed: `1.`, `(a)`."""
    content: Inlines
    depth: int = 0


@dataclass(frozen=True, slots=True)
class Equation(_Block):
    """One displayed formula, or one numbered row of an aligned group."""

    math: Math
    tag: str | None = None
    """The number, without its parentheses."""


@dataclass(frozen=True, slots=True)
class Listing(_Block):
    lines: tuple[Inlines, ...]
    """Each line keeps its indentation. Algorithms hold `Math`."""


@dataclass(frozen=True, slots=True)
class Cell:
    content: Inlines = ()
    columns: int = 1
    rows: int = 1
    align: str | None = None
    """For a cell that spans columns: `l`, `c` or `r`, with any `|`."""


Rule = tuple[int, int]
"""A horizontal rule's first and last column, from 1."""


@dataclass(frozen=True, slots=True)
class Row:
    cells: tuple[Cell, ...]
    """Their `columns` add up to the table's. Under a cell that spans rows stands an empty cell of its width."""
    rules_above: tuple[Rule, ...] = ()
    header: bool = field(default=False, compare=False)


@dataclass(frozen=True, slots=True)
class Table(_Block):
    """In a float it comes first, then its caption, then its notes."""

    columns: tuple[str, ...]
    """Each is `l`, `c` or `r`, with any `|` before or after."""
    rows: tuple[Row, ...]
    rules_below: tuple[Rule, ...] = ()


@dataclass(frozen=True, slots=True)
class Picture(_Block):
    """An image or drawing. It writes nothing, and the text inside it is no part of a label."""


@dataclass(frozen=True, slots=True)
class Footnote(_Block):
    """It follows the block that cites it."""

    mark: str
    content: Inlines
    id: str = field(default="", compare=False)
    """Unique in the document, unlike the mark."""


Block = Heading | Paragraph | ListItem | Equation | Listing | Table | Picture | Footnote


@dataclass(frozen=True, slots=True)
class Metadata:
    title: str | None = None
    doi: str | None = None
    licence: str | None = None
    arxiv_id: str | None = None
    pmcid: str | None = None


@dataclass(frozen=True, slots=True)
class Document:
    blocks: tuple[Block, ...]
    metadata: Metadata = field(default=Metadata(), compare=False)
    unknown: Mapping[str, int] = field(default_factory=dict, compare=False)
    """Source elements that the reader does not know, counted by name. Their text is kept."""
