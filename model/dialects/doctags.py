"""Read DocTags, the output of granite-docling, into the blocks of a label."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from dataset_builder.document import (
    Block,
    Footnote,
    Heading,
    Inline,
    Inlines,
    Listing,
    ListItem,
    Paragraph,
    Picture,
    Style,
    Text,
)
from dataset_builder.markup.inlines import tidy
from dataset_builder.markup.syntax import MARKER
from dataset_builder.markup.tex import numbered_rows
from dataset_builder.readers.loose.formulas import displayed_formula, inline_formula
from model.dialects.doctags_tree import GROUPS, LISTS, PICTURES, TABLES, Box, Element, parse_doctags
from model.dialects.otsl import read_otsl
from model.dialects.repair import close_tex

_HEADING = "section_header_level_"
_SECTION_NUMBER = re.compile(r"(?:\d{1,2}|[A-Z])((?:\.\d{1,2})+)\.?\s")
_BULLET = re.compile(r"[•·∙◦▪■●○‣*–-]\s+")
_NOTE_MARK = re.compile(r"\$?\^\{([^{}\\]{1,4})\}\$?\s*|(\d{1,3}(?![\d.,])|[*∗†‡§¶]+)\s*")
_OPEN_END = re.compile(r"\w[,-]?\s*$")
# The model writes a space wherever the font changes, also between a word in italics and its full stop.
_SPACE_BEFORE_STOP = re.compile(r"(?<=[\w)\]]) (?=[.,](?: (?!\.)|$))")
_LANGUAGE = re.compile(r"\s*<_[^<>]*_>")
# As in pandoc, a formula hugs its dollar signs and no digit follows, which tells it from two prices.
_INLINE_FORMULA = re.compile(r"\$(?=\S)([^$]+)(?<=\S)\$(?!(?<!\}\$)\d)")


@dataclass(slots=True)
class DocTagsPage:
    blocks: list[Block] = field(default_factory=list)
    picture_boxes: list[Box] = field(default_factory=list)
    """One for each `Picture` among the blocks."""
    furniture: str = ""


def read_doctags(text: str) -> DocTagsPage:
    """Floats go after the running text, as in a label."""
    page = DocTagsPage()
    floats: list[Block] = []
    running: list[tuple[Element, int]] = []
    for element, depth in _flattened(parse_doctags(text), 0):
        if element.name in ("page_header", "page_footer"):
            page.furniture += f"{element.text}\n"
        elif element.name in (*PICTURES, *TABLES, "caption"):
            floats += _float(element, page.picture_boxes)
        elif running and _goes_on_in_next_column(last := running[-1][0], element):
            text = last.text.rstrip()
            joined = (text[:-1] if text.endswith("-") else f"{text} ") + element.text.lstrip()
            running[-1] = Element("text", [joined], element.places), depth
        else:
            running.append((element, depth))
    page.blocks = [*(block for element, depth in running for block in _running_blocks(element, depth)), *floats]
    return page


def _goes_on_in_next_column(first: Element, second: Element) -> bool:
    """The model gives each column's part of a paragraph a block of its own."""
    if not (first.name == second.name == "text" and first.box and second.box):
        return False
    (_, _, right, bottom), (left, top, _, _) = first.box, second.box
    in_mid_sentence = _OPEN_END.search(first.text) is not None and second.text.lstrip()[:1].islower()
    return in_mid_sentence and left >= right and top < bottom


def _flattened(parent: Element, lists: int) -> Iterator[tuple[Element, int]]:
    """The elements that make blocks, each with the depth of its list."""
    for part in parent.content:
        if isinstance(part, str):
            if part.strip() and parent.name != "list_item":
                yield Element("text", [part]), 0
        elif part.name in (*GROUPS, *LISTS):
            yield from _flattened(part, lists + (part.name in LISTS))
        elif parent.name != "list_item":
            yield part, max(0, lists - 1)
            if part.name == "list_item":
                yield from _flattened(part, lists)


def _running_blocks(element: Element, depth: int) -> Iterator[Block]:
    text = element.text.strip()
    match element.name:
        case "title":
            yield Heading(1, _inlines(text))
        case name if name.startswith(_HEADING):
            yield Heading(_heading_level(text, int(name.removeprefix(_HEADING))), _inlines(text))
        case "formula":
            tex = text if element.closed else close_tex(text)
            yield from numbered_rows(tex) or [displayed_formula(tex)]
        case "code":
            code = _LANGUAGE.sub("", element.text, count=1).strip("\n")
            yield Listing(tuple((Text(line),) for line in code.split("\n")))
            yield from (Paragraph(_inlines(child.text)) for child in element.children)
        case "footnote":
            mark = _NOTE_MARK.match(text)
            yield Footnote(mark[1] or mark[2], _inlines(text[mark.end() :])) if mark else Footnote("", _inlines(text))
        case "list_item":
            marker = MARKER.match(text) or _BULLET.match(text)
            runs = [run for child in element.children if child.name == "inline" for run in _inline_group(child)]
            content = tidy([*_inlines(text[marker.end() if marker else 0 :]), Text(" "), *runs])
            if content:
                yield ListItem(marker[1] if marker and marker.re is MARKER else "*", content, depth)
        case "inline":
            yield Paragraph(tidy(_inline_group(element)))
        case _:
            yield Paragraph(_inlines(text))


def _heading_level(text: str, level: int) -> int:
    """The model calls nearly every heading level 1, so a printed number is the better guide."""
    if text.rstrip(".:").casefold() == "abstract":
        return 6
    number = _SECTION_NUMBER.match(text)
    return min(5, 2 + number[1].count(".") if number else 1 + level)


def _float(element: Element, boxes: list[Box]) -> Iterator[Block]:
    if element.name == "caption":
        yield Paragraph(_inlines(element.text), caption=True)
    elif element.name in TABLES:
        yield from filter(None, [read_otsl(element.text, _inlines)])
    elif element.box:
        # The rest of a picture is its class, and for a chart the model's guess at its data.
        boxes.append(element.box)
        yield Picture()
    for name in ("caption", "footnote"):
        notes = (child for child in element.children if child.name == name)
        yield from (Paragraph(_inlines(note.text), caption=name == "caption") for note in notes)


def _inline_group(group: Element) -> Iterator[Inline]:
    for part in group.content:
        if isinstance(part, str):
            yield from _inlines(part)
        elif part.name == "formula":
            yield inline_formula(part.text)
        elif part.name == "code":
            yield Text(_LANGUAGE.sub("", part.text, count=1), Style.CODE)
        else:
            yield from _inlines(part.text)
        yield Text(" ")


def _inlines(text: str) -> Inlines:
    parts = enumerate(_INLINE_FORMULA.split(text))
    return tidy(inline_formula(part) if at % 2 else Text(_SPACE_BEFORE_STOP.sub("", part)) for at, part in parts)
