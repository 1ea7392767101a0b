"""Which footnotes are cited, so that each is written once, after the block that first cites it."""

from dataclasses import dataclass

from lxml.etree import _Element as Element

from dataset_builder.readers.jats.vocabulary import text_of

# These notes are printed with their table or with the authors, wherever they are cited.
_FIXED_PLACES = ("table-wrap", "author-notes", "fig", "boxed-text")


@dataclass(frozen=True, slots=True)
class Citation:
    element: Element
    id: str
    mark: str


class Notes:
    def __init__(self, article: Element) -> None:
        self.targets = {element.get("id", ""): element for element in article.iterfind(".//*[@id]")}
        self._ids = {note: f"note{number}" for number, note in enumerate(article.iter("fn"), 1)}
        self._cited = {
            note
            for xref in article.iter("xref")
            if (note := self.footnote_of(xref)) is not None and (text_of(xref) or not _in_byline(xref))
        }
        self._placed: set[Element] = set()
        self._waiting: list[Citation] = []

    def target_of(self, xref: Element) -> Element | None:
        ids = xref.get("rid", "").split()
        return self.targets.get(ids[0]) if ids else None

    def footnote_of(self, xref: Element) -> Element | None:
        target = self.target_of(xref)
        if target is None or target.tag != "fn" or next(target.iterancestors(*_FIXED_PLACES), None) is not None:
            return None
        return target

    def is_cited(self, note: Element) -> bool:
        return note in self._cited

    def next_number(self) -> str:
        return str(len(self._placed) + 1)

    def cite(self, note: Element, mark: str) -> str:
        """The id for the mark. The first citation also queues the note."""
        if note not in self._placed:
            self._placed.add(note)
            self._waiting.append(Citation(note, self._ids[note], mark))
        return self._ids[note]

    def take_waiting(self) -> list[Citation]:
        waiting, self._waiting = self._waiting, []
        return waiting

    def unplaced(self) -> list[Element]:
        """Notes cited only from something that is not written."""
        return [note for note in self._ids if note in self._cited and note not in self._placed]


def _in_byline(xref: Element) -> bool:
    return next(xref.iterancestors("contrib"), None) is not None
