"""An article's front matter: its blocks and its metadata."""

import re

from lxml.etree import _Element as Element

from dataset_builder.document import Inline, Inlines, Metadata, Part, Style, Text
from dataset_builder.markup.inlines import plain_text, tidy
from dataset_builder.readers.jats.blocks import BlockReader, Place
from dataset_builder.readers.jats.citations import joined, person, punctuated
from dataset_builder.readers.jats.inline import SPACE, InlineReader
from dataset_builder.readers.jats.vocabulary import link_of, text_of

_MONTHS = "January February March April May June July August September October November December"
_EVENTS = {
    "received": "Received",
    "rev-recd": "Revised",
    "accepted": "Accepted",
    **dict.fromkeys(("epub", "ppub", "epub-ppub", "pub", "publication", "original-publication"), "Published"),
}
_NAMES = ("name", "string-name", "name-alternatives", "collab", "anonymous", "on-behalf-of")
_SHORTEST_STATEMENT = 6
"""In words. Shorter custom values are flags and version numbers."""


def read_front(meta: Element, reader: BlockReader, place: Place) -> None:
    """Read an `article-meta` or a `front-stub`, in source order."""
    inline = reader.inline
    byline = place.within(Part.BYLINE)
    authors = [contrib for contrib in meta.iterfind("contrib-group/contrib") if _is_author(contrib)]
    dates: set[str] = set()
    for element in meta:
        if element.tag == "title-group":
            _titles(element, reader, place)
        elif element.tag == "contrib-group":
            if authors and authors[0].getparent() is element:
                reader.paragraph(joined((_contributor(author, inline) for author in authors), ", "), byline)
            _contributor_group(element, reader, place)
        elif element.tag in ("aff", "aff-alternatives"):
            for affiliation in list(element.iter("aff"))[:1]:
                reader.paragraph(_affiliation(affiliation, inline), byline)
        elif element.tag in ("pub-date", "history"):
            for date in element.iter("pub-date", "date"):
                if (text := _date(date)) not in dates:
                    dates.add(text)
                    reader.paragraph([Text(text, generated=True)], byline)
        elif element.tag == "kwd-group":
            reader.paragraph(_keywords(element, inline), place)
        elif element.tag in ("funding-group", "support-group"):
            _funding(element, reader, place)
        elif element.tag in ("custom-meta-group", "custom-meta-wrap"):
            for custom in element:
                reader.paragraph(_statement(custom, inline), place)
        elif element.tag in (
            *("abstract", "trans-abstract", "author-notes", "permissions", "copyright-statement", "license"),
            "supplementary-material",
        ):
            reader.read(element, place)


def read_metadata(meta: Element | None, title: Inlines) -> Metadata:
    if meta is None:
        return Metadata()
    ids = {element.get("pub-id-type"): text_of(element) for element in reversed(meta.findall("article-id"))}
    pmcid = ids.get("pmcid") or ids.get("pmc")
    return Metadata(
        title=plain_text(tidy(run for run in title if not isinstance(run, Text) or not run.generated)) or None,
        doi=re.sub(r"^(?:https?://(?:dx\.)?doi\.org/|doi:\s*)", "", ids.get("doi", "")) or None,
        licence=_licence(meta),
        arxiv_id=ids.get("arxiv") or None,
        pmcid="PMC" + pmcid.removeprefix("PMC") if pmcid else None,
    )


def _licence(meta: Element) -> str | None:
    """The licence's URL, or failing that its kind or its wording."""
    statements = [*meta.iterfind("permissions/copyright-statement"), *meta.iterfind("copyright-statement")]
    licences = [*meta.iterfind("permissions/license"), *meta.iterfind("license")]
    licences = licences or [statement for statement in statements if "licen" in text_of(statement).lower()]
    for licence in licences:
        candidates = [
            *map(text_of, licence.iter("license_ref")),
            link_of(licence),
            *map(link_of, licence.iter("ext-link", "uri")),
            *re.findall(r"https?://[^\s()<>]*[^\s()<>.,;]", text_of(licence)),
        ]
        if url := next((url for url in candidates if url.startswith("http")), None):
            return url
    return next(filter(None, (text_of(licence) or licence.get("license-type") for licence in licences)), None)


def _titles(group: Element, reader: BlockReader, place: Place) -> None:
    for element in group:
        if element.tag == "article-title":
            reader.heading(reader.inline.runs(element), 2 if place.fixed else 1, place)
        elif element.tag == "fn-group":
            reader.read(element, place)
        else:
            for title in element.iter("subtitle", "trans-title", "trans-subtitle"):
                reader.paragraph(reader.inline.runs(title), place)


def _is_author(contrib: Element) -> bool:
    group = contrib.getparent()
    kind = contrib.get("contrib-type") or (group is not None and group.get("content-type")) or "author"
    return kind.lower() in ("author", "authors", "corresp")


def _contributor_group(group: Element, reader: BlockReader, place: Place) -> None:
    """All but the authors' names: editors, affiliations and notes."""
    inline = reader.inline
    byline = place.within(Part.BYLINE)
    for contrib in group.iterchildren("contrib"):
        if not _is_author(contrib):
            name = joined([inline.runs(contrib.find("role")), _contributor(contrib, inline)], ": ")
            reader.paragraph(joined([name, *(_affiliation(aff, inline) for aff in contrib.iter("aff"))], ", "), byline)
    for behalf in group.iterchildren("on-behalf-of"):
        reader.paragraph(inline.runs(behalf), byline)
    seen: set[str] = set()
    for affiliation in group.iter("aff"):
        owner = next(affiliation.iterancestors("contrib"), None)
        if (owner is None or _is_author(owner)) and text_of(affiliation) not in seen:
            seen.add(text_of(affiliation))
            reader.paragraph(_affiliation(affiliation, inline), byline)
    for biography in group.iter("bio"):
        reader.read(biography, place.within(Part.BACK))


def _contributor(contrib: Element, inline: InlineReader) -> Inlines:
    names = (person(name, inline, given_first=True) for name in contrib.iterchildren(*_NAMES))
    runs: list[Inline] = [*joined([*names, *map(inline.runs, contrib.iterchildren("degrees"))], " ")]
    marks = [mark for xref in contrib.iterchildren("xref") if (mark := inline.element(xref))]
    for index, mark in enumerate(marks):
        text = ("," if index else "") + plain_text(mark)
        note = mark[0].note if isinstance(mark[0], Text) else None
        runs.append(Text(text, Style.RAISED, generated=True, note=note))
    return tuple(runs)


def _affiliation(element: Element, inline: InlineReader) -> Inlines:
    # The wording as printed, where the source has it beside the same address in fields.
    original = element.find("institution[@content-type='original']")
    if original is not None:
        return tidy([*inline.label(element, Style.RAISED), *inline.runs(original)])
    return punctuated(element, inline, ", ")


def _date(element: Element) -> str:
    """Only a whole date of an event that journals print."""
    event = _EVENTS.get(element.get("date-type") or element.get("pub-type") or "pub")
    day, month, year = (text_of(element.find(part)) for part in ("day", "month", "year"))
    if not (event and day and month and year):
        return ""
    names = {str(number): name for number, name in enumerate(_MONTHS.split(), 1)}
    return f"{event} {day.lstrip('0')} {names.get(month.lstrip('0'), month)} {year}"


def _keywords(group: Element, inline: InlineReader) -> Inlines:
    words = joined(map(inline.runs, group.iter("kwd", "compound-kwd", "unstructured-kwd-group")), ", ")
    return joined([inline.runs(group.find("title"), Style.BOLD), words], " ") if words else ()


def _funding(group: Element, reader: BlockReader, place: Place) -> None:
    """The statements, or where there is none, the awards."""
    statements = list(group.iter("funding-statement", "open-access"))
    for statement in statements:
        reader.read_content(statement, place)
    if not statements:
        for award in group.iter("award-group"):
            parts = award.iterchildren("funding-source", "award-id")
            reader.paragraph(joined(map(reader.inline.runs, parts), " "), place)


def _statement(custom: Element, inline: InlineReader) -> Inlines:
    name, value = text_of(custom.find("meta-name")), custom.find("meta-value")
    if len(text_of(value).split()) < _SHORTEST_STATEMENT:
        return ()
    is_key = " " not in name and not name.istitle()
    return tidy([Text("" if is_key else name, Style.BOLD), SPACE, *inline.runs(value)])
