"""Cut each placed block into the pieces that its pages print, verifying it on the way."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from dataset_builder.align.copying import characters_of
from dataset_builder.align.displays import prints_display
from dataset_builder.align.draft import Slice
from dataset_builder.align.evidence import Evidence
from dataset_builder.align.pieces import Piece
from dataset_builder.align.placement import Fault
from dataset_builder.align.proofreading import proofread
from dataset_builder.align.repair import Mode, reconcile
from dataset_builder.align.strays import TAG
from dataset_builder.align.symbols import prints_formula
from dataset_builder.align.units import Unit, content_of
from dataset_builder.document import (
    Block,
    Equation,
    Footnote,
    Heading,
    Inline,
    Inlines,
    Listing,
    ListItem,
    Paragraph,
    Part,
    Style,
    Text,
)
from dataset_builder.folding import UNKNOWN, fold
from dataset_builder.markup.inlines import tidy
from dataset_builder.pdf.printed import Indices, glyphs_of
from dataset_builder.results import Reason

_LONGEST_MARKER = 12
_MARKER = re.compile(r"[(\[]?(?:\d{1,3}|[a-z]|[ivx]{1,5})[.):\]]|\W{1,3}")


def slice_unit(unit: Unit, glyphs: Indices, evidence: Evidence) -> tuple[list[Piece], list[Fault]]:
    if isinstance(unit.block, Equation):
        return _slice_equation(unit, unit.block, glyphs, evidence)
    if evidence.printed.is_scanned(glyphs):
        marker_length, (marker, lead) = 0, _own_marker(unit)
        slices, faults = proofread(content_of(unit.block), glyphs, evidence, lead)
    else:
        marker_length = _marker_length(unit, glyphs, evidence)
        marker = "".join(characters_of(glyphs[:marker_length], evidence))
        slices, faults = reconcile(content_of(unit.block), glyphs[marker_length:], _mode(unit), evidence)
    pieces = []
    for index, part in enumerate(slices):
        shown = part.glyphs if index else np.concatenate((glyphs[:marker_length], part.glyphs))
        block = _rebuilt(unit, part, None if index else marker)
        lines = evidence.printed.lines_of(shown)
        pieces.append(
            Piece(block, part.page, lines, unit, part.copied, part.reworded, index > 0, index < len(slices) - 1)
        )
    if isinstance(unit.block, Listing):
        # A caption that the source lacks must not pass for a line of its listing.
        for line in (pieces[0].lines[0], pieces[-1].lines[-1]):
            own = glyphs_of([line])
            if evidence.opens_caption(evidence.printed.text_of(own)) and evidence.printed.key_of(line) not in unit.key:
                faults.append(Fault(line.page, Reason.NOT_IN_SOURCE, glyphs=own))
    if any(a.page >= b.page for a, b in pairwise(pieces)):
        faults += [Fault(piece.page, Reason.ORDER_UNCLEAR, glyphs=glyphs_of(piece.lines)) for piece in pieces]
    return pieces, faults


def _mode(unit: Unit) -> Mode:
    if isinstance(unit.block, Listing):
        return Mode.CODE
    if isinstance(unit.block, Heading):
        return Mode.HEADING
    if unit.is_reference:
        return Mode.REFERENCE
    return Mode.PROSE if unit.block.part is Part.BODY else Mode.NOTE


def _own_marker(unit: Unit) -> tuple[str, Inlines]:
    """The source's marker or mark, and how it would be printed."""
    block = unit.block
    if isinstance(block, Footnote):
        return block.mark, (Text(block.mark, Style.RAISED),)
    if isinstance(block, ListItem) and not unit.is_reference:
        return block.marker, (Text("● " if block.marker == "*" else f"{block.marker} "),)
    return "", ()


def _marker_length(unit: Unit, glyphs: Indices, evidence: Evidence) -> int:
    """How many glyphs are the bullet, the number or the mark before an item's or a footnote's text."""
    block, printed = unit.block, evidence.printed
    if not isinstance(block, ListItem | Footnote) or unit.is_reference or not unit.key:
        return 0
    shown = "".join(printed.key[glyph] for glyph in glyphs[: 3 * _LONGEST_MARKER].tolist())
    expected = fold(block.mark if isinstance(block, Footnote) else block.marker)
    if shown.startswith(expected + unit.key[:3]):
        return len(expected)
    if 0 <= (length := shown.find(unit.key[:6])) <= _LONGEST_MARKER:
        return length
    head = glyphs[: _LONGEST_MARKER + 1]
    ends = printed.spaced[head[1:]] | (printed.shift[head[1:]] != printed.shift[head[0]])
    length = int(ends.argmax()) + 1 if ends.any() else 0
    return length if shown[:length] == expected or printed.shift[head[0]] or _MARKER.fullmatch(shown[:length]) else 0


def _rebuilt(unit: Unit, part: Slice, marker: str | None) -> Block:
    """The block with one page's content. `marker` is None where the block goes on from an earlier page."""
    block = unit.block
    if isinstance(block, Listing):
        return replace(block, lines=tuple(_listing_lines(part)))
    content = tidy(part.content)
    if isinstance(block, Heading | Paragraph):
        return replace(block, content=content)
    if isinstance(block, ListItem) and marker is not None:
        numbered = any(map(str.isalnum, marker)) and UNKNOWN not in marker and (block.marker != "*" or len(marker) > 1)
        return replace(block, marker=marker if numbered else "*", content=content)
    if isinstance(block, Footnote) and marker and marker[0] + marker[-1] == "[]":
        # Some styles print notes among the references.
        return ListItem("*", tidy((Text(f"{marker} "), *content)), part=Part.REFERENCES)
    if isinstance(block, Footnote) and marker:
        return replace(block, mark=block.mark if UNKNOWN in marker else marker, content=content)
    return Paragraph(content, part=block.part, floating=block.floating)


def _listing_lines(part: Slice) -> Iterator[Inlines]:
    line: list[Inline] = [Text(part.indent)]
    for inline in part.content:
        if not isinstance(inline, Text):
            line.append(inline)
            continue
        first, *rest = inline.text.split("\n")
        line.append(Text(first, inline.style))
        for text in rest:
            yield tuple(line)
            line = [Text(text, inline.style)]
    yield tuple(line)


def _slice_equation(
    unit: Unit, block: Equation, glyphs: Indices, evidence: Evidence
) -> tuple[list[Piece], list[Fault]]:
    printed = evidence.printed
    lines = printed.lines_of(glyphs)
    pages = sorted({line.page for line in lines})
    reason: Reason | None = Reason.FORMULA_DIFFERS
    if printed.is_scanned(glyphs):
        reason = None if prints_display(block, glyphs, evidence) else reason
    else:
        for body, tag in _readings(block, glyphs, evidence):
            if prints_formula(block.math, body, evidence):
                block, reason = replace(block, tag=tag), None
                break
    if block.math.fault:
        reason = Reason.BAD_FORMULA
    elif len(pages) > 1:
        reason = Reason.FORMULA_SPLIT
    pieces = [Piece(block, page, [line for line in lines if line.page == page], unit) for page in pages]
    return pieces, [Fault(piece.page, reason, block.math.tex, glyphs_of(piece.lines)) for piece in pieces if reason]


def _readings(block: Equation, glyphs: Indices, evidence: Evidence) -> Iterator[tuple[Indices, str | None]]:
    """The ways to part an equation's glyphs into formula and number. The number is the one that is printed."""
    printed = evidence.printed
    shown = "".join(printed.key[glyph] for glyph in glyphs.tolist())
    left, right = printed.left[glyphs], printed.right[glyphs]
    opens = [0, *(printed.spaced[glyphs[1:]].nonzero()[0] + 1).tolist(), len(glyphs)]
    own, surely_numbered = fold(block.tag or ""), False
    for index, start in enumerate(opens):
        for stop in opens[index + 1 : index + 4]:
            word = shown[start:stop]
            # Some fonts file their parentheses under other codes.
            bracketed = len(word) > 2 and all(evidence.is_doubtful(glyphs.item(at)) for at in (start, stop - 1))
            if not (
                TAG.fullmatch(word) or (own and word == f"({own})") or (bracketed and TAG.fullmatch(f"({word[1:-1]})"))
            ):
                continue
            rest = np.r_[0:start, stop : len(glyphs)]
            line = printed.line_at(glyphs[start])
            at_edge = len(rest) and (right[stop - 1] >= right[rest].max() - 1 or left[start] <= left[rest].min() + 1)
            if at_edge or len(line) == len(word):
                tag = block.tag if word[1:-1] == own else "".join(characters_of(glyphs[start + 1 : stop - 1], evidence))
                surely_numbered = surely_numbered or bool(at_edge and len(line) == len(word) and block.tag)
                yield glyphs[rest], tag
    if not surely_numbered:
        yield glyphs, None
