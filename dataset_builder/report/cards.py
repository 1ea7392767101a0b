"""The parts of a card, which shows one page: its image with boxes, and labels beside it."""

from collections.abc import Iterable
from typing import NamedTuple

from markupsafe import Markup

from dataset_builder.results import Box

NOTHING = Markup()


class Outline(NamedTuple):
    box: Box
    kind: str
    """A class of the style sheet."""
    link: str
    title: str


def card(title: str, badge: str, facts: str, columns: Iterable[Markup], *, failed: bool, lead: Markup = NOTHING) -> str:
    """`lead` stands above the columns."""
    return Markup(
        '<header><h3>{}</h3><span class="badge {}">{}</span><span class="facts">{}</span></header>'
        '{}<div class="columns">{}</div>'
    ).format(title, "bad" if failed else "good", badge, facts, lead, NOTHING.join(columns))


def image_column(address: str, size: tuple[int, int], outlines: Iterable[Outline] = ()) -> Markup:
    return Markup(
        '<figure><a href="{0}"><img src="{0}" width="{1}" height="{2}" alt="The page" loading="lazy"></a>'
        '<svg viewBox="0 0 {1} {2}">{3}</svg></figure>'
    ).format(address, *size, NOTHING.join(map(_rectangle, outlines)))


def notice_column(message: str) -> Markup:
    return Markup('<p class="notice">{}</p>').format(message)


def label_column(heading: str, rendered: Markup, verbatim: Markup) -> Markup:
    """The viewer shows one of the two forms at a time."""
    return Markup(
        '<section><h4>{}</h4><div class="label rendered">{}</div><div class="label verbatim">{}</div></section>'
    ).format(heading, rendered, verbatim)


def _rectangle(outline: Outline) -> Markup:
    left, top, right, bottom = outline.box
    return Markup(
        '<rect class="{}" data-link="{}" x="{}" y="{}" width="{}" height="{}"><title>{}</title></rect>'
    ).format(outline.kind, outline.link, left, top, right - left, bottom - top, outline.title)
