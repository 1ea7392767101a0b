"""The markers of a list's items, and the lists that are really footnotes."""

import re
from urllib.parse import unquote

from bs4 import BeautifulSoup, Tag

from dataset_builder.readers.html.elements import classes
from dataset_builder.readers.jats.markers import list_marker

_NOTE_LINKS = {"doc-noteref", "footnote-ref", "footnote-reference", "footnote", "noteref"}
_NOTE_ID = re.compile(r"(?:user-content-)?(?:fn|footnote|_ftn)[-:_]?\w", re.IGNORECASE)
_COUNTERS = {"a": "alpha-lower", "A": "alpha-upper", "i": "roman-lower", "I": "roman-upper"}


def markers(listing: Tag) -> dict[int, str]:
    """By the identity of each item."""
    found = {}
    number = _number(listing, "start", 1)
    for item in listing.find_all("li", recursive=False):
        number = _number(item, "value", number)
        kind = _COUNTERS.get(str(listing.get("type")), "order")
        found[id(item)] = list_marker(kind, number) if listing.name == "ol" else "*"
        number += 1
    return found


def _number(tag: Tag, attribute: str, default: int) -> int:
    value = str(tag.get(attribute, "")).strip()
    return int(value) if value.isdecimal() and len(value) < 5 else default


def find_notes(soup: BeautifulSoup) -> dict[int, Tag]:
    """By the identity of each link that cites a footnote, that note's element."""
    targets = {str(tag["id"]): tag for tag in soup.find_all(["li", "aside", "div", "p"], id=True)}
    notes = {}
    for link in soup.find_all("a", href=True):
        name = unquote(str(link["href"])).removeprefix("#")
        cites = name in targets and (classes(link) & _NOTE_LINKS or _NOTE_ID.match(name))
        if cites and not any(parent is targets[name] for parent in link.parents):
            notes[id(link)] = targets[name]
    return notes
