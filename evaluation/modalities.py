"""Take a page apart into text, maths and tables."""

import re
from dataclasses import dataclass, replace

from dataset_builder.document import (
    Block,
    Equation,
    Footnote,
    Heading,
    Inlines,
    Listing,
    ListItem,
    Math,
    Paragraph,
    Table,
    Text,
)
from dataset_builder.markup.writer import write
from evaluation.dialects.markdown import read_markdown

# An opener without a closer takes the rest of its line and is put back, so that a flood of them is read once.
_INLINE = re.compile(r"\\\((?:(.*?)(?<!\\)\\\)|.*)")
_DISPLAY = re.compile(r"\\\[(?:(.+?)(?<!\\)\\\]|.*)")
_TABULAR = re.compile(r"\\begin\{tabular\}(.+?)(?:\\end\{tabular\}|\Z)", re.DOTALL)


@dataclass(frozen=True, slots=True)
class Content:
    """What a page says, whatever its dialect."""

    groups: dict[str, str]
    """As markup."""
    formulas: tuple[str, ...]
    tables: tuple[Table, ...]


def nougat_groups(markup: str) -> dict[str, str]:
    """The parts of the text as it was written."""
    rest, inline = _cut(_INLINE, markup)
    rest, displayed = _cut(_DISPLAY, rest)
    rest, tables = _cut(_TABULAR, rest)
    return {"all": markup, "text": rest.strip(), "math": "\n".join(inline + displayed), "tables": "\n".join(tables)}


def _cut(pattern: re.Pattern[str], text: str) -> tuple[str, list[str]]:
    found = [match[1] for match in pattern.finditer(text) if match[1] is not None]
    return pattern.sub(lambda match: match[0] if match[1] is None else "", text), found


def read_content(markup: str) -> Content:
    """Tables and footnotes come last, since converters differ in where they put what floats."""
    blocks = sorted(read_markdown(markup), key=lambda block: (isinstance(block, Table), isinstance(block, Footnote)))
    formulas: list[str] = []
    prose = [without for block in blocks if (without := _take_formulas(block, formulas))]
    tables = tuple(block for block in blocks if isinstance(block, Table))
    groups = {
        "all": write(blocks),
        "text": write(prose),
        "math": "\n".join(formulas),
        # Without the environments around the rows, which would give marks for any table at all.
        "tables": "\n".join(row for table in tables for row in write([table]).split("\n")[2:-2]),
    }
    return Content(groups, tuple(formulas), tables)


def _take_formulas(block: Block, formulas: list[str]) -> Block | None:
    """Add a block's formulas to the list, and return its prose. A table keeps its formulas, and is no prose."""

    def words(content: Inlines) -> Inlines:
        formulas.extend(run.tex for run in content if isinstance(run, Math) and run.tex)
        return tuple(run for run in content if isinstance(run, Text))

    if isinstance(block, Heading | Paragraph | ListItem | Footnote):
        return replace(block, content=words(block.content))
    if isinstance(block, Listing):
        return Listing(tuple(map(words, block.lines)))
    if isinstance(block, Equation):
        words((block.math,))
    return None
