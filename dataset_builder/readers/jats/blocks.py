"""Sections, paragraphs, lists and floats as a flat sequence of blocks."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace

from lxml.etree import _Element as Element

from dataset_builder.document import (
    Block,
    Float,
    FloatKind,
    Footnote,
    Heading,
    Inline,
    Inlines,
    Listing,
    ListItem,
    Paragraph,
    Part,
    Picture,
    Style,
    Text,
    Unreadable,
)
from dataset_builder.markup.inlines import tidy, without_invisibles
from dataset_builder.readers.jats import citations, formulas
from dataset_builder.readers.jats.inline import SPACE, InlineReader, Piece, best_alternative, is_wording
from dataset_builder.readers.jats.markers import item_markers
from dataset_builder.readers.jats.notes import Notes
from dataset_builder.readers.jats.tables import read_grids
from dataset_builder.readers.jats.vocabulary import FLOATS, SECTIONS, WRAPPERS, text_of
from dataset_builder.readers.tables import build_table

ABSTRACT_LEVEL = 6
_ABSTRACTS = ("abstract", "trans-abstract")
_CAPTION_PARTS = ("label", "caption", "attrib", "permissions")
_SECTION_PARTS = {"app": Part.BODY, "app-group": Part.BODY, "ref-list": Part.REFERENCES} | dict.fromkeys(
    ("ack", "fn-group", "glossary", "bio"), Part.BACK
)


@dataclass(frozen=True, slots=True)
class Place:
    """Where the blocks being read belong."""

    part: Part
    level: int = 2
    """Of the next heading. Inside an abstract it is past the last level, and titles run in."""
    floating: Float | None = None
    depth: int = 0
    quoted: bool = False
    caption: bool = False
    fixed: bool = False
    """Everything inside keeps this part, as in a sub-article."""

    def within(self, part: Part) -> Place:
        return self if self.fixed else replace(self, part=part)


class BlockReader:
    def __init__(self, article: Element, unknown: Counter[str]) -> None:
        self.blocks: list[Block] = []
        self._notes = Notes(article)
        self.inline = InlineReader(self._notes, unknown)
        self._float_count = 0
        self._opening: list[Inline] = []
        """A label or run-in title that waits for its paragraph."""
        self._marker: str | None = None
        """A list marker that waits for its paragraph."""

    def read(self, element: Element, place: Place) -> None:
        if handler := _HANDLERS.get(str(element.tag)):
            handler(self, element, place)
        else:
            self._flow(self.inline.piece(element, Style.PLAIN), place)

    def read_content(self, element: Element, place: Place, skip: tuple[str, ...] = ()) -> None:
        self._flow(self.inline.content(element, skip=skip), place)

    def paragraph(self, runs: Inlines | list[Inline], place: Place) -> None:
        if any(not isinstance(run, Text) or without_invisibles(run.text).strip() for run in runs):
            self._opening += runs
            self._close_opening(place)

    def heading(self, runs: Inlines, level: int, place: Place) -> None:
        if all(Style.BOLD in run.style for run in runs if isinstance(run, Text) and not _is_furniture(run)):
            runs = tidy(replace(run, style=run.style & ~Style.BOLD) if isinstance(run, Text) else run for run in runs)
        if runs:
            self._add(Heading(level, runs), place)

    def finish(self) -> tuple[Block, ...]:
        for note in self._notes.unplaced():
            self._labelled(note, Place(Part.BACK))
        self.place_floats(Place(Part.BODY))
        return tuple(self.blocks)

    def place_floats(self, place: Place) -> None:
        """Read the floats that were met inside headings, cells and other floats."""
        while self.inline.floats and not place.floating:
            self.read(self.inline.floats.pop(0), place)

    def _add(self, block: Block, place: Place) -> None:
        self._close_opening(place)
        self.blocks.append(replace(block, part=place.part, floating=place.floating))
        self._place_notes(place)

    def _close_opening(self, place: Place) -> None:
        if not self._opening and not self._marker:
            return
        content, marker = tidy(self._opening), self._marker
        self._opening, self._marker = [], None
        if marker:
            self.blocks.append(ListItem(marker, content, place.depth - 1, part=place.part, floating=place.floating))
        elif content:
            self.blocks.append(
                Paragraph(content, place.depth, place.quoted, place.caption, part=place.part, floating=place.floating)
            )
        if marker or content:
            self._place_notes(place)

    def _place_notes(self, place: Place) -> None:
        """Notes cited inside a float wait for its end, since its blocks are consecutive."""
        while not place.floating and (waiting := self._notes.take_waiting()):
            for note in waiting:
                pieces = self.inline.content(note.element, skip=("label",))
                content = tidy(self.inline.flatten(pieces, Style.PLAIN))
                if note.element.find("label") is None:
                    content = _without_mark(content, note.mark)
                self.blocks.append(Footnote(note.mark, content, note.id, part=place.part))

    def _flow(self, pieces: list[Piece], place: Place) -> None:
        self._split(pieces, place, floats_wait=False)

    def _running_text(self, element: Element, place: Place) -> None:
        self._split(self.inline.content(element), place, floats_wait=True)

    def _split(self, pieces: list[Piece], place: Place, *, floats_wait: bool) -> None:
        runs: list[Inline] = []
        floats: list[Element] = []
        for piece in pieces:
            if not isinstance(piece, Element):
                runs.append(piece)
            elif floats_wait and piece.tag in FLOATS:
                floats.append(piece)
            else:
                self.paragraph(runs, place)
                runs = []
                self.read(piece, place)
        self.paragraph(runs, place)
        for element in floats:
            self.read(element, place)
        self.place_floats(place)

    def _run_in(self, opening: Inlines, element: Element, place: Place, skip: tuple[str, ...]) -> None:
        """Read the element with these runs at the start of its first paragraph."""
        self._opening += [*opening, SPACE]
        self.read_content(element, place, skip)
        self._close_opening(place)

    def _title(self, element: Element, style: Style = Style.PLAIN) -> Inlines:
        return citations.joined(
            [self.inline.label(element, style), self.inline.runs(element.find("title"), style)], " "
        )

    def _titled(self, element: Element, place: Place) -> None:
        self._run_in(self._title(element, Style.BOLD), element, place, ("label", "title"))

    def _section(self, element: Element, place: Place) -> None:
        if place.level > ABSTRACT_LEVEL:
            self._titled(element, place)
            return
        tag = str(element.tag)
        if element.get("sec-type") == "supplementary-material":
            place = place.within(Part.BACK)
        elif place.part is not Part.FRONT and not place.floating:
            place = place.within(_SECTION_PARTS.get(tag, place.part))
        title = self._title(element) or _supplied_title(element)
        if tag in _ABSTRACTS:
            self.heading(title, ABSTRACT_LEVEL, place)
            level = ABSTRACT_LEVEL + 1
        else:
            self.heading(title, place.level, place)
            level = min(place.level + bool(title), ABSTRACT_LEVEL - 1)
        self.read_content(element, replace(place, level=level), ("label", "title"))

    def _labelled(self, element: Element, place: Place) -> None:
        style = Style.BOLD if is_wording(text_of(element.find("label"))) else Style.RAISED
        self._run_in(self.inline.label(element, style), element, place, ("label",))

    def _note(self, element: Element, place: Place) -> None:
        if not self._notes.is_cited(element):
            self._labelled(element, place)

    def _reference(self, element: Element, place: Place) -> None:
        if content := citations.reference(element, self.inline):
            self._add(ListItem("*", content), place)

    def _list(self, element: Element, place: Place) -> None:
        self._opening += self._title(element, Style.BOLD)
        self._close_opening(place)
        for item, marker in item_markers(element):
            self._marker = marker
            inner = replace(place, depth=place.depth + 1) if marker else place
            self.read_content(item, inner, ("label",) if marker else ())
            self._close_opening(inner)

    def _definitions(self, element: Element, place: Place) -> None:
        self.paragraph(self._title(element, Style.BOLD), place)
        self.read_content(element, place, ("label", "title"))

    def _definition(self, element: Element, place: Place) -> None:
        terms = [self.inline.runs(term, Style.BOLD) for term in element.iterchildren("term", "speaker")]
        self._run_in(citations.joined(terms, ", "), element, place, ("term", "speaker"))

    def _quotation(self, element: Element, place: Place) -> None:
        self._close_opening(place)
        self._titled(element, replace(place, quoted=True))

    def _equation(self, element: Element, place: Place) -> None:
        if rows := formulas.equations(element):
            for row in rows:
                self._add(row, place)
            return
        runs = self.inline.formula(element, Style.PLAIN)
        if (number := formulas.number(element)) and runs != [Unreadable("formula")]:
            runs += [SPACE, Text(f"({number})", generated=True)]
        self._close_opening(place)
        self.paragraph(runs, place)

    def _listing(self, element: Element, place: Place) -> None:
        text = without_invisibles("".join(element.itertext())).expandtabs(4)
        lines = "\n".join(line.rstrip() for line in text.splitlines()).strip("\n").splitlines()
        if lines:
            self._add(Listing(tuple((Text(line),) if line else () for line in lines)), place)

    def _table(self, element: Element, place: Place) -> None:
        for grid in read_grids(element, self.inline):
            if table := build_table(grid):
                self._add(table, place)
        if element.tag == "array":
            self.read_content(element, place, ("tbody", "label"))

    def _enter_float(self, kind: FloatKind, place: Place) -> Place:
        """A float inside another shares it."""
        self._close_opening(place)
        self._float_count += 1
        floating = place.floating or Float(kind, self._float_count)
        return Place(place.part, min(place.level, ABSTRACT_LEVEL - 1), floating, fixed=place.fixed)

    def _leave_float(self, place: Place) -> None:
        self._place_notes(place)
        self.place_floats(place)

    def _caption(self, element: Element, place: Place) -> None:
        place = replace(place, caption=bool(place.floating))
        self._opening += [*self.inline.label(element), SPACE]
        for caption in element.iterchildren("caption"):
            self._run_in(self.inline.runs(caption.find("title")), caption, place, ("title",))
        self._close_opening(place)

    def _credits(self, element: Element, place: Place) -> None:
        for credit in element.iterchildren("attrib", "permissions"):
            self.read(credit, place)

    def _figure(self, element: Element, place: Place) -> None:
        inner = self._enter_float(FloatKind.FIGURE, place)
        parts = [part for part in _chosen_children(element) if part.tag not in _CAPTION_PARTS]
        images = [part for part in parts if part.tag in (*formulas.IMAGES, "media")]
        if images or element.tag == "graphic" or not any(map(text_of, parts)):
            self._add(Picture(), inner)
        for part in parts:
            if part in images:
                self._caption(part, inner)
            elif part.tag != "p":
                self.read(part, inner)
        self._caption(element, inner)
        for legend in element.iterchildren("p"):
            self.read(legend, replace(inner, caption=True))
        self._credits(element, replace(inner, caption=True))
        self._leave_float(place)

    def _table_float(self, element: Element, place: Place) -> None:
        inner = self._enter_float(FloatKind.TABLE, place)
        parts = [part for part in _chosen_children(element) if part.tag not in (*_CAPTION_PARTS, "table-wrap-foot")]
        if any(part.tag in formulas.IMAGES for part in parts) and not any(part.tag == "table" for part in parts):
            self._add(Paragraph((Unreadable("table"),)), inner)
        for part in parts:
            if part.tag not in formulas.IMAGES:
                self.read(part, inner)
        self._caption(element, inner)
        for foot in element.iterchildren("table-wrap-foot"):
            self.read(foot, inner)
        self._credits(element, inner)
        self._leave_float(place)

    def _group(self, element: Element, place: Place) -> None:
        """With a caption of its own a group is one float. Otherwise its members may be printed apart."""
        if element.find("caption") is None and element.find("label") is None:
            self.read_content(element, place)
        elif element.tag == "fig-group":
            self._figure(element, place)
        else:
            self._table_float(element, place)

    def _box(self, element: Element, place: Place) -> None:
        inner = self._enter_float(FloatKind.BOX, place)
        self._caption(element, inner)
        self.read_content(element, inner, ("label", "caption"))
        self._leave_float(place)

    def _supplement(self, element: Element, place: Place) -> None:
        """It is printed at the end if at all, so it is no part of a float that holds it."""
        if place.floating:
            self.inline.floats.append(element)
            return
        self._close_opening(place)
        inner = Place(Part.BACK, fixed=True)
        self._caption(element, inner)
        self.read_content(element, inner, ("label", "caption"))


def _chosen_children(element: Element) -> list[Element]:
    """The children, with each set of alternatives replaced by its best form: every table of it, if it has tables."""
    chosen: list[Element] = []
    for child in element:
        if child.tag != "alternatives":
            chosen.append(child)
        elif tables := child.findall("table"):
            chosen += tables
        elif (best := best_alternative(child)) is not None:
            chosen.append(best)
    return chosen


def _supplied_title(section: Element) -> Inlines:
    parent = section.getparent()
    if section.tag == "abstract" and section.get("abstract-type", "abstract") in ("abstract", "structured"):
        return (Text("Abstract", generated=True),)
    if section.tag == "ref-list" and parent is not None and parent.tag == "back":
        return (Text("References", generated=True),)
    return ()


def _without_mark(content: Inlines, mark: str) -> Inlines:
    """A note with no label may start with its own mark. A plain number or letter could be its first word."""
    first = content[0] if content else None
    if isinstance(first, Text) and ((first.text == mark and Style.RAISED in first.style) or not mark.isalnum()):
        return tidy((replace(first, text=first.text.removeprefix(mark)), *content[1:]))
    return content


def _is_furniture(run: Text) -> bool:
    return run.generated or run.text.isspace()


_HANDLERS: dict[str, Callable[[BlockReader, Element, Place], None]] = {
    **dict.fromkeys(WRAPPERS, BlockReader.read_content),
    **dict.fromkeys(SECTIONS, BlockReader._section),
    **dict.fromkeys(("p", "license-p"), BlockReader._running_text),
    **dict.fromkeys(("fig", "graphic", "chem-struct-wrap", "chem-struct-wrapper"), BlockReader._figure),
    **dict.fromkeys(("fig-group", "table-wrap-group"), BlockReader._group),
    **dict.fromkeys(("supplementary-material", "media"), BlockReader._supplement),
    **dict.fromkeys(("table", "array"), BlockReader._table),
    **dict.fromkeys(("preformat", "code"), BlockReader._listing),
    **dict.fromkeys(("def-item", "speech"), BlockReader._definition),
    "table-wrap": BlockReader._table_float,
    "boxed-text": BlockReader._box,
    "disp-formula": BlockReader._equation,
    "disp-quote": BlockReader._quotation,
    "statement": BlockReader._titled,
    "list": BlockReader._list,
    "def-list": BlockReader._definitions,
    "ref": BlockReader._reference,
    "fn": BlockReader._note,
    "corresp": BlockReader._labelled,
}
