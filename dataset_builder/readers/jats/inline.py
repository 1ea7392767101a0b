"""Mixed content as runs of styled text."""

import re
from collections import Counter
from dataclasses import replace

from lxml.etree import _Element as Element

from dataset_builder.document import Inline, Inlines, Style, Text, Unreadable
from dataset_builder.markup.inlines import plain_text, tidy
from dataset_builder.readers.formula import read_formula
from dataset_builder.readers.jats import citations, formulas
from dataset_builder.readers.jats.notes import Notes
from dataset_builder.readers.jats.vocabulary import (
    BLOCKS,
    CITATIONS,
    FIELDS,
    FLOATS,
    PLAIN,
    STYLES,
    UNPRINTED,
    link_of,
    text_of,
)

Piece = Inline | Element
"""A run, or an element that must become blocks of its own."""

SPACE = Text(" ")
_MARK_TYPES = frozenset({"fn", "table-fn", "author-notes", "aff", "corresp"})
_SCRIPTS = Style.RAISED | Style.LOWERED
_SET_CLOSE = (", ", ". ", "; ", ": ", ",\n", ".\n", ")", "]")
_DECORATED = ("contrib", "permissions", "ext-link", "uri")
_DECORATION = re.compile(r"\b(?:icon|logo|orcid)\b", re.IGNORECASE)


class InlineReader:
    def __init__(self, notes: Notes, unknown: Counter[str]) -> None:
        self._notes = notes
        self._unknown = unknown
        self.floats: list[Element] = []
        """Floats met where only runs fit, such as in a title. The block reader places them."""

    def runs(self, element: Element | None, style: Style = Style.PLAIN) -> Inlines:
        """The element's content on one line, whatever blocks it holds."""
        if element is None:
            return ()
        if not len(element):
            return tidy([Text(element.text, style)]) if element.text else ()
        return tidy(self.flatten(self.content(element, style), style))

    def element(self, element: Element) -> Inlines:
        """As `runs`, for an element whose own name matters."""
        return tidy(self.flatten(self.piece(element, Style.PLAIN), Style.PLAIN))

    def label(self, parent: Element, style: Style = Style.PLAIN) -> Inlines:
        return _generated(self.runs(parent.find("label"), style))

    def content(self, element: Element, style: Style = Style.PLAIN, skip: tuple[str, ...] = ()) -> list[Piece]:
        pieces: list[Piece] = []
        if element.text:
            pieces.append(Text(_unindented(element.text, element[0] if len(element) else None), style))
        after_field = False
        for child in element:
            if child.tag not in skip:
                if after_field and child.tag in FIELDS:
                    pieces.append(Text(" ", style))
                pieces += self.piece(child, style)
            if child.tail:
                pieces.append(Text(_unindented(child.tail, child.getnext(), after_element=True), style))
            after_field = not child.tail and (child.tag in FIELDS or (child.text or "").endswith(":"))
        return pieces

    def piece(self, element: Element, style: Style) -> list[Piece]:
        tag = str(element.tag)
        if tag in STYLES:
            added = STYLES[tag]
            return self.content(element, (style & ~_SCRIPTS if added in _SCRIPTS else style) | added)
        if tag == "xref":
            return [*self._xref(element, style)]
        if tag in BLOCKS or tag in FLOATS:
            return [element]
        if tag in UNPRINTED:
            return []
        if tag in ("inline-formula", *formulas.FORMS):
            return [*self.formula(element, style)]
        if tag == "alternatives":
            return self._alternatives(element, style)
        if tag in ("inline-graphic", "private-char", "glyph-data", "glyph-ref"):
            return [] if _is_decoration(element) else [Unreadable("formula")]
        if tag == "fn":
            return self._footnote(element, style)
        if tag == "break":
            return [Text(" ", style)]
        if tag == "label":
            return [*_generated(self.runs(element, style)), SPACE]
        if tag == "roman":
            return self.content(element, style & ~Style.ITALIC)
        if tag in CITATIONS:
            return [*citations.citation(element, self, style)]
        if tag in ("ext-link", "uri") and not len(element) and not text_of(element):
            return [Text(link_of(element), style)]
        if tag not in PLAIN:
            self._unknown[tag] += 1
        return self.content(element, style | _declared_style(element))

    def flatten(self, pieces: list[Piece], style: Style) -> list[Inline]:
        runs: list[Inline] = []
        for piece in pieces:
            if not isinstance(piece, Element):
                runs.append(piece)
            elif piece.tag == "graphic":
                runs += [] if _is_decoration(piece) else [Unreadable("formula")]
            elif piece.tag in FLOATS:
                self.floats.append(piece)
            elif piece.tag == "disp-formula":
                runs += [SPACE, *self.formula(piece, style), SPACE, *self.label(piece), SPACE]
            elif piece.tag in ("table", "array"):
                cells = piece.iter("td", "th", "entry")
                outermost = (cell for cell in cells if next(cell.iterancestors("table", "array")) is piece)
                runs += [run for cell in outermost for run in (SPACE, *self.runs(cell, style), SPACE)]
            else:
                runs += [SPACE, *self.flatten(self.content(piece, style), style), SPACE]
        return runs

    def formula(self, element: Element, style: Style) -> list[Inline]:
        """Its maths or text. Images count only when there is no maths, since they usually repeat it."""
        maths: list[Inline] = [math for pair in formulas.forms(element) if (math := read_formula(*pair)).tex]
        if element.tag in formulas.FORMS:
            return maths
        runs: list[Inline] = [Text(element.text or "", style)]
        pictured = bool(maths) or element.find("alternatives") is not None
        for child in element:
            if child.tag in formulas.FORMS:
                runs += maths[:1]
                maths = maths[1:]
            elif child.tag in formulas.IMAGES:
                runs += [] if pictured else [Unreadable("formula")]
            elif child.tag != "label":
                runs += self.flatten(self.piece(child, style), style)
            runs.append(Text(child.tail or "", style))
        return list(tidy(runs))

    def _alternatives(self, element: Element, style: Style) -> list[Piece]:
        if maths := [math for pair in formulas.forms(element) if (math := read_formula(*pair)).tex]:
            return [*maths]
        chosen = best_alternative(element)
        if chosen is None:
            return []
        return self.content(chosen, style) if chosen.tag == "textual-form" else self.piece(chosen, style)

    def _xref(self, element: Element, style: Style) -> Inlines:
        note = self._notes.footnote_of(element)
        target = self._notes.target_of(element)
        is_mark = note is not None or element.get("ref-type") in _MARK_TYPES
        runs = self.flatten(self.content(element, style), style)
        if not plain_text(runs).strip() and not len(element):
            text = text_of(target.find("label")) if target is not None else ""
            if not text and note is not None and self._notes.is_cited(note):
                text = self._notes.next_number()
            runs = [Text(text, style)]
        mark = plain_text(runs).strip()
        # A reference in words, such as "note 3", is running text.
        if not is_mark or not mark or is_wording(mark):
            if note is not None and mark:
                self._notes.cite(note, text_of(note.find("label")) or mark)
            return _generated(tuple(runs))
        cited = self._notes.cite(note, mark) if note is not None else None
        return (Text(mark, style & ~Style.LOWERED | Style.RAISED, generated=True, note=cited),)

    def _footnote(self, element: Element, style: Style) -> list[Piece]:
        parent = element.getparent()
        if parent is not None and parent.tag in _NOTE_LISTS:
            return [element]
        if self._notes.is_cited(element):
            return []
        mark = text_of(element.find("label")) or element.get("symbol") or self._notes.next_number()
        return [Text(mark, style | Style.RAISED, generated=True, note=self._notes.cite(element, mark))]


_NOTE_LISTS = ("fn-group", "table-wrap-foot", "author-notes", "notes", "back", "sec")


def is_wording(label: str) -> bool:
    """Unlike a mark such as `1`, `†` or `iii`."""
    return bool(re.search(r"[^\W\d]{4}", label)) and bool(label.lower().strip("ivxl"))


def best_alternative(alternatives: Element) -> Element | None:
    """Markup before an image, and an image before a description of it."""
    ranks = dict.fromkeys((*formulas.IMAGES, "media"), 1) | {"textual-form": 2}
    candidates = (child for child in alternatives if child.tag not in (*formulas.FORMS, "object-id"))
    return min(candidates, key=lambda child: ranks.get(str(child.tag), 0), default=None)


def _unindented(text: str, following: Element | None, *, after_element: bool = False) -> str:
    """Some files put every element on a new line, even where the print has no space."""
    if "\n" not in text:
        return text
    words = text.strip()
    if after_element and (words + " ").startswith(_SET_CLOSE) and "\n" in text[: text.index(words[0])]:
        text = text.lstrip()
    if following is not None and "\n" in text[len(text.rstrip()) :]:
        is_script = following.tag == "sub" or (following.tag == "sup" and not (following.tail or "")[:1].isalnum())
        if is_script or words.endswith(("(", "[")):
            text = text.rstrip()
    return text


def _generated(runs: Inlines) -> Inlines:
    return tuple(replace(run, generated=True) if isinstance(run, Text) else run for run in runs)


def _declared_style(element: Element) -> Style:
    css = element.get("style", "")
    return (Style.BOLD if "bold" in css else Style.PLAIN) | (Style.ITALIC if "italic" in css else Style.PLAIN)


def _is_decoration(image: Element) -> bool:
    if next(image.iterancestors(*_DECORATED), None) is not None:
        return True
    return bool(_DECORATION.search(f"{image.get('content-type', '')} {text_of(image.find('alt-text'))}"))
