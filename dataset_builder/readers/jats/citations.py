"""References, names and addresses, whose punctuation the source often leaves to the typesetter."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

from lxml.etree import _Element as Element

from dataset_builder.document import Inline, Inlines, Style, Text
from dataset_builder.markup.inlines import plain_text, tidy
from dataset_builder.readers.jats.vocabulary import CITATIONS, FIELDS, UNPRINTED, has_own_text, link_of, text_of

if TYPE_CHECKING:
    from dataset_builder.readers.jats.inline import InlineReader

_PEOPLE = ("name", "string-name", "name-alternatives", "collab", "etal", "anonymous")
_TITLES = ("article-title", "chapter-title", "part-title", "data-title", "trans-title")
_DATABASE_IDS = ("pmid", "pmcid", "pmc", "medline", "publisher-id", "pii", "other")
_LOOSE_SPACE = re.compile(r" (?:(?=[,;:.)\]](?:[ ,;:.]|$))|(?<=[(\[] )|(?=– \d)(?<=\d )|(?<=– )(?=\d))")
_ENDS_CLAUSE = tuple(".,;:?!")


def reference(ref: Element, reader: InlineReader) -> Inlines:
    """The label, then each work once, although the source may give it in two forms."""
    works: list[Element] = []
    for child in ref:
        if child.tag == "citation-alternatives":
            works += sorted(child, key=_unfitness)[:1]
        elif child.tag != "label":
            works.append(child)
    best = min((work for work in works if work.tag in CITATIONS), key=_unfitness, default=None)
    if best is not None and ref.find("mixed-citation") is not None:
        works = [work for work in works if work.tag == best.tag or work.tag not in CITATIONS]
    return joined([reader.label(ref), *map(reader.element, works)], " ")


def _unfitness(work: Element) -> tuple[bool, bool]:
    """The punctuated form is nearest to the print, unless it has an image where the other has a formula."""
    pictured = work.find(".//inline-graphic") is not None and work.find(".//alternatives") is None
    return pictured, work.tag != "mixed-citation"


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
    runs: list[Inline] = [Text(element.text, style)] if element.text else []
    previous: str | None = None
    for child in element:
        tag, tail = str(child.tag), child.tail or ""
        if tag not in UNPRINTED and not _is_unprinted_id(child, runs):
            if previous in FIELDS and tag in FIELDS:
                gap = " " if _recent_text(runs).endswith((",", ";", ":")) else _between(previous, tag, separator)
                runs.append(Text(gap, style))
            elif tag in ("pub-id", "article-title", "source") and _recent_text(runs).endswith("."):
                runs.append(Text(" ", style))
            runs += _field(child, reader, separator, style)
            previous = tag
        if tail:
            is_glued_to_name = tail[0].isalpha() and (tag in _PEOPLE or tag == "person-group")
            runs.append(Text(" " * is_glued_to_name + tail, style))
            previous = previous if tail.isspace() else None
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


def _is_unprinted_id(element: Element, before: list[Inline]) -> bool:
    """Archives append their own identifiers. One that the article prints has its name in front."""
    if element.tag != "pub-id" or element.get("pub-id-type") not in _DATABASE_IDS:
        return False
    return not re.search(r"(?:PMID|PMCID|PubMed|[^\W\d]:):?$", _recent_text(before))


def _tightened(runs: Inlines) -> Inlines:
    """Indented XML puts white space around punctuation that the print sets close."""
    result: list[Inline] = []
    for run in runs:
        if isinstance(run, Text):
            last = result[-1] if result else None
            if isinstance(last, Text) and last.text.endswith(" ") and _LOOSE_SPACE.match(" " + run.text):
                result[-1] = replace(last, text=last.text[:-1])
            if _LOOSE_SPACE.search(run.text):
                run = replace(run, text=_LOOSE_SPACE.sub("", run.text))
        result.append(run)
    return tuple(run for run in result if not isinstance(run, Text) or run.text)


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
    if not has_own_text(element) and not any(len(part) for part in element):
        # Most names are plain parts, and a reference list has thousands of them.
        name = " ".join(word for part in element for word in (part.text or "").split())
        return (Text(name),) if name else ()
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
    links = " ".join(text_of(child) or link_of(child) for child in unread if child.tag in ("ext-link", "uri"))
    unread[:] = [child for child in unread if child.tag != "pub-id" or text_of(child) not in links]
    text = joined([*sentences, *(tidy(_field(child, reader, " ", Style.PLAIN)) for child in unread)], ". ")
    # A full stop would read as part of a DOI or an address.
    closed = plain_text(text).endswith(_ENDS_CLAUSE) or (unread and unread[-1].tag in ("pub-id", "ext-link", "uri"))
    return joined([label, text if closed or not text else (*text, Text("."))], " ")
