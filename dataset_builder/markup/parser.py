"""Read markup back into a tree, in linear time. What is not well formed is read as plain text."""

import re
from collections.abc import Iterator

from dataset_builder.document import (
    Block,
    Document,
    Equation,
    Footnote,
    Heading,
    Listing,
    ListItem,
    Math,
    Paragraph,
)
from dataset_builder.markup.inline_parser import parse_inlines, parse_listing_line
from dataset_builder.markup.syntax import BULLET, FENCE, FOOTNOTE, HEADING, MARKER, unescape
from dataset_builder.markup.table_parser import parse_table

_TABLE_START = re.compile(r"(?:\\begin\{table\}\s*)?\\begin\{tabular\}")
_TABLE_END = r"\end{tabular}"
_TAG = re.compile(r"\\tag\{((?:\\text[a-z]+\{\}|\\.|[^\\{}])*+)\}$")
_EQUATION = re.compile(r"\\\[((?:[^\\]++|\\[^\]])*+)\\\]$")


def parse(markup: str) -> Document:
    """The tree of any text. Each line outside tables and fences is one block."""
    return Document(tuple(_blocks(markup.removeprefix("\ufeff").splitlines())))


def _blocks(lines: list[str]) -> Iterator[Block]:
    index = 0
    caption_index = -1
    while index < len(lines):
        line = lines[index].strip()
        if fence := FENCE.match(line):
            end = next((at for at in range(index + 1, len(lines)) if _closes(fence[1], lines[at])), len(lines))
            yield Listing(tuple(map(parse_listing_line, lines[index + 1 : end])))
            index = end + 1
        elif _TABLE_START.match(line) or (line == r"\begin{table}" and _TABLE_START.match(_line(lines, index + 1))):
            end = index
            while _TABLE_END not in lines[end] and _line(lines, end + 1):
                end += 1
            body, _, rest = " ".join(lines[index : end + 1]).partition(r"\begin{tabular}")[2].partition(_TABLE_END)
            yield parse_table(body)
            if not rest.strip() and _line(lines, end + 1).startswith(r"\end{table}"):
                end += 1
                rest = lines[end]
            if rest := rest.strip().removeprefix(r"\end{table}").strip():
                yield Paragraph(parse_inlines(rest), caption=True)
            index = caption_index = end + 1
        else:
            if line:
                depth = (len(lines[index]) - len(lines[index].lstrip(" "))) // 2
                yield _line_block(line, depth, caption=index == caption_index)
            index += 1


def _line(lines: list[str], index: int) -> str:
    return lines[index].strip() if index < len(lines) else ""


def _closes(fence: str, line: str) -> bool:
    line = line.strip()
    return line.startswith(fence) and not line.strip("`")


def _line_block(line: str, depth: int, *, caption: bool) -> Block:
    if match := HEADING.match(line):
        return Heading(len(match[1]), parse_inlines(line[match.end() :]))
    if match := _EQUATION.match(line):
        return _equation(match[1])
    if match := FOOTNOTE.match(line):
        return Footnote(match[1] or "", parse_inlines(line[match.end() :]))
    if match := BULLET.match(line):
        return ListItem("*", parse_inlines(line[match.end() :]), depth)
    if line[0] == ">":
        return Paragraph(parse_inlines(line[1:]), depth, quoted=True, caption=caption)
    if not caption and (match := MARKER.match(line)):
        return ListItem(match[1], parse_inlines(line[match.end() :]), depth)
    return Paragraph(parse_inlines(line), depth, caption=caption)


def _equation(tex: str) -> Equation:
    start = tex.rfind(r"\tag{")
    if start > 0 and (tag := _TAG.match(tex, start)):
        return Equation(Math(tex[:start].removesuffix(" ")), unescape(tag[1]))
    return Equation(Math(tex))
