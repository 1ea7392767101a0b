"""Parse a page, clear away what is no part of the paper, and make a document of the rest."""

import re
import warnings
from collections.abc import Sequence
from dataclasses import replace

from bs4 import BeautifulSoup, Tag
from bs4.dammit import EncodingDetector
from bs4.element import NavigableString

from dataset_builder.document import Block, Document, Heading, Metadata, Part
from dataset_builder.errors import PaperError
from dataset_builder.readers.html.elements import classes
from dataset_builder.readers.html.walker import Walker
from dataset_builder.readers.loose.formulas import with_numbers
from dataset_builder.readers.loose.islands import Island, lift_formulas
from dataset_builder.readers.loose.roles import title_of, with_roles
from dataset_builder.readers.loose.text import decoded

MAX_DEPTH = 150

_TYPESETS_MATHS = re.compile("mathjax|katex", re.IGNORECASE)
_LITERAL = {"pre", "code", "script", "style", "textarea", "math", "kbd", "samp", "tt"}
_DOI = re.compile(r"\b10\.\d{4,9}/\S+")


def read_page(data: bytes, name: str) -> Document:
    declared = EncodingDetector.find_declared_encoding(data, is_html=True)
    # As in a browser, Latin-1 means Windows' superset of it.
    soup = parse(decoded(data, name, "cp1252" if declared in ("iso-8859-1", "latin1") else declared), name)
    islands: list[Island] = []
    if any(_TYPESETS_MATHS.search(f"{script.get('src')} {script.string}") for script in soup.find_all("script")):
        _lift_typed_formulas(soup, islands)
    return document_of(soup, islands, name)


def parse(html: str, name: str) -> BeautifulSoup:
    with warnings.catch_warnings(action="ignore"):
        soup = BeautifulSoup(html, "lxml")
    level: list[Tag] = [soup]
    for _ in range(MAX_DEPTH):
        level = [child for tag in level if tag.name != "svg" for child in tag.contents if isinstance(child, Tag)]
    if level:
        raise PaperError("too_deep", f"{name} nests elements more than {MAX_DEPTH} deep.")
    return soup


def document_of(soup: BeautifulSoup, islands: Sequence[Island], name: str) -> Document:
    walker = Walker(soup, islands)
    blocks = with_roles(_levelled(with_numbers(walker.read_page())))
    if not blocks:
        raise PaperError("empty_source", f"{name} has no text.")
    stated = {str(tag.get("name", "")).lower(): str(tag.get("content", "")) for tag in soup.find_all("meta")}
    doi = _DOI.search(" ".join(stated.get(key, "") for key in ("citation_doi", "dc.identifier", "doi")))
    licence = soup.find("link", rel="license")
    metadata = Metadata(
        title=title_of(blocks) or stated.get("citation_title") or None,
        doi=doi[0] if doi else None,
        licence=(str(licence.get("href", "")) if licence else stated.get("dc.rights")) or None,
    )
    return Document(blocks, metadata, dict(walker.unknown))


def _lift_typed_formulas(soup: BeautifulSoup, islands: list[Island]) -> None:
    """TeX between delimiters, which a script of the page would typeset."""
    pending: list[Tag] = [soup]
    while pending:
        for child in list(pending.pop().contents):
            if isinstance(child, Tag):
                pending += [] if child.name in _LITERAL or "katex" in classes(child) else [child]
            elif type(child) is NavigableString and ("$" in child or "\\" in child):
                # A blank line, which would end the search for a delimiter, means nothing in HTML.
                child.replace_with(lift_formulas(re.sub(r"\n\s*\n", "\n", child), islands))


def _levelled(blocks: list[Block]) -> list[Block]:
    """Labels have the title at level 1 and sections at level 2, wherever the source starts counting."""
    headings = [block for block in blocks if isinstance(block, Heading) and block.part is not Part.BACK]
    marked = next((heading for heading in headings if heading.part is Part.FRONT and heading.level == 1), None)
    alone = headings and headings[0].level == 1 and all(heading.level > 1 for heading in headings[1:])
    title = marked or (headings[0] if alone else None)
    shift = 2 - min((heading.level for heading in headings if heading is not title), default=2)
    return [
        replace(block, level=min(max(block.level + shift, 2), 6))
        if isinstance(block, Heading) and block is not title
        else block
        for block in blocks
    ]
