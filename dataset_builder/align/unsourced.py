"""Turn printed paragraphs that the source lacks into blocks."""

from collections import Counter
from collections.abc import Iterator
from itertools import zip_longest

from dataset_builder.align.admission import objection
from dataset_builder.align.draft import EMPHASIS, Draft
from dataset_builder.align.evidence import Evidence
from dataset_builder.align.leftovers import Leftover
from dataset_builder.align.pieces import Piece
from dataset_builder.align.placement import Fault
from dataset_builder.document import (
    Block,
    Float,
    Heading,
    Inlines,
    ListItem,
    Paragraph,
    Part,
)
from dataset_builder.folding import UNKNOWN
from dataset_builder.markup.inlines import tidy
from dataset_builder.pdf.lines import Line
from dataset_builder.pdf.printed import Indices, glyphs_of
from dataset_builder.results import Reason

_BULLETS = "•◦▪■●‣⁃"
_MOST_ON_A_PAGE = 200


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

    def _face(self, lines: list[Line]) -> tuple[int, int]:
        line = max(lines, key=len)
        return self.printed.font.item(line.stop - 1), round(2 * line.size)

    def add(self, leftovers: list[Leftover]) -> Iterator[Fault]:
        """Add each leftover to its page's pieces, and yield the reasons against doing so."""
        added: list[Piece] = []
        counts = Counter(leftover.rows[0].main.page for leftover in leftovers)
        yield from (Fault(page, Reason.NOT_IN_SOURCE) for page, count in counts.items() if count > _MOST_ON_A_PAGE)
        leftovers = [leftover for leftover in leftovers if counts[leftover.rows[0].main.page] <= _MOST_ON_A_PAGE]
        for leftover, following in zip_longest(leftovers, leftovers[1:]):
            front = leftover.rows[0].main.page < self.front_pages
            glyphs = self._without_icons(glyphs_of(leftover.lines)) if front else glyphs_of(leftover.lines)
            if not len(glyphs):
                continue
            pieces, sound = self._copy(leftover, glyphs, heads_references=bool(following and following.reference))
            reason = objection(leftover, pieces[0], glyphs, self.pieces[pieces[0].page], self.evidence, front=front)
            reason = reason or (None if sound else Reason.UNSOUND_TEXT)
            yield from (Fault(piece.page, reason, glyphs=glyphs_of(piece.lines)) for piece in pieces if reason)
            added += pieces
        yield from self._scraps(added)
        for piece in added:
            self.pieces[piece.page].append(piece)

    def _scraps(self, added: list[Piece]) -> Iterator[Fault]:
        """A stray number or two is part of a title page. More are a table or a diagram that the source lacks."""
        scraps = [piece for piece in added if not any(map(str.isalpha, self.printed.text_in(piece.lines)))]
        for page, count in Counter(piece.page for piece in scraps).items():
            if count > 2:
                lines = [line for piece in scraps if piece.page == page for line in piece.lines]
                yield Fault(page, Reason.NOT_IN_SOURCE, glyphs=glyphs_of(lines))

    def _without_icons(self, glyphs: Indices) -> Indices:
        """A byline is dotted with envelopes and identity badges, set as glyphs without a code."""
        printed = self.printed

        def is_icon(glyph: int) -> bool:
            if printed.shift[glyph] < 0 and "id" in printed.key[glyph - 1 : glyph + 2] and printed.key[glyph] in "id":
                return True  # the lettering of an ORCID badge
            around = [other for other in (glyph - 1, glyph + 1) if 0 <= other < len(printed.key)]
            inside_word = any(printed.key[o].isalpha() and not printed.spaced[max(o, glyph)] for o in around)
            return printed.key[glyph] == UNKNOWN and not inside_word and not printed.fonts[printed.font[glyph]].maths

        return glyphs[[not is_icon(glyph) for glyph in glyphs.tolist()]]

    def _copy(self, leftover: Leftover, glyphs: Indices, *, heads_references: bool) -> tuple[list[Piece], bool]:
        printed, lines = self.printed, leftover.lines
        level = self._heading_level(leftover, heads_references=heads_references)
        bullet = len(glyphs) > 3 and not leftover.reference and chr(printed.code[glyphs[0]]) in _BULLETS
        draft = Draft(glyphs[1:] if bullet else glyphs, self.evidence)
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
            elif bullet:
                block = ListItem("*", content, part=Part.BACK)
            else:
                block = self._paragraph(content, lines)
            own = [line for line in lines if line.page == part.page]
            pieces.append(
                Piece(block, part.page, own, None, part.copied, part.reworded, index > 0, index < len(slices) - 1)
            )
        return pieces, sound

    def _heading_level(self, leftover: Leftover, *, heads_references: bool) -> int | None:
        text = self.printed.text_in(leftover.lines)
        if leftover.reference or len(leftover.rows) > 2 or len(text) > 120 or text.endswith((",", ":")):
            return None
        if self.evidence.opens_caption(text) or not any(map(str.isalpha, text)):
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

    def _paragraph(self, content: Inlines, lines: list[Line]) -> Paragraph:
        """A line that hugs a float, such as "Table 2 (continued)", is part of it."""
        piece = Piece(Paragraph(content), lines[0].page, lines)
        caption = self.evidence.opens_caption(self.printed.text_in(lines[:1]))
        nearest = min(
            self.pieces[piece.page], key=lambda other: min(p.distance(piece.box) for p in other.parts), default=None
        )
        floats = [other for other in self.pieces[piece.page] if other.block.floating] if caption else []
        holder = min(floats, key=lambda other: other.box.distance(piece.box), default=nearest)
        floating: Float | None = None
        size = lines[0].size / self.evidence.body_size
        running = not caption and (size > 1.05 or (size > 0.97 and (len(lines) > 2 or piece.page < self.front_pages)))
        if holder and not running and holder.box.distance(piece.box) < (4 if caption else 2) * lines[0].size:
            floating = holder.block.floating
        return Paragraph(content, caption=caption and floating is not None, part=Part.BACK, floating=floating)
