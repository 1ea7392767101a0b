"""Footnotes, which LaTeXML writes where they are cited, and the other notes that it writes in the same way."""

from collections import defaultdict, deque
from itertools import count

from lxml.etree import _Element as Element

from dataset_builder.document import Footnote, Inlines, Paragraph, Part, Style, Text
from dataset_builder.readers.latexml.elements import all_text, child_with_class, class_suffix, find_class, has_class
from dataset_builder.readers.latexml.walker import Context, ElementReader, Walker

# LaTeXML marks every \thanks with a dagger. LaTeX takes these in turn.
_THANKS_MARKS = ("*", "†", "‡", "§", "¶", "‖", "**", "††", "‡‡")
_MARGIN_ROLES = frozenset(("margin", "marginpar", "marginnote", "todo"))
_THANKS_ROLES = frozenset(("thanks", "titlenote", "authornote"))


class Notes:
    """Gives each note of one paper its id, and brings a mark together with a text that is written elsewhere."""

    def __init__(self, article: Element) -> None:
        self.readers: dict[str, ElementReader] = {
            "ltx_note": self._note,
            "ltx_pubnote": _publication_note,
            "ltx_author_notes": self._author_notes,
        }
        self._serials = count(1)
        self._thanks = count()
        self._byline_notes: dict[tuple[str | None, Inlines], Footnote] = {}
        self._lists_endnotes = any(has_class(nav, "ltx_list_ent") for nav in article.iter("nav"))
        self._read: set[Element] = set()
        self._loose_texts: defaultdict[str, deque[Element]] = defaultdict(deque)
        for note in article.iter("span"):
            if has_class(note, "ltx_role_footnotetext"):
                self._loose_texts[_mark(note)].append(note)

    def _note(self, walker: Walker, note: Element, context: Context) -> None:
        role = class_suffix(note, "ltx_role_") or "footnote"
        if note in self._read or any(has_class(span, "ltx_ref_title") for span in note.iterancestors("span")):
            # A link to a section repeats its title, notes and all.
            return
        self._read.add(note)
        mark = _mark(note)
        if role in ("footnotemark", "endnotemark"):
            self._mark_alone(walker, mark, context)
        elif role == "endnote" and self._lists_endnotes:
            walker.runs.append(Text(mark, Style.RAISED, generated=True))
        elif role in _THANKS_ROLES:
            footnote = self._footnote(walker, None, _content(walker, note, context), Part.BYLINE)
            if footnote and not has_class(note, "ltx_note_frontmatter"):
                walker.runs.append(_citing(footnote))
        elif role in _MARGIN_ROLES or (has_class(note, "ltx_note_frontmatter") and not role.startswith("footnote")):
            if content := _content(walker, note, context):
                walker.deferred.append(Paragraph(content, part=Part.BACK if role in _MARGIN_ROLES else Part.BYLINE))
        else:
            footnote = self._footnote(walker, mark, _content(walker, note, context), _part(context))
            if role not in ("footnotetext", "endnotetext") and not has_class(note, "ltx_note_frontmatter"):
                walker.runs.append(_citing(footnote) if footnote else Text(mark, Style.RAISED, generated=True))

    def _mark_alone(self, walker: Walker, mark: str, context: Context) -> None:
        texts = self._loose_texts[mark]
        while texts and texts[0] in self._read:
            texts.popleft()
        footnote = None
        # A mark inside a note claims no text, so that notes cannot chain without end.
        if texts and not context.in_note:
            self._read.add(texts[0])
            footnote = self._footnote(walker, mark, _content(walker, texts[0], context), _part(context))
        walker.runs.append(_citing(footnote) if footnote else Text(mark, Style.RAISED, generated=True))

    def _author_notes(self, walker: Walker, notes: Element, context: Context) -> None:
        """An author's \\thanks stands bare among the contacts, which the byline reads."""
        contacts = {child for child in notes if has_class(child, "ltx_contact") or has_class(child, "ltx_note")}
        thanks = [walker.inlines(notes, _inside(context), contacts)]
        for child in notes:
            if has_class(child, "ltx_note"):
                self._note(walker, child, context)
            elif has_class(child, "ltx_role_thanks"):
                thanks.append(walker.inlines(child, _inside(context)))
        for content in thanks:
            if footnote := self._footnote(walker, None, content, Part.BYLINE):
                walker.runs.append(_citing(footnote))

    def _footnote(self, walker: Walker, mark: str | None, content: Inlines, part: Part) -> Footnote | None:
        """Add a note, unless it is empty or repeats one of the byline. Without a mark it takes the next symbol."""
        if not content:
            return None
        key = mark, content
        if part is Part.BYLINE and key in self._byline_notes:
            return self._byline_notes[key]
        if mark is None:
            mark = _THANKS_MARKS[next(self._thanks) % len(_THANKS_MARKS)]
        footnote = Footnote(mark, content, f"note{next(self._serials)}", part=part)
        if part is Part.BYLINE:
            self._byline_notes[key] = footnote
        walker.deferred.append(footnote)
        return footnote


def _publication_note(walker: Walker, note: Element, context: Context) -> None:
    if content := walker.inlines(note, _inside(context)):
        walker.deferred.append(Paragraph(content, part=Part.BYLINE))


def _mark(note: Element) -> str:
    mark = child_with_class(note, "ltx_note_mark")
    return "" if mark is None else all_text(mark)


def _citing(footnote: Footnote) -> Text:
    return Text(footnote.mark, Style.RAISED, generated=True, note=footnote.id)


def _part(context: Context) -> Part:
    return Part.BYLINE if context.in_title_block else context.part


def _inside(context: Context) -> Context:
    """A note takes no font from the text that cites it."""
    return Context(flat=True, in_note=True, part=context.part, in_title_block=context.in_title_block)


def _content(walker: Walker, note: Element, context: Context) -> Inlines:
    body = find_class(note, "ltx_note_content")
    if body is None:
        body = note
    labels = {child for child in body if has_class(child, "ltx_note_mark") or has_class(child, "ltx_tag_note")}
    return walker.inlines(body, _inside(context), labels)
