"""JATS elements, grouped by how they are read."""

from lxml.etree import _Element as Element

from dataset_builder.document import Style


def _names(words: str) -> frozenset[str]:
    return frozenset(words.split())


STYLES = {
    "bold": Style.BOLD,
    "italic": Style.ITALIC,
    "monospace": Style.CODE,
    "sup": Style.RAISED,
    "sub": Style.LOWERED,
}

UNPRINTED = _names(
    """object-id institution-id contrib-id alt-text long-desc index-term index-term-range-end license_ref free_to_read
    sec-meta processing-meta counts milestone-start milestone-end overline-start overline-end underline-start
    underline-end hr col colgroup colspec spanspec copyright-year copyright-holder textual-form kwd-group subj-group"""
)

FLOATS = _names(
    """fig fig-group table-wrap table-wrap-group boxed-text chem-struct-wrap chem-struct-wrapper graphic media
    supplementary-material"""
)
"""They follow the paragraph that holds them."""

SECTIONS = _names(
    """sec app app-group ack notes glossary gloss-group fn-group bio ref-list abstract trans-abstract question answer
    explanation question-wrap answer-set"""
)

WRAPPERS = _names(
    """p license-p attrib disp-formula-group verse-group verse-line sig-block sig table-wrap-foot caption permissions
    license copyright-statement def list-item note author-notes body back floats-group floats-wrap title subtitle
    term-head def-head option question-preamble address block-alternatives"""
)
"""Each starts a block and holds text or more blocks."""

BLOCKS = (
    SECTIONS
    | WRAPPERS
    | _names("disp-formula list def-list def-item disp-quote statement speech preformat code array table ref corresp")
)
"""They split the paragraph that holds them."""

CITATIONS = _names("mixed-citation element-citation nlm-citation citation related-object related-article product")

FIELDS = _names(
    """person-group name string-name name-alternatives collab collab-name etal anonymous role on-behalf-of degrees
    article-title chapter-title part-title data-title trans-title trans-source source series edition version year month
    day season date string-date date-in-citation access-date time-stamp volume volume-id volume-series issue issue-id
    issue-title issue-part supplement fpage lpage page-range page-count elocation-id size pub-id isbn issn issn-l
    publisher-name publisher-loc conf-name conf-date conf-loc conf-sponsor conf-acronym comment annotation patent std
    std-organization gov institution institution-wrap addr-line city state country postal-code phone fax email uri
    ext-link surname given-names prefix suffix funding-source award-id principal-award-recipient aff"""
)
"""Parts of a reference or an address, which sources often give with nothing between them."""

PLAIN = FIELDS | _names(
    """underline overline strike sc roman sans-serif font styled-content named-content abbrev x target label term
    speaker inline-supplementary-material inline-media ruby rb rt rp fixed-case chem-struct kwd compound-kwd
    compound-kwd-part nested-kwd unstructured-kwd-group self-uri funding-statement open-access"""
)
"""Only their text matters."""


def text_of(element: Element | None) -> str:
    return "" if element is None else " ".join("".join(element.itertext()).split())


def has_own_text(element: Element) -> bool:
    return bool((element.text or "").strip()) or any((child.tail or "").strip() for child in element)


def link_of(element: Element) -> str:
    return element.get("{http://www.w3.org/1999/xlink}href", "").strip()
