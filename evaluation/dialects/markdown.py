"""Read any converter's Markdown into blocks that depend on its content and not on its dialect."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from markdown_it.tree import SyntaxTreeNode

from dataset_builder.document import (
    Block,
    Footnote,
    Heading,
    Inline,
    Inlines,
    Listing,
    ListItem,
    Paragraph,
    Text,
)
from dataset_builder.markup.inline_parser import parse_listing_line
from dataset_builder.markup.inlines import tidy
from dataset_builder.markup.syntax import FOOTNOTE
from dataset_builder.markup.tex import numbered_rows
from dataset_builder.readers.loose.formulas import as_run, displayed_formula, with_numbers
from dataset_builder.readers.loose.islands import Island, Kind, lift_islands
from dataset_builder.readers.loose.tables import plain_table, read_tabular, without_float_wrapping
from dataset_builder.readers.tables import RawCell
from evaluation.dialects.inlines import read_runs
from evaluation.dialects.parser import MARKDOWN
from evaluation.dialects.tables import read_html_table

_FAILURE_MARKER = re.compile(r"\[MISSING_PAGE_[A-Z]+(?::\d+)?\]")
_WHOLE_TEXT_FENCED = re.compile(r"\s*+```(?:markdown|md)[ \t]*+\n(.*)", re.DOTALL)
_UNWRITABLE = re.compile("[\x00-\x08\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_LINE_BREAK = re.compile("\r\n?|[\x0b\x0c]")


def read_markdown(text: str) -> list[Block]:
    """The blocks of any text. What is not well formed is read as plain text."""
    text = _LINE_BREAK.sub("\n", _UNWRITABLE.sub("\ufffd", _FAILURE_MARKER.sub("", unicodedata.normalize("NFC", text))))
    # Chat models wrap their whole answer in a fence.
    if fenced := _WHOLE_TEXT_FENCED.match(text):
        text = fenced[1].rstrip().removesuffix("```")
    text, islands = lift_islands(text)
    tokens = MARKDOWN.parse(without_float_wrapping(text))
    # The tree is only needed for blocks, and would recurse once for each level of nested emphasis.
    for token in tokens:
        token.meta["inlines"], token.children = token.children or [], None
    return with_numbers(_Reader(islands).blocks(SyntaxTreeNode(tokens).children))


class _Reader:
    def __init__(self, islands: Sequence[Island]) -> None:
        self._islands = islands

    def blocks(self, nodes: Iterable[SyntaxTreeNode]) -> Iterator[Block]:
        for node in nodes:
            match node.type:
                case "paragraph":
                    yield from self._paragraph(node)
                case "heading":
                    yield Heading(int(node.tag[1]), self._line(self._runs(node)))
                case "fence":
                    yield Listing(tuple(map(parse_listing_line, node.content.splitlines())))
                case "table":
                    rows = (row for part in node.children for row in part.children)
                    cells = ([RawCell(self._line(self._runs(cell))) for cell in row.children] for row in rows)
                    yield from filter(None, [plain_table(cells)])
                case "blockquote":
                    for block in self.blocks(node.children):
                        yield replace(block, quoted=True) if isinstance(block, Paragraph) else block
                case "list_item" | "footnote_reference":
                    yield from self._marked(node)
                case _:
                    yield from self.blocks(node.children)

    def _marked(self, node: SyntaxTreeNode) -> list[Block]:
        """An item or a note, whose mark goes to its first paragraph. Dialects disagree on nesting, so it is dropped."""
        blocks = list(self.blocks(node.children))
        first = blocks[0] if blocks else None
        # Labels put a bullet before every reference, as in `* 1. Author`. Markdown reads that as a list in a list.
        if isinstance(first, ListItem) and first.marker != "*" and node.type == "list_item":
            return blocks
        content = first.content if isinstance(first, Paragraph) else ()
        rest = blocks[1:] if isinstance(first, Paragraph) else blocks
        if node.type == "footnote_reference":
            return [Footnote(node.meta["label"], content), *rest]
        return [ListItem(node.info + node.markup if node.info else "*", content), *rest]

    def _paragraph(self, node: SyntaxTreeNode) -> Iterator[Block]:
        """Cut wherever a displayed formula or a table stands in it."""
        runs: list[Inline] = []
        for run in self._runs(node):
            if isinstance(run, Island):
                yield from _prose(runs)
                yield from self._island_blocks(run)
                runs = []
            else:
                runs.append(run)
        yield from _prose(runs)

    def _island_blocks(self, island: Island) -> Iterable[Block]:
        if island.kind is Kind.DISPLAY:
            return numbered_rows(island.content) or [displayed_formula(island.content)]
        if island.kind is Kind.TABULAR:
            return filter(None, [plain_table(read_tabular(island.content, self._islands))])
        table, caption = read_html_table(island.content, self._html_cell)
        return [*filter(None, [table]), *_prose(caption)]

    def _runs(self, node: SyntaxTreeNode) -> Iterator[Inline | Island]:
        return read_runs(node.children[0].meta["inlines"], self._islands)

    def _html_cell(self, source: str) -> Inlines:
        return self._line(read_runs(MARKDOWN.parseInline(source)[0].children or (), self._islands))

    def _line(self, runs: Iterable[Inline | Island]) -> Inlines:
        return tidy(map(as_run, runs))


def _prose(runs: Iterable[Inline]) -> Iterator[Block]:
    if not (content := tidy(runs)):
        return
    if isinstance(first := content[0], Text) and (note := FOOTNOTE.match(first.text)):
        yield Footnote(note[1] or "", tidy((replace(first, text=first.text[note.end() :]), *content[1:])))
    else:
        yield Paragraph(content)
