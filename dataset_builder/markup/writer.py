"""Write blocks as markup. The dialect is described in docs/markup.md."""

from collections.abc import Sequence
from dataclasses import replace

from dataset_builder.document import (
    Block,
    Cell,
    Equation,
    Footnote,
    Heading,
    Listing,
    ListItem,
    Paragraph,
    Rule,
    Style,
    Table,
    Text,
)
from dataset_builder.markup.inline_writer import one_line, write_inlines, write_listing_line
from dataset_builder.markup.inlines import without_invisibles
from dataset_builder.markup.syntax import BULLET, FENCE, FOOTNOTE, HEADING, escape_latex

_INDENT = "  "


def write(blocks: Sequence[Block]) -> str:
    """The markup of the blocks, in the order given, without a final newline."""
    return write_with_spans(blocks)[0]


def write_with_spans(blocks: Sequence[Block]) -> tuple[str, list[tuple[int, int]]]:
    """The markup, and each block's start and end in it. A block that writes nothing has an empty span."""
    parts: list[str] = []
    spans: list[tuple[int, int]] = []
    length = 0
    previous: Block | None = None
    for block in blocks:
        text = _write_block(block)
        if text:
            if previous is not None:
                is_caption = isinstance(previous, Table) and isinstance(block, Paragraph) and block.caption
                parts.append("\n" if is_caption else "\n\n")
                length += len(parts[-1])
            parts.append(text)
            previous = block
        spans.append((length, length + len(text)))
        length += len(text)
    return "".join(parts), spans


def _write_block(block: Block) -> str:
    match block:
        case Paragraph():
            line = write_inlines(block.content)
            return line and _INDENT * block.depth + (f"> {line}" if block.quoted else _as_prose(line))
        case Heading():
            return _heading(block)
        case ListItem(marker="*"):
            return f"{_INDENT * block.depth}* {write_inlines(block.content)}".rstrip()
        case ListItem():
            return _write_block(Paragraph((Text(f"{block.marker} "), *block.content), block.depth))
        case Equation():
            tex = one_line(block.math.tex)
            tag = " ".join((block.tag or "").split())
            return tex and (rf"\[{tex} \tag{{{escape_latex(tag)}}}\]" if tag else rf"\[{tex}\]")
        case Footnote():
            line = write_inlines(block.content)
            mark = "".join(block.mark.replace("\\", "").replace("`", "").split())
            return line and (f"Footnote {mark}: {line}" if mark else f"Footnote: {line}")
        case Listing():
            return _listing(block)
        case Table():
            return _table(block)
        case _:
            return ""


def _as_prose(line: str) -> str:
    """Escape a start that would open another kind of block."""
    if line[0] == ">" or HEADING.match(line) or BULLET.match(line) or FENCE.match(line):
        return f"\\{line}"
    if note := FOOTNOTE.match(line):
        return f"{line[: note.start(2)]}\\{line[note.start(2) :]}"
    return line


def _heading(heading: Heading) -> str:
    content = heading.content
    words = (
        run
        for run in content
        if isinstance(run, Text) and not run.style & (Style.RAISED | Style.LOWERED)
        if without_invisibles(run.text).strip()
    )
    # The number is set apart from the wording, often without the wording's own bold.
    wording = [run for run in words if run.style & Style.BOLD or not run.generated]
    if all(run.style & Style.BOLD for run in wording):
        content = tuple(
            replace(run, style=run.style & ~Style.BOLD) if isinstance(run, Text) else run for run in content
        )
    line = write_inlines(content)
    return line and f"{'#' * min(max(heading.level, 1), 6)} {line}"


def _listing(listing: Listing) -> str:
    lines = [part.rstrip() for line in listing.lines for part in write_listing_line(line).splitlines() or [""]]
    if not any(lines):
        return ""
    longest = max(len(text) - len(text.lstrip("`")) for text in map(str.lstrip, lines))
    fence = "`" * max(3, longest + 1)
    return "\n".join((fence, *lines, fence))


def _table(table: Table) -> str:
    if not table.rows:
        return ""
    lines = [r"\begin{table}", rf"\begin{{tabular}}{{{' '.join(table.columns)}}}"]
    for index, row in enumerate(table.rows):
        lines.append(_rules(row.rules_above, len(table.columns)))
        cells = [_cell(cell, len(table.rows) - index) for cell in row.cells]
        lines.append("".join(f"{cell} & " if cell else "& " for cell in cells).removesuffix("& ") + r"\\")
    lines += _rules(table.rules_below, len(table.columns)), r"\end{tabular}", r"\end{table}"
    return "\n".join(filter(None, lines))


def _rules(rules: Sequence[Rule], width: int) -> str:
    return " ".join(r"\hline" if (first, last) == (1, width) else rf"\cline{{{first}-{last}}}" for first, last in rules)


def _cell(cell: Cell, rows_left: int) -> str:
    text = write_inlines(cell.content, in_cell=True)
    # A page break can cut a table under a cell that spans rows.
    if (rows := min(cell.rows, rows_left)) > 1:
        text = rf"\multirow{{{rows}}}{{*}}{{{text}}}"
    if cell.columns > 1 or cell.align:
        text = rf"\multicolumn{{{cell.columns}}}{{{cell.align or 'c'}}}{{{text}}}"
    return text
