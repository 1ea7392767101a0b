"""What a page states about its paper: title, arXiv id, DOI and licence."""

import re
from collections.abc import Sequence

from lxml.etree import _Element as Element

from dataset_builder.document import Block, Metadata
from dataset_builder.readers.latexml.elements import all_text, has_class
from dataset_builder.readers.loose.roles import title_of

# The text of the paper is never searched: the identifiers in it are those of other papers.
_ARXIV_PLACES = (
    "head/meta[@name='citation_arxiv_id' or @property='og:url']/@content | head/base/@href"
    " | head/link[@rel='canonical']/@href"
)
_ARXIV_ID = re.compile(r"(?:^|arXiv:|/abs/|/html/)(\d{4}\.\d{4,5}(?:v\d+)?|[a-z-]+(?:\.[A-Z]{2})?/\d{7}(?:v\d+)?)\b")
_DOI = re.compile(r"\b10\.\d{4,9}/\S+")
_LICENCE_PROPERTIES = ("dcterms:license", "cc:license", "xhv:license")


def read_metadata(article: Element, blocks: Sequence[Block]) -> Metadata:
    root = article.getroottree().getroot()
    arxiv_places: list[str] = [*root.xpath(_ARXIV_PLACES)]
    doi_places: list[str] = [*root.xpath("head/meta[@name='citation_doi']/@content")]
    licences: list[str] = [*root.xpath("head/link[@rel='license']/@href")]
    for element in root.iter("a", "div"):
        if element.get("id") == "watermark-tr":
            arxiv_places.append(all_text(element))
        elif element.get("id") == "license-tr":
            licences.append(all_text(element).removeprefix("License:").strip())
        elif has_class(element, "ar5iv-text-button"):
            arxiv_places.append(element.get("href", ""))
        elif element.get("property") in _LICENCE_PROPERTIES:
            licences.append(element.get("content") or element.get("resource") or "")
    doi_places += (all_text(note) for note in article if has_class(note, "ltx_role_doi"))
    return Metadata(
        title=title_of(blocks),
        doi=next((match[0] for match in map(_DOI.search, doi_places) if match), None),
        licence=next((str(licence) for licence in licences if licence), None),
        arxiv_id=next((match[1] for match in map(_ARXIV_ID.search, arxiv_places) if match), None),
    )
