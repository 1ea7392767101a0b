"""Write markup as the Markdown that GitHub and most editors show: `$` maths, and pipe or HTML tables."""

import html
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from urllib.parse import quote

from dataset_builder.document import (
    Block,
    Equation,
    Footnote,
    Heading,
    Inline,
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
from dataset_builder.markup.syntax import escape_latex
from dataset_builder.markup.writer import write
from model.results import Figure

_SPECIAL = re.compile(r"[\\*`$<|~]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])")
# `\(` and `\[` open formulas in many renderers, so a link is prevented with an entity.
_LINK = re.compile(r"(?<=\])[(:]")
_BLOCK_START = re.compile(r"^(?:\d{1,9}(?=[.)](?: |$))|(?=[#>=+-]))")
_NUMBER = re.compile(r"\d{1,9}[.)]")
_DELIMITERS = ((Style.ITALIC, "*", "i"), (Style.BOLD, "**", "b"))
_SCRIPTS = {Style.RAISED: "sup", Style.LOWERED: "sub"}
_ALIGNMENTS = {"l": "---", "c": ":-:", "r": "--:"}


def to_markdown(markup: str, figures: Sequence[Figure] = ()) -> str:
    """Figures that were saved are linked where they stand."""
    saved = [figure for figure in figures if figure.image]
    images = [f"![]({quote(figure.image or '')})" for figure in saved]
    stretches = pairwise([0, *(figure.offset for figure in saved), len(markup)])
    parts: list[str] = []
    for (start, end), image in zip(stretches, [*images, ""], strict=True):
        parts += *_blocks(parse(markup[start:end]).blocks), image
    return "\n\n".join(filter(None, parts))


def _blocks(blocks: Sequence[Block]) -> Iterator[str]:
    # Markdown nests by the width of each open item's marker, and reads any deeper indentation as code.
    widths: list[int] = []
    for block in blocks:
        del widths[block.depth if isinstance(block, Paragraph | ListItem) else 0 :]
        indent = " " * sum(widths)
        if isinstance(block, ListItem):
            known = block.marker == "*" or _NUMBER.fullmatch(block.marker)
            marker = block.marker if known else "*"
            widths.append(len(marker) + 1)
            yield f"{indent}{marker} {'' if known else block.marker + ' '}{_prose(block.content)}"
        elif text := _block(block):
            yield indent + text


def _block(block: Block) -> str:
    match block:
        case Heading():
            return f"{'#' * block.level} {_line(block.content)}"
        case Paragraph():
            return ("> " if block.quoted else "") + _prose(block.content)
        case Equation():
            tag = rf" \tag{{{escape_latex(block.tag)}}}" if block.tag else ""
            return f"$$\n{block.math.tex}{tag}\n$$"
        case Footnote():
            return _prose((Text(block.mark, Style.RAISED), Text(" "), *block.content)).strip()
        case Listing():
            return write([block])
        case Table() if block.rows:
            spans = any(cell.columns > 1 or cell.rows > 1 for row in block.rows for cell in row.cells)
            return _html_table(block) if spans else _pipe_table(block)
        case _:
            return ""


def _pipe_table(table: Table) -> str:
    width = max(len(row.cells) for row in table.rows)
    rows = [[_line(tuple(map(_without_bars, cell.content))) for cell in row.cells] for row in table.rows]
    rows.insert(1, [_ALIGNMENTS[column.strip("|")] for column in (*table.columns, *"l" * width)[:width]])
    return "\n".join(f"| {' | '.join(cells + [''] * (width - len(cells)))} |" for cells in rows)


def _without_bars(run: Inline) -> Inline:
    """A bar would end the cell, even inside a formula or code."""
    if isinstance(run, Math):
        return Math(run.tex.replace(r"\|", r"\Vert{}").replace("|", r"\vert{}"))
    if isinstance(run, Text) and run.style & Style.CODE:
        return Text(run.text.replace("|", r"\|"), run.style)
    return run


def _html_table(table: Table) -> str:
    lines = ["<table>"]
    for cells in visible_cells(table):
        row = ""
        for _, cell in cells:
            spans = (("colspan", cell.columns), ("rowspan", cell.rows))
            attributes = "".join(f' {name}="{count}"' for name, count in spans if count > 1)
            row += f"<td{attributes}>{''.join(map(_html_run, cell.content))}</td>"
        lines.append(f"<tr>{row}</tr>")
    return "\n".join([*lines, "</table>"])


def _html_run(run: Inline) -> str:
    if not isinstance(run, Text):
        return html.escape(_formula(run), quote=False)
    text = html.escape(run.text, quote=False).replace("$", "&#36;")
    for style, tag in {Style.CODE: "code", Style.ITALIC: "i", Style.BOLD: "b", **_SCRIPTS}.items():
        if run.style & style:
            text = f"<{tag}>{text}</{tag}>"
    return text


def _prose(runs: Inlines) -> str:
    return _BLOCK_START.sub(r"\g<0>\\", _line(runs))


def _line(runs: Inlines) -> str:
    line = ""
    for run, following in zip(runs, (*runs[1:], None), strict=False):
        after = following.text[:1] if isinstance(following, Text) else "$" if following else ""
        line += _styled(run, line[-1:], after) if isinstance(run, Text) else _formula(run)
    return line


def _formula(run: Inline) -> str:
    if not isinstance(run, Math) or not (tex := run.tex.strip()):
        return ""
    # A final control space has lost its space, and would escape the dollar sign.
    return f"${tex} {{}}$" if (len(tex) - len(tex.rstrip("\\"))) % 2 else f"${tex}$"


def _styled(run: Text, before: str, after: str) -> str:
    if not (words := run.text.strip()):
        return run.text
    lead, _, trail = run.text.partition(words)
    text = _code(words) if run.style & Style.CODE else _escaped(words)
    for style, tag in _SCRIPTS.items():
        if run.style & style:
            text = f"<{tag}>{text}</{tag}>"
    # Stars are only sure to work where they have space or closing punctuation on their outer side.
    free = not (lead or before).strip(" (") and not (trail or after).strip(" .,;:)")
    for style, stars, tag in _DELIMITERS:
        if run.style & style:
            text = (
                f"{stars}{text}{stars}"
                if free and (trail or after in ("", " ") or words[-1].isalnum())
                else f"<{tag}>{text}</{tag}>"
            )
    return lead + text + trail


def _escaped(text: str) -> str:
    return _LINK.sub(lambda match: f"&#{ord(match[0])};", _SPECIAL.sub(r"\\\g<0>", text))


def _code(text: str) -> str:
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"
