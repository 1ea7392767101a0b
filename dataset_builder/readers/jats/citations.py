"""References, names and addresses, whose punctuation the source often leaves to the typesetter."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

from lxml.etree import _Element as Element

from dataset_builder.document import Inline, Inlines, Style, Text
from dataset_builder.markup.inlines import plain_text, tidy
from dataset_builder.readers.jats.vocabulary import CITATIONS, FIELDS, UNPRINTED, has_own_text, text_of

if TYPE_CHECKING:
    from dataset_builder.readers.jats.inline import InlineReader

_PEOPLE = ("name", "string-name", "name-alternatives", "collab", "etal", "anonymous")
_TITLES = ("article-title", "chapter-title", "part-title", "data-title", "trans-title")
_DATABASE_IDS = ("pmid", "pmcid", "pmc", "medline", "publisher-id", "pii", "other")
_SPACE_BEFORE_STOP = re.compile(r" (?=[,;:.)\]](?:[ ,;:.]|$))")
_ENDS_CLAUSE = tuple(".,;:?!")


def reference(ref: Element, reader: InlineReader) -> Inlines:
    """The label, then each work once: in its punctuated form where the source gives two."""
    works = [work for child in ref for work in (child if child.tag == "citation-alternatives" else [child])]
    works = [work for work in works if work.tag != "label"]
    if any(work.tag == "mixed-citation" for work in works):
        works = [work for work in works if work.tag not in CITATIONS or work.tag == "mixed-citation"]
    works = [
        work
        for work in works
        if not any(other in works for other in work.itersiblings(preceding=True) if _is_alternative(other))
    ]
    return joined([reader.label(ref), *map(reader.element, works)], " ")


def _is_alternative(work: Element) -> bool:
    parent = work.getparent()
    return parent is not None and parent.tag == "citation-alternatives"


def citation(element: Element, reader: InlineReader, style: Style) -> Inlines:
    fielded = any(child.tag in FIELDS for child in element)
    if fielded and not has_own_text(element) and element.find("x") is None:
        return _from_fields(element, reader)
    return punctuated(element, reader, " ", style)


def joined(parts: Iterable[Inlines], separator: str) -> Inlines:
    """The parts that are not empty. A separator's punctuation is not added to punctuation."""
    runs: list[Inline] = []
    for part in parts:
        if part and runs:
            end = plain_text(runs[-1:])
            doubled = end.endswith(_ENDS_CLAUSE if separator == ". " else (",", ";", ":"))
            runs.append(Text(" " if doubled and separator.endswith(" ") else separator))
        runs += part
    return tidy(runs)


def punctuated(element: Element, reader: InlineReader, separator: str, style: Style = Style.PLAIN) -> Inlines:
    """Content in source order, with the separator between fields that have nothing between them."""
    runs: list[Inline] = [Text(element.text or "", style)]
    previous: str | None = None
    for child in element:
        if child.tag not in UNPRINTED and not _is_unprinted_id(child, runs):
            if previous in FIELDS and child.tag in FIELDS and not _ends_clause(runs):
                runs.append(Text(_between(previous, child.tag, separator), style))
            elif (previous in FIELDS and child.tag in FIELDS) or (child.tag == "pub-id" and _ends_sentence(runs)):
                runs.append(Text(" ", style))
            runs += _field(child, reader, separator, style)
            previous = str(child.tag)
        runs.append(Text(child.tail or "", style))
        if (child.tail or "").strip():
            previous = None
    return _tightened(tidy(runs))


def _field(element: Element, reader: InlineReader, separator: str, style: Style) -> Iterable[Inline]:
    if element.tag in _PEOPLE:
        return person(element, reader)
    if element.tag in ("person-group", "institution-wrap", "addr-line"):
        return _padded(element, punctuated(element, reader, separator, style))
    if element.tag == "label" and separator == ", ":
        return [Text(text_of(element), Style.RAISED, generated=True)]
    return reader.flatten(reader.piece(element, style), style)


def _padded(element: Element, runs: Inlines) -> Inlines:
    """Give back the space at the end of a wrapper, which may be all that parts it from the next word."""
    return (*runs, Text(" ")) if "".join(element.itertext())[-1:].isspace() else runs


def _between(previous: str | None, following: str, separator: str) -> str:
    if previous in _PEOPLE and following in _PEOPLE:
        return ", "
    return "–" if (previous, following) == ("fpage", "lpage") else separator


def _recent_text(runs: list[Inline]) -> str:
    return plain_text(runs[-4:]).rstrip()


def _ends_clause(runs: list[Inline]) -> bool:
    return _recent_text(runs).endswith((",", ";", ":"))


def _ends_sentence(runs: list[Inline]) -> bool:
    return _recent_text(runs).endswith(".")


def _is_unprinted_id(element: Element, before: list[Inline]) -> bool:
    """Archives append their own identifiers. One that the article prints has its name in front."""
    if element.tag != "pub-id" or element.get("pub-id-type") not in _DATABASE_IDS:
        return False
    return not re.search(r"(?:PMID|PMCID|PubMed|[^\W\d]:):?$", _recent_text(before))


def _tightened(runs: Inlines) -> Inlines:
    """Indented XML puts white space before punctuation."""
    result: list[Inline] = []
    for run in runs:
        if isinstance(run, Text):
            last = result[-1] if result else None
            if isinstance(last, Text) and _SPACE_BEFORE_STOP.match(last.text[-1:] + run.text):
                result[-1] = replace(last, text=last.text[:-1])
            if (text := _SPACE_BEFORE_STOP.sub("", run.text)) != run.text:
                run = replace(run, text=text)
        result.append(run)
    return tidy(result)


def person(element: Element, reader: InlineReader, *, given_first: bool = False) -> Inlines:
    """A name in source order, as references print it, or as a byline does."""
    if element.tag == "name-alternatives":
        return person(element[0], reader, given_first=given_first) if len(element) else ()
    if element.tag == "etal" and not text_of(element):
        return (Text("et al."),)
    if element.tag == "collab":
        return tidy(reader.flatten(reader.content(element, skip=("contrib-group",)), Style.PLAIN))
    if given_first and not has_own_text(element) and element.get("name-style", "western") == "western":
        order = ("prefix", "given-names", "surname", "suffix")
        return joined((reader.runs(element.find(part)) for part in order), " ")
    return reader.runs(element)


def _from_fields(element: Element, reader: InlineReader) -> Inlines:
    """Authors. Title. Source. Year;volume(issue):pages. The year follows the authors where the source has it there."""
    unread = [child for child in element if child.tag not in UNPRINTED and not _is_unprinted_id(child, [])]
    names = [child.tag for child in unread if child.tag not in ("person-group", "label", *_PEOPLE)]

    def take(*tags: str, separator: str = ", ") -> Inlines:
        found = [child for tag in tags for child in unread if child.tag == tag]
        unread[:] = [child for child in unread if child.tag not in tags]
        return joined((tidy(_field(child, reader, " ", Style.PLAIN)) for child in found), separator)

    label = take("label")
    people = [child for child in unread if child.tag in ("person-group", *_PEOPLE)]
    editors = [child for child in people if child.get("person-group-type") == "editor"]
    if editors == people:
        editors = []
    unread[:] = [child for child in unread if child not in people]
    authors, edited_by = (
        joined((tidy(_field(child, reader, " ", Style.PLAIN)) for child in group), ", ")
        for group in ([child for child in people if child not in editors], editors)
    )
    date = take("year", "season", "month", "day", "date", "string-date", separator=" ")
    early_date, date = (date, ()) if names[:1] == ["year"] else ((), date)
    issue = take("issue", "supplement", separator=" ")
    volume = (*take("volume"), *((Text("("), *issue, Text(")")) if issue else ()))
    pages, page_range = take("fpage", "lpage", separator="–"), take("page-range")
    sentences = [
        authors,
        early_date,
        take(*_TITLES, separator=". "),
        edited_by,
        take("source", "trans-source", "series", "edition", "version", separator=". "),
        take("conf-name", "conf-loc", "conf-date", "conf-sponsor"),
        joined([take("publisher-loc"), take("publisher-name", "institution")], ": "),
        joined([joined([date, volume], ";"), joined([page_range or pages, take("elocation-id")], ", ")], ":"),
    ]
    text = joined([*sentences, *(tidy(_field(child, reader, " ", Style.PLAIN)) for child in unread)], ". ")
    # A full stop would read as part of a DOI or an address.
    closed = plain_text(text).endswith(_ENDS_CLAUSE) or (unread and unread[-1].tag in ("pub-id", "ext-link", "uri"))
    return joined([label, text if closed or not text else (*text, Text("."))], " ")
