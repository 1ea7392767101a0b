"""Turn printed paragraphs that the source lacks into blocks, if they are plain prose."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from dataset_builder.align.draft import EMPHASIS, Draft
from dataset_builder.align.evidence import Evidence
from dataset_builder.align.leftovers import Leftover
from dataset_builder.align.pieces import Piece
from dataset_builder.align.placement import Fault
from dataset_builder.align.symbols import looks_like_maths
from dataset_builder.document import (
    Block,
    Equation,
    Float,
    FloatKind,
    Footnote,
    Heading,
    Inlines,
    ListItem,
    Paragraph,
    Part,
    Picture,
    Table,
)
from dataset_builder.folding import UNKNOWN
from dataset_builder.markup.inlines import tidy
from dataset_builder.pdf.geometry import Rect
from dataset_builder.pdf.lines import Line
from dataset_builder.pdf.printed import Indices, glyphs_of
from dataset_builder.results import Reason

_CAPTION_LABEL = re.compile(r"([^\W\d]{3,12})\.?\s*[A-Z]?\d+")
_BULLETS = "•◦▪■●‣⁃"
_NOTE_MARKS = "*†‡§¶"


class Unsourced:
    def __init__(self, pieces: list[list[Piece]], front_pages: int, evidence: Evidence) -> None:
        """`pieces` holds what the source accounts for, by page."""
        self.pieces, self.front_pages, self.evidence, self.printed = pieces, front_pages, evidence, evidence.printed
        sourced = [piece for page in pieces for piece in page]
        levels: dict[tuple[int, int], Counter[int]] = {}
        for piece in sourced:
            if isinstance(piece.block, Heading) and piece.block.level > 1:
                levels.setdefault(self._face(piece.lines), Counter())[piece.block.level] += 1
        self.heading_levels = {face: found.most_common(1)[0][0] for face, found in levels.items()}
        captions = (self._text(piece.lines[:1]) for piece in sourced if piece.unit and piece.unit.is_caption)
        self.caption_words = {label[1].lower() for text in captions if (label := _CAPTION_LABEL.match(text))}
        self.caption_words |= {"figure", "fig", "table", "algorithm"}

    def _face(self, lines: list[Line]) -> tuple[int, int]:
        line = max(lines, key=len)
        return self.printed.font.item(line.stop - 1), round(2 * line.size)

    def _text(self, lines: list[Line]) -> str:
        return self.printed.text_of(glyphs_of(lines))

    def add(self, leftovers: list[Leftover]) -> Iterator[Fault]:
        """Add each leftover to its page's pieces, and yield the reasons against doing so."""
        added: list[Piece] = []
        for leftover, following in pairwise([*leftovers, None]):
            assert leftover
            front = leftover.rows[0].main.page < self.front_pages
            glyphs = self._without_icons(glyphs_of(leftover.lines)) if front else glyphs_of(leftover.lines)
            if not len(glyphs):
                continue
            pieces, sound = self._copy(leftover, glyphs, heads_references=bool(following and following.reference))
            reason = self._objection(leftover, pieces[0], glyphs, front=front) or (
                None if sound else Reason.UNSOUND_TEXT
            )
            yield from (Fault(piece.page, reason, glyphs=glyphs_of(piece.lines)) for piece in pieces if reason)
            added += pieces
        for piece in added:
            self.pieces[piece.page].append(piece)

    def _without_icons(self, glyphs: Indices) -> Indices:
        """A byline is dotted with envelopes and identity badges, set as glyphs without a code."""
        printed = self.printed

        def is_icon(glyph: int) -> bool:
            around = [other for other in (glyph - 1, glyph + 1) if 0 <= other < len(printed.key)]
            inside_word = any(printed.key[o].isalpha() and not printed.spaced[max(o, glyph)] for o in around)
            return printed.key[glyph] == UNKNOWN and not inside_word and not printed.fonts[printed.font[glyph]].maths

        return glyphs[[not is_icon(glyph) for glyph in glyphs.tolist()]]

    def _copy(self, leftover: Leftover, glyphs: Indices, *, heads_references: bool) -> tuple[list[Piece], bool]:
        printed, lines = self.printed, leftover.lines
        level = self._heading_level(leftover, heads_references=heads_references)
        mark_length = 0 if leftover.reference or level else self._mark_length(leftover, glyphs)
        mark = printed.text_of(glyphs[:mark_length]).replace("∗", "*")
        draft = Draft(glyphs[mark_length:], self.evidence)
        sound = draft.copy(0, len(draft.glyphs), reworded=not leftover.reference)
        if level:
            draft.styles &= ~EMPHASIS
        slices = draft.slices()
        pieces = []
        for index, part in enumerate(slices):
            content = tidy(part.content)
            block: Block
            if leftover.reference:
                block = (
                    Paragraph(content, part=Part.REFERENCES) if index else ListItem("*", content, part=Part.REFERENCES)
                )
            elif level:
                block = Heading(level, content, part=Part.BACK)
            elif mark:
                block = ListItem("*", content, part=Part.BACK) if mark in _BULLETS else Footnote(mark, content)
            else:
                block = self._paragraph(content, lines)
            own = [line for line in lines if line.page == part.page]
            pieces.append(
                Piece(block, part.page, own, None, part.copied, part.reworded, index > 0, index < len(slices) - 1)
            )
        return pieces, sound

    def _heading_level(self, leftover: Leftover, *, heads_references: bool) -> int | None:
        text = self._text(leftover.lines)
        if leftover.reference or len(leftover.rows) > 2 or len(text) > 120 or text.endswith((",", ":")):
            return None
        if self._is_caption(text) or not any(map(str.isalpha, text)):
            return None
        face = self._face(leftover.lines)
        if face[0] == self.evidence.body_font and face[1] <= round(2 * self.evidence.body_size):
            return 2 if heads_references and len(text) < 30 else None
        if leftover.rows[0].main.page < self.front_pages and not self._opens_text(leftover):
            return None
        same_face = self.printed.font.item(max(leftover.lines, key=len).start) == face[0]
        return (self.heading_levels.get(face) if same_face else None) or (
            2 if heads_references and len(text) < 30 else None
        )

    def _opens_text(self, leftover: Leftover) -> bool:
        """Whether a paragraph of the source starts right under it."""
        row = leftover.rows[-1]
        return any(
            isinstance(piece.block, Paragraph)
            and 0 < piece.parts[0].top - row.frame.top < 3.5 * row.main.size
            and piece.parts[0].gap_x(row.frame) < 0
            for piece in self.pieces[row.main.page]
        )

    def _is_caption(self, text: str) -> bool:
        label = _CAPTION_LABEL.match(text)
        return bool(label and label[1].lower() in self.caption_words)

    def _mark_length(self, leftover: Leftover, glyphs: Indices) -> int:
        """The glyphs of a bullet, or of a note's mark if the paragraph stands at the foot of its column."""
        printed, row = self.printed, leftover.rows[0]
        if len(glyphs) < 4:
            return 0
        if chr(printed.code[glyphs[0]]) in _BULLETS:
            return 1
        marks = [bool(printed.shift[glyph] > 0 or printed.key[glyph] in _NOTE_MARKS) for glyph in glyphs[:5].tolist()]
        running = [piece for piece in self.pieces[row.main.page] if piece.kind in ("paragraph", "heading")]
        boxes = [box for piece in running if piece.block.part in (Part.BODY, Part.FRONT) for box in piece.parts]
        under_all = bool(boxes) and all(box.top < row.frame.top for box in boxes if box.gap_x(row.frame) < 0)
        low = row.frame.top > 0.5 * printed.pages[row.main.page].size[1]
        return marks.index(False) if under_all and low and not all(marks) else 0

    def _paragraph(self, content: Inlines, lines: list[Line]) -> Paragraph:
        """A line that hugs a float, such as "Table 2 (continued)", is part of it."""
        piece = Piece(Paragraph(content), lines[0].page, lines)
        caption = self._is_caption(self._text(lines[:1]))
        nearest = min(
            self.pieces[piece.page], key=lambda other: min(p.distance(piece.box) for p in other.parts), default=None
        )
        floats = (
            [other for other in self.pieces[piece.page] if other.block.floating and other.continued] if caption else []
        )
        holder = min(floats, key=lambda other: other.box.distance(piece.box), default=nearest)
        floating: Float | None = None
        running = len(lines) > 2 and lines[0].size > 0.97 * self.evidence.body_size
        if holder and not running and holder.box.distance(piece.box) < (4 if caption else 2) * lines[0].size:
            floating = holder.block.floating
        return Paragraph(content, caption=caption and floating is not None, part=Part.BACK, floating=floating)

    def _objection(self, leftover: Leftover, piece: Piece, glyphs: Indices, *, front: bool) -> Reason | None:
        if looks_like_maths(glyphs, self.evidence, lenient=leftover.reference or (front and len(glyphs) > 25)):
            return Reason.NOT_IN_SOURCE
        if leftover.reference:
            return None
        text = self._text(leftover.lines)
        if self._is_caption(text) and not self._continues_float(piece):
            return Reason.NOT_IN_SOURCE
        if any(self._is_row_of(other, piece) for other in self.pieces[piece.page] if isinstance(other.block, Table)):
            return Reason.TABLE_DIFFERS
        if self._interrupts(piece):
            return Reason.TEXT_DIFFERS
        if front:
            return (
                Reason.NOT_IN_SOURCE
                if max(len(row.lines) for row in leftover.rows) > 3 and _mostly_figures(text)
                else None
            )
        columns = any(
            b.frame.left - a.frame.right > 2 * a.size for row in leftover.rows for a, b in pairwise(row.lines)
        )
        if (
            columns
            or not re.search(r"[^\W\d_]{3}", text)
            or (text[0].islower() and not re.match(r"\S*[:/@]|doi", text))
        ):
            return Reason.NOT_IN_SOURCE
        return None

    def _continues_float(self, piece: Piece) -> bool:
        return piece.block.floating is not None and piece.glyph_count < 400

    def _is_row_of(self, table: Piece, piece: Piece) -> bool:
        """Text that touches a table, with no rule between them, may be a row that the source lacks."""
        turn, em = table.lines[0].turn, piece.lines[0].size
        one, other = sorted((table.box.turned(turn), piece.box.turned(turn)), key=lambda box: box.top)
        if one.gap_x(other) >= 0 or other.top - one.bottom > 1.5 * em:
            return False
        if isinstance(piece.block, Paragraph) and piece.block.caption:
            return False
        graphics = self.printed.pages[piece.page].graphics
        own, span = piece.box.turned(turn), table.box.turned(turn)
        between = Rect(span.left, one.bottom - 1, span.right, other.top + 1)
        beyond = Rect(
            span.left,
            *(
                (own.bottom, span.right, own.bottom + em)
                if own is other or own == other
                else (own.top - em, span.right, own.top)
            ),
        )
        return not graphics.drawn_in(between.turned(-turn)) or (
            graphics.drawn_in(beyond.turned(-turn))
            and piece.glyph_count < 60
            and not re.search(r"(?i)doi|cont", self._text(piece.lines))
        )

    def _interrupts(self, piece: Piece) -> bool:
        """Whether it lies inside the box of a sourced block, as a line that the alignment missed would."""
        return any(
            box.grown(-2).holds_centre(piece.box) and box.top < piece.box.top - 2 and box.bottom > piece.box.bottom + 2
            for other in self.pieces[piece.page]
            if other.block.part is Part.BODY and not isinstance(other.block, Picture)
            for box in other.parts
        )


def _mostly_figures(text: str) -> bool:
    return 2 * sum(map(str.isdigit, text)) > sum(map(str.isalpha, text))
