"""Authors, their affiliations and contacts, and dates."""

from collections.abc import Iterable
from dataclasses import replace

from lxml.etree import _Element as Element

from dataset_builder.document import Inline, Inlines, Paragraph, Part, Text
from dataset_builder.markup.inlines import plain_text, tidy
from dataset_builder.readers.latexml.elements import all_text, child_with_class, has_class, outermost
from dataset_builder.readers.latexml.walker import LINE_BREAK, Context, ElementReader, Walker

_MORE_NAMES_FOLLOW = (",", " and", "&")


def _authors(walker: Walker, authors: Element, context: Context) -> None:
    context = context._replace(part=Part.BYLINE, in_title_block=True, flat=True)
    names: list[Inline] = []
    details: list[Inlines] = []
    separator = ", "
    for child in authors:
        if has_class(child, "ltx_author_before"):
            separator = f"{''.join(child.itertext())} " if all_text(child) else " "
            continue
        own_names, own_details = _creator(walker, child, context)
        if names and own_names:
            punctuated = plain_text(names[-1:]).endswith(_MORE_NAMES_FOLLOW)
            names.append(Text(" " if punctuated else separator, generated=True))
        names += own_names
        details += own_details
        separator = ", "
    details.append(walker.inlines(authors, context, set(authors)))
    walker.settle()
    walker.blocks += (
        Paragraph(content, part=Part.BYLINE) for content in dict.fromkeys((tidy(names), *details)) if content
    )
    walker.flush(context)


def _creator(walker: Walker, creator: Element, context: Context) -> tuple[Inlines, list[Inlines]]:
    """The names with their note marks, and the affiliations and contacts."""
    notes = child_with_class(creator, "ltx_author_notes")
    lines = _lines(walker.gather(creator, context, [notes]))
    # Standard classes have no \affiliation: it is typed on the lines under the names.
    name_lines = 1
    while name_lines < len(lines) and plain_text(lines[name_lines - 1]).endswith(_MORE_NAMES_FOLLOW):
        name_lines += 1
    names = tidy(run for line in lines[:name_lines] for run in (*line, LINE_BREAK))
    details = lines[name_lines:]
    if notes is not None:
        names = tidy((*names, *walker.read(notes, context)))
        contacts = (contact for contact in outermost(notes, "ltx_contact") if not has_class(contact, "ltx_role_thanks"))
        details += (walker.inlines(contact, context) for contact in contacts)
    return names, details


def _lines(runs: Iterable[Inline]) -> list[Inlines]:
    lines: list[list[Inline]] = [[]]
    for run in runs:
        if run is LINE_BREAK:
            lines.append([])
        else:
            lines[-1].append(run)
    return [line for line in map(tidy, lines) if line]


def _dates(walker: Walker, dates: Element, context: Context) -> None:
    runs = list(walker.inlines(dates, context._replace(part=Part.BYLINE, in_title_block=True)))
    # The parentheses are LaTeXML's own.
    if runs and isinstance(first := runs[0], Text) and first.text.startswith("("):
        runs[0] = replace(first, text=first.text[1:])
        if isinstance(last := runs[-1], Text):
            runs[-1] = replace(last, text=last.text.removesuffix(")"))
    if content := tidy(runs):
        walker.add(Paragraph(content, part=Part.BYLINE))


READERS: dict[str, ElementReader] = {"ltx_authors": _authors, "ltx_dates": _dates, "ltx_date": _dates}
