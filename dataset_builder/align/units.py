"""The source as the aligner sees it: one unit for each block, with the key that it should print."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field

from dataset_builder.document import (
    Block,
    Document,
    Equation,
    Footnote,
    Heading,
    Inline,
    Inlines,
    Listing,
    Math,
    Paragraph,
    Part,
    Picture,
    Table,
    Text,
)
from dataset_builder.folding import fold
from dataset_builder.markup.inlines import plain_text


@dataclass(slots=True)
class Stretch:
    """Keys `start` to `stop` of a unit, printed as the glyphs `first` to `end`."""

    start: int
    stop: int
    first: int
    end: int


@dataclass(slots=True, eq=False)
class Unit:
    number: int
    block: Block
    key: str
    stretches: list[Stretch] = field(default_factory=list)
    """Where it was found, in source order. Empty until then."""

    @property
    def flow(self) -> Hashable:
        """Units of one flow are printed one after another. A flow as a whole may be anywhere."""
        block = self.block
        return self.number if isinstance(block, Footnote) else block.floating or block.part

    @property
    def own_words(self) -> str:
        """The key, with blanks for all that the typesetter generates."""
        keys = ((key_of([run]), isinstance(run, Text) and run.generated) for run in content_of(self.block))
        return "".join(" " * len(key) if generated else key for key, generated in keys)

    @property
    def notes(self) -> set[str]:
        """The ids of the footnotes that it cites."""
        return {inline.note for inline in content_of(self.block) if isinstance(inline, Text) and inline.note}

    @property
    def has_maths(self) -> bool:
        return any(isinstance(inline, Math) for inline in content_of(self.block))

    @property
    def in_body(self) -> bool:
        return self.flow is Part.BODY

    @property
    def is_prose(self) -> bool:
        return not isinstance(self.block, Equation | Table | Picture)

    @property
    def is_caption(self) -> bool:
        return isinstance(self.block, Paragraph) and self.block.caption

    @property
    def is_reference(self) -> bool:
        return self.flow is Part.REFERENCES and not isinstance(self.block, Heading)


def make_units(document: Document, *, byline: bool = False) -> list[Unit]:
    """Journals rearrange a byline so freely that it is left out, unless the print cannot be copied instead."""
    blocks = (b for b in document.blocks if byline or b.part is not Part.BYLINE or isinstance(b, Footnote))
    return [Unit(number, block, key_of(content_of(block))) for number, block in enumerate(blocks)]


def content_of(block: Block) -> Inlines:
    """All that a block prints, but for its marker or number."""
    match block:
        case Equation():
            return (block.math,)
        case Listing():
            return tuple(inline for line in block.lines for inline in (Text("\n"), *line))
        case Table():
            return tuple(inline for row in block.rows for cell in row.cells for inline in (Text(" "), *cell.content))
        case Picture():
            return ()
        case _:
            return block.content


def key_of(content: Iterable[Inline]) -> str:
    return fold(plain_text(content))
