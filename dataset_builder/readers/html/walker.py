"""Walk a page's elements in order, gathering runs of text into blocks."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import count
from typing import NamedTuple

from bs4 import BeautifulSoup, Tag
from bs4.element import NavigableString

from dataset_builder.document import (
    Block,
    Equation,
    Float,
    FloatKind,
    Footnote,
    Heading,
    Inline,
    Inlines,
    Listing,
    ListItem,
    Paragraph,
    Part,
    Picture,
    Style,
    Table,
    Text,
)
from dataset_builder.markup.inlines import plain_text, tidy
from dataset_builder.markup.tex import numbered_rows
from dataset_builder.readers.html import elements
from dataset_builder.readers.html.elements import classes
from dataset_builder.readers.html.formulas import formula_in
from dataset_builder.readers.html.lists import find_notes, markers
from dataset_builder.readers.html.tables import only_arranges, read_table
from dataset_builder.readers.loose.formulas import as_run, displayed_formula, with_islands
from dataset_builder.readers.loose.islands import Island, Kind, as_written
from dataset_builder.readers.loose.tables import plain_table, read_tabular

_GENERATED = {"citation", "header-section-number", "section-number", "secno", "caption-number", "doc-biblioref"}
_SPACE = Text(" ")


class _Context(NamedTuple):
    style: Style = Style.PLAIN
    generated: bool = False
    part: Part = Part.BODY
    floating: Float | None = None
    depth: int = 0
    quoted: bool = False
    caption: bool = False
    flat: bool = False
    """In a heading, a cell or a note, which hold no blocks."""


class Walker:
    def __init__(self, soup: BeautifulSoup, islands: Sequence[Island]) -> None:
        """`islands` are what the placeholders in the page's text stand for."""
        self.unknown: Counter[str] = Counter()
        self._soup, self._islands = soup, islands
        self._notes = find_notes(soup)
        self._note_bodies = set(map(id, self._notes.values()))
        self._blocks: list[Block] = []
        self._runs: list[Inline] = []
        self._note_ids: dict[int, str] = {}
        """By the identity of its element, the id of each note that has been cited."""
        self._waiting: list[tuple[Tag, str]] = []
        """The notes that the block in hand cites, with their marks."""
        self._marker: str | None = None
        self._serials = count(1)

    def read_page(self) -> list[Block]:
        self._block(self._soup, _Context())
        return self._blocks

    def _children(self, tag: Tag, context: _Context) -> None:
        for child in tag.children:
            if isinstance(child, Tag):
                self._element(child, context)
            elif type(child) is NavigableString:
                self._text(str(child), context)

    def _element(self, tag: Tag, context: _Context) -> None:
        name = tag.name
        if (formula := formula_in(tag)) is not None:
            self._put(formula, context)
        elif elements.is_unprinted(tag) or id(tag) in self._note_bodies:
            pass
        elif note := self._notes.get(id(tag)):
            self._cite(tag, note)
        elif name == "br":
            self._runs.append(_SPACE)
        elif name in elements.PICTURES:
            # An image amid a sentence is an icon.
            if not context.flat and not any(plain_text([run]).strip() for run in reversed(self._runs)):
                self._add(Picture(), context)
        elif name in elements.STYLES:
            self._children(tag, context._replace(style=context.style | elements.STYLES[name]))
        elif name == "q":
            self._runs.append(Text("“", context.style))
            self._children(tag, context)
            self._runs.append(Text("”", context.style))
        elif name in elements.PHRASES or not self._structure(tag, context):
            self.unknown.update([] if name in elements.PHRASES else [name])
            self._children(tag, context._replace(generated=context.generated or bool(classes(tag) & _GENERATED)))

    def _structure(self, tag: Tag, context: _Context) -> bool:
        """Read an element that makes blocks. Returns False for any other."""
        name, names = tag.name, classes(tag)
        if name not in elements.BLOCKS and name not in elements.HEADINGS:
            return False
        context = context._replace(part=elements.part_of(tag, context.part))
        if context.flat:
            self._block(tag, context)
        elif name in elements.HEADINGS or "abstract-title" in names:
            part = Part.FRONT if name == "h1" and "title" in names else context.part
            if content := self._line(tag, context):
                self._add(Heading(elements.HEADINGS.get(name, 6), content), context._replace(part=part))
        elif name in ("ul", "ol"):
            self._list(tag, context)
        elif name == "pre":
            lines = as_written(elements.code_in(tag), self._islands).expandtabs(4).strip("\n").split("\n")
            self._add(Listing(tuple((Text(line),) if line.strip() else () for line in lines)), context)
        elif name == "table" and not only_arranges(tag):
            self._table(tag, context)
        elif name == "figure" or "figure" in names:
            self._figure(tag, context)
        elif name == "dt":
            self._end_paragraph(context)
            self._runs += *self._line(tag, context._replace(style=context.style | Style.BOLD)), _SPACE
        elif name == "dd" or (name == "p" and tag.parent and tag.parent.name == "dd" and self._runs):
            self._children(tag, context)
            self._end_paragraph(context)
        else:
            caption = name in ("figcaption", "caption") or (context.floating and "caption" in names)
            quoted = context.quoted or name == "blockquote"
            self._block(tag, context._replace(quoted=quoted, caption=context.caption or bool(caption)), context)
        return True

    def _block(self, tag: Tag, context: _Context, outer: _Context | None = None) -> None:
        self._end_paragraph(outer or context)
        self._children(tag, context)
        self._end_paragraph(context)

    def _text(self, text: str, context: _Context) -> None:
        if context.style & Style.CODE:
            text = as_written(text, self._islands)
        for run in with_islands(text, context.style, self._islands):
            if isinstance(run, Text):
                self._runs.append(replace(run, generated=context.generated))
            elif context.flat or not isinstance(run, Island):
                self._runs.append(as_run(run))
            elif run.kind is Kind.DISPLAY:
                self._put(numbered_rows(run.content) or [displayed_formula(run.content)], context)
            elif table := plain_table(read_tabular(run.content, self._islands)):
                self._add(table, context)

    def _put(self, formulas: Iterable[Inline | Equation], context: _Context) -> None:
        for formula in formulas:
            if isinstance(formula, Equation) and not context.flat:
                self._add(formula, context)
            else:
                self._runs.append(formula.math if isinstance(formula, Equation) else formula)

    def _line(self, tag: Tag, context: _Context) -> Inlines:
        outer, self._runs = self._runs, []
        self._children(tag, context._replace(flat=True))
        line, self._runs = tidy(self._runs), outer
        return line

    def _add(self, block: Block, context: _Context) -> None:
        self._end_paragraph(context)
        self._blocks.append(replace(block, part=context.part, floating=context.floating))

    def _end_paragraph(self, context: _Context) -> None:
        if context.flat:
            self._runs.append(_SPACE)
            return
        content, self._runs = tidy(self._runs), []
        if content:
            block: Block = Paragraph(content, context.depth, context.quoted, context.caption)
            if self._marker:
                block, self._marker = ListItem(self._marker, content, max(context.depth - 1, 0)), None
            self._blocks.append(replace(block, part=context.part, floating=context.floating))
        while self._waiting:
            note, mark = self._waiting.pop(0)
            if words := self._line(note, _Context()):
                self._blocks.append(Footnote(mark, words, self._note_ids[id(note)]))

    def _cite(self, link: Tag, note: Tag) -> None:
        mark = link.get_text().strip().strip("[]")
        if id(note) not in self._note_ids:
            self._note_ids[id(note)] = f"note{len(self._note_ids)}"
            self._waiting.append((note, mark))
        self._runs.append(Text(mark, Style.RAISED, generated=True, note=self._note_ids[id(note)]))

    def _list(self, tag: Tag, context: _Context) -> None:
        self._end_paragraph(context)
        marked = markers(tag)
        for child in tag.find_all(True, recursive=False):
            self._marker = marked.get(id(child))
            self._element(child, context._replace(depth=context.depth + 1))
            self._marker = None

    def _table(self, tag: Tag, context: _Context) -> None:
        self._end_paragraph(context)
        caption = tag.find("caption", recursive=False)
        if caption and not context.floating:
            context = context._replace(floating=Float(FloatKind.TABLE, next(self._serials)))
        if table := read_table(tag, lambda cell: self._line(cell, context)):
            self._blocks.append(replace(table, part=context.part, floating=context.floating))
        if caption:
            self._element(caption, context)

    def _figure(self, tag: Tag, context: _Context) -> None:
        if context.floating or not (tag.find("figcaption") or tag.find(class_="caption")):
            self._block(tag, context)
            return
        self._end_paragraph(context)
        pictured = tag.find(list(elements.PICTURES))
        kind = FloatKind.TABLE if tag.table else FloatKind.LISTING if tag.pre else FloatKind.FIGURE
        floating = Float(FloatKind.FIGURE if pictured else kind, next(self._serials))
        start = len(self._blocks)
        self._block(tag, context._replace(floating=floating, depth=0))
        self._blocks[start:] = sorted(self._blocks[start:], key=lambda block: not isinstance(block, Table | Picture))
