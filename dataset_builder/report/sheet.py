"""A label as HTML in which any stretch of its text can be marked. All text is escaped here."""

from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

from markupsafe import Markup, escape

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
    Style,
    Table,
    Text,
)
from dataset_builder.markup.parser import parse
from dataset_builder.markup.spans import visible_cells
from dataset_builder.report.formulas import formula_html

_TAGS = {Style.BOLD: "b", Style.ITALIC: "i", Style.CODE: "code", Style.RAISED: "sup", Style.LOWERED: "sub"}
_DEEPEST = 6


class Mark(NamedTuple):
    start: int
    end: int
    """In `Sheet.text`."""
    kind: str
    """A class of the style sheet."""
    link: str = ""
    """Whatever shares it in a card lights up together."""


class _Piece(NamedTuple):
    text: str
    html: str | None = None
    """Stands for the whole text, as a tag or a formula does. Without it, the text is shown."""


class Sheet:
    """Tags reach `_tag` only from this class, with nothing in them but numbers and fixed words."""

    def __init__(self) -> None:
        self._pieces: list[_Piece] = []
        self.length = 0
        """Of `text`."""

    @property
    def text(self) -> str:
        """The words, and the TeX of each formula."""
        return "".join(piece.text for piece in self._pieces)

    def add_verbatim(self, text: str) -> Sheet:
        self._tag("<pre>\n")
        self._add(text)
        self._tag("</pre>")
        return self

    def add_markup(self, markup: str, block_number: int | None = None) -> Sheet:
        """`block_number` ties it to a box on the page's image."""
        self._tag("<div>" if block_number is None else f'<div data-link="b{block_number:d}">')
        for block in parse(markup).blocks:
            self._block(block)
            self._add("\n", "")
        self._tag("</div>")
        return self

    def html(self, marks: Iterable[Mark] = ()) -> Markup:
        """A formula is marked whole. Where marks overlap, the earlier one wins."""
        waiting = deque(sorted(marks))
        parts: list[str] = []
        end = 0
        for text, html in self._pieces:
            start, end = end, end + len(text)
            while waiting and waiting[0].end <= start:
                waiting.popleft()
            if html is not None:
                parts.append(
                    _marked(html, waiting[0]) if text and html and waiting and waiting[0].start < end else html
                )
                continue
            done = 0
            while waiting and waiting[0].start < end:
                mark = waiting[0]
                first = max(mark.start - start, done)
                last = max(mark.end - start, first)
                parts += escape(text[done:first]), _marked(escape(text[first:last]), mark)
                done = last
                if mark.end > end:
                    break
                waiting.popleft()
            parts.append(escape(text[done:]))
        return Markup("".join(parts))

    def _add(self, text: str, html: str | None = None) -> None:
        self._pieces.append(_Piece(text, html))
        self.length += len(text)

    def _tag(self, html: str) -> None:
        self._add("", html)

    def _element(self, name: str, content: Inlines, attributes: str = "") -> None:
        self._tag(f"<{name}{attributes}>")
        self._inlines(content)
        self._tag(f"</{name}>")

    def _block(self, block: Block) -> None:
        match block:
            case Heading():
                self._element(f"h{block.level:d}", block.content)
            case Paragraph():
                self._element("blockquote" if block.quoted else "p", block.content, _indent(block.depth))
            case ListItem():
                marker = Text("• " if block.marker == "*" else f"{block.marker} ")
                self._element("p", (marker, *block.content), f' class="item"{_indent(block.depth)}')
            case Footnote():
                self._element("p", (Text(block.mark, Style.RAISED), Text(" "), *block.content), ' class="footnote"')
            case Equation():
                self._tag('<div class="equation"><div>')
                self._add(block.math.tex, formula_html(block.math.tex, display=True))
                self._tag("</div>")
                if block.tag:
                    self._element("span", (Text(f" ({block.tag})"),))
                self._tag("</div>")
            case Listing():
                self._element("pre", tuple(run for line in block.lines for run in (*line, Text("\n"))))
            case Table():
                self._table(block)

    def _table(self, table: Table) -> None:
        self._tag('<div class="tabular"><table>')
        for row, cells in zip(table.rows, visible_cells(table), strict=True):
            self._tag("<tr>")
            for column, cell in cells:
                layout = cell.align or (table.columns[column] if column < len(table.columns) else "l")
                classes = {
                    "center": "c" in layout,
                    "right": "r" in layout,
                    "bar-before": layout.startswith("|"),
                    "bar-after": layout.endswith("|"),
                    "ruled": any(first <= column + 1 <= last for first, last in row.rules_above),
                }
                attributes = f' class="{names}"' if (names := " ".join(filter(classes.get, classes))) else ""
                if (cell.columns, cell.rows) != (1, 1):
                    attributes += f' colspan="{cell.columns:d}" rowspan="{cell.rows:d}"'
                self._element("td", cell.content, attributes)
                self._add(" ", "")
            self._tag("</tr>")
        self._tag('<tr class="ruled"></tr></table></div>' if table.rules_below else "</table></div>")

    def _inlines(self, content: Inlines) -> None:
        for run in content:
            if isinstance(run, Math):
                self._add(run.tex, formula_html(run.tex))
            elif isinstance(run, Text):
                names = [_TAGS[style] for style in run.style]
                self._tag("".join(f"<{name}>" for name in names))
                self._add(run.text)
                self._tag("".join(f"</{name}>" for name in reversed(names)))


def _indent(depth: int) -> str:
    return f' style="margin-left:{1.5 * min(depth, _DEEPEST)}em"' if depth else ""


def _marked(html: str, mark: Mark) -> str:
    link = f' data-link="{escape(mark.link)}"' if mark.link else ""
    return f'<mark class="{escape(mark.kind)}"{link}>{html}</mark>' if html else ""
