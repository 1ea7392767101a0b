"""Read a whole paper written in the markup of the labels, as Nougat and `torrone markup` write it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from dataset_builder.document import (
    Block,
    Document,
    Equation,
    Footnote,
    Inline,
    Inlines,
    Listing,
    Math,
    Metadata,
    Picture,
    Style,
    Table,
    Text,
)
from dataset_builder.markup.parser import parse
from dataset_builder.markup.tex import read_tex
from dataset_builder.readers.loose.roles import title_of, with_roles
from dataset_builder.readers.loose.text import decoded

_FAILURE_MARKER = re.compile(r"\[MISSING_PAGE_[A-Z]+(?::\d+)?\]")
_NOTE_REACH = 8
"""How many blocks before a footnote its mark is looked for."""


def read_mmd(data: bytes, name: str) -> Document:
    """`name` is used in the message of a `PaperError`."""
    blocks = parse(_FAILURE_MARKER.sub("", decoded(data, name))).blocks
    found = with_roles(_with_notes_linked(map(_checked, blocks)))
    return Document(found, Metadata(title=title_of(found)))


def _checked(block: Block) -> Block:
    """Markup says neither what a formula prints nor whether it is sound."""
    match block:
        case Equation():
            return replace(block, math=read_tex(block.math.tex, display=True).math)
        case Listing():
            return replace(block, lines=tuple(map(_checked_runs, block.lines)))
        case Table():
            rows = (
                replace(row, cells=tuple(replace(cell, content=_checked_runs(cell.content)) for cell in row.cells))
                for row in block.rows
            )
            return replace(block, rows=tuple(rows))
        case Picture():
            return block
        case _:
            return replace(block, content=_checked_runs(block.content))


def _checked_runs(content: Inlines) -> Inlines:
    return tuple(read_tex(run.tex).math if isinstance(run, Math) else run for run in content)


def _with_notes_linked(blocks: Iterable[Block]) -> list[Block]:
    linked: list[Block] = []
    for block in blocks:
        if isinstance(block, Footnote):
            block = replace(block, id=f"note{len(linked)}")
            for index in range(len(linked) - 1, max(len(linked) - _NOTE_REACH, 0) - 1, -1):
                if not isinstance(other := linked[index], Equation | Listing | Table | Picture | Footnote):
                    linked[index] = replace(other, content=tuple(_citing(other.content, block)))
                    break
        linked.append(block)
    return linked


def _citing(content: Inlines, note: Footnote) -> Iterator[Inline]:
    for run in content:
        is_mark = isinstance(run, Text) and run.style & Style.RAISED and run.text == note.mark
        yield Text(note.mark, Style.RAISED, generated=True, note=note.id) if is_mark else run
