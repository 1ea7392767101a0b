"""Walk LaTeXML's mixed content, gathering runs into paragraphs and handing other elements to their readers."""

from collections import Counter
from collections.abc import Callable, Container, Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from itertools import count
from typing import NamedTuple

from lxml.etree import _Element as Element

from dataset_builder.document import Block, Float, Inline, Inlines, ListItem, Paragraph, Part, Style, Text
from dataset_builder.markup.inlines import tidy
from dataset_builder.readers.latexml import vocabulary

LINE_BREAK = Text("\n")
"""Where a line or a flattened block ends. It is told from a line end in the HTML by identity."""
SPACE = Text(" ")
_END_OF_PROOF = "∎"


class Context(NamedTuple):
    """What the enclosing elements say about the content."""

    style: Style = Style.PLAIN
    generated: bool = False
    in_link: bool = False
    in_note: bool = False
    in_title_block: bool = False
    flat: bool = False
    """Inside a cell, a heading or a note, where only runs can stand."""
    part: Part = Part.BODY
    floating: Float | None = None
    depth: int = 0
    quoted: bool = False
    section_level: int = 2


ElementReader = Callable[["Walker", Element, Context], None]


class Walker:
    """Readers are keyed by class or tag. A block reader is skipped in flat content, which keeps only the text."""

    def __init__(self, block_readers: Mapping[str, ElementReader], run_readers: Mapping[str, ElementReader]) -> None:
        self.blocks: list[Block] = []
        self.unknown: Counter[str] = Counter()
        self.float_serials = count(1)
        self.runs: list[Inline] = []
        """The paragraph being gathered."""
        self.deferred: list[Block] = []
        """Footnotes and pictures met inside the current block, which follow it."""
        self._lead: list[Inline] = []
        self._marker: str | None = None
        self._lead_context = Context()
        self._block_readers = block_readers
        self._run_readers = run_readers

    def visit(self, element: Element, context: Context) -> None:
        names = _names(str(element.tag), element.get("class", ""))
        if names.unprinted or vocabulary.is_hidden(element.get("style")):
            return
        if names.styles_on or names.styles_off:
            style = (int(context.style) & ~names.styles_off) | names.styles_on
            context = context._replace(style=Style(style & ~vocabulary.CODE if context.in_link else style))
        for key in names.keys:
            if (block_reader := self._block_readers.get(key)) and not context.flat:
                self.flush(context)
                block_reader(self, element, context)
                return
            if run_reader := self._run_readers.get(key):
                run_reader(self, element, context)
                return
            if block_reader:
                self._plain_block(element, context)
                return
        if names.unknown:
            self.unknown[names.unknown] += 1
        if element.tag in vocabulary.BLOCK_TAGS:
            self._plain_block(element, context)
        else:
            self.children(element, context)

    def children(self, element: Element, context: Context, skip: Container[Element | None] = ()) -> None:
        if text := element.text:
            self.text(text, context)
        for child in element:
            if child not in skip:
                self.visit(child, context)
            if text := child.tail:
                self.text(text, context)

    def flow(self, element: Element, context: Context, skip: Container[Element | None] = ()) -> None:
        """Read the content as blocks."""
        self.children(element, context, skip)
        self.flush(context)

    def text(self, text: str, context: Context) -> None:
        if _END_OF_PROOF in text and not context.flat:
            # Most classes draw an open box, with rules, so the page may have no character for it.
            before, _, after = text.partition(_END_OF_PROOF)
            self.runs += (
                Text(before, context.style),
                Text(" □", generated=True),
                Text(after, context.style),
            )
        elif self.runs or context.flat or not text.isspace():
            self.runs.append(Text(text, context.style, context.generated))

    def gather(self, element: Element, context: Context, skip: Container[Element | None] = ()) -> list[Inline]:
        """The content as runs with their white space as it stands. The paragraph being gathered is left alone."""
        outer, self.runs = self.runs, []
        self.children(element, context if context.flat else context._replace(flat=True), skip)
        runs, self.runs = self.runs, outer
        return runs

    def read(self, element: Element, context: Context) -> list[Inline]:
        """Like `gather`, but the element's own font and reader count too."""
        outer, self.runs = self.runs, []
        self.visit(element, context._replace(flat=True))
        runs, self.runs = self.runs, outer
        return runs

    def inlines(self, element: Element, context: Context, skip: Container[Element | None] = ()) -> Inlines:
        return tidy(self.gather(element, context, skip))

    def lead_with(self, runs: Inlines, context: Context, marker: str | None = None) -> None:
        """Have the next paragraph start with these runs, and with a marker make it a list item."""
        if marker is not None:
            self.settle()
            self._marker = marker
        if marker is not None or not self._waiting:
            self._lead_context = context
        if runs:
            self._lead += *runs, SPACE

    def settle(self) -> None:
        """Write out a lead or a marker that no paragraph has followed."""
        if self._waiting:
            self._paragraph((), self._lead_context)

    def flush(self, context: Context) -> None:
        """End the paragraph being gathered."""
        if self.runs:
            content, self.runs = tidy(self.runs), []
            if content:
                self._paragraph(content, context)
        if not self._waiting:
            self._release()

    def add(self, block: Block) -> None:
        self.settle()
        self.blocks.append(block)
        self._release()

    @contextmanager
    def aside(self) -> Iterator[list[Block]]:
        """Collect blocks apart from the running text, whose waiting lead stays waiting."""
        outer = self.blocks, self.deferred, self._lead, self._marker, self._lead_context
        self.blocks, self.deferred, self._lead, self._marker = [], [], [], None
        yield self.blocks
        self.settle()
        self.blocks += self.deferred
        self.blocks, self.deferred, self._lead, self._marker, self._lead_context = outer

    def _plain_block(self, element: Element, context: Context) -> None:
        if context.flat:
            self.runs.append(LINE_BREAK)
            self.children(element, context)
            self.runs.append(LINE_BREAK)
        else:
            self.flush(context)
            self.flow(element, context)

    @property
    def _waiting(self) -> bool:
        return bool(self._lead) or self._marker is not None

    def _paragraph(self, content: Inlines, context: Context) -> None:
        depth = self._lead_context.depth if self._waiting else context.depth
        if self._lead:
            content = tidy((*self._lead, *content))
        if self._marker is None:
            self.blocks.append(Paragraph(content, depth, context.quoted, part=context.part, floating=context.floating))
        else:
            self.blocks.append(ListItem(self._marker, content, depth, part=context.part, floating=context.floating))
        self._lead, self._marker = [], None
        self._release()

    def _release(self) -> None:
        self.blocks += self.deferred
        self.deferred.clear()


class _Names(NamedTuple):
    keys: tuple[str, ...]
    styles_on: int
    styles_off: int
    unprinted: bool
    unknown: str | None


@lru_cache(maxsize=2048)
def _names(tag: str, class_attribute: str) -> _Names:
    keys = (*class_attribute.split(), tag)
    styles_on = styles_off = 0
    # The tag comes first here, so that a class overrides it: <em class="ltx_font_upright">.
    for key in reversed(keys):
        off = vocabulary.STYLES_OFF.get(key, 0)
        styles_on = styles_on & ~off | vocabulary.STYLES_ON.get(key, 0)
        styles_off |= off
    name = next((key for key in keys if key.startswith("ltx_")), tag)
    unprinted = not vocabulary.UNPRINTED.isdisjoint(keys)
    return _Names(keys, styles_on, styles_off, unprinted, None if vocabulary.is_plain(name) else name)
