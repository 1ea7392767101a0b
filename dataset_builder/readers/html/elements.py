"""What HTML's elements, roles and customary classes mean."""

import re

from bs4 import Tag
from bs4.element import NavigableString

from dataset_builder.document import Part, Style


def _names(words: str) -> frozenset[str]:
    return frozenset(words.split())


STYLES = {
    **dict.fromkeys(("b", "strong"), Style.BOLD),
    **dict.fromkeys(("i", "em", "cite", "dfn", "var"), Style.ITALIC),
    **dict.fromkeys(("code", "tt", "kbd", "samp"), Style.CODE),
    "sup": Style.RAISED,
    "sub": Style.LOWERED,
}
HEADINGS = {f"h{level}": level for level in range(1, 7)}
PICTURES = _names("img svg canvas video object embed")
BLOCKS = _names(
    "address article aside blockquote body caption center dd details div dl dt fieldset figcaption figure footer form "
    "header hgroup hr html legend li main ol p pre section summary table tbody td tfoot th thead tr ul"
)
PHRASES = _names(
    "a abbr acronym bdi bdo big col colgroup data del font ins label mark nobr output picture q rt ruby s small source "
    "span strike time u wbr"
)
_UNPRINTED = _names("audio button dialog head iframe input link meta nav noscript rp select style template textarea")
_UNPRINTED_ROLES = _names("banner contentinfo doc-backlink menu menubar navigation search toolbar")
_UNPRINTED_CLASSES = _names(
    "anchorjs-link breadcrumb breadcrumbs footnote-back footnote-backref headerlink linenos mw-editsection navbar "
    "noprint reversefootnote sr-only visually-hidden"
)
_HIDDEN = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_PARTS = {
    **dict.fromkeys(("author", "authors", "affiliation", "affiliations", "byline"), Part.BYLINE),
    **dict.fromkeys(("abstract", "doc-abstract", "keywords", "subtitle"), Part.FRONT),
    **dict.fromkeys(("references", "bibliography", "doc-bibliography"), Part.REFERENCES),
    "alt-text": Part.BACK,
}
_ALIGNMENT = re.compile(r"text-align\s*:\s*(\w+)", re.IGNORECASE)


def classes(tag: Tag) -> set[str]:
    """With its role, which is used much as a class is."""
    return {*tag.get_attribute_list("class"), *str(tag.get("role", "")).split()}


def is_unprinted(tag: Tag) -> bool:
    """Navigation, controls, scripts, and what is hidden."""
    return (
        tag.name in _UNPRINTED
        or tag.name == "script"
        or tag.has_attr("hidden")
        or tag.get("role") in _UNPRINTED_ROLES
        or not _UNPRINTED_CLASSES.isdisjoint(classes(tag))
        or bool(_HIDDEN.search(str(tag.get("style", ""))))
    )


def part_of(tag: Tag, outer: Part) -> Part:
    """The part of the paper that a block element opens."""
    if tag.name in ("aside", "footer"):
        return Part.BACK
    if "date" in classes(tag) and tag.parent and tag.parent.name == "header":
        return Part.BYLINE
    named = () if tag.name in ("html", "body") or outer is not Part.BODY else sorted(classes(tag) & _PARTS.keys())
    return _PARTS[named[0]] if named else outer


def alignment(tag: Tag) -> str | None:
    stated = _ALIGNMENT.search(str(tag.get("style", "")))
    side = (stated[1] if stated else str(tag.get("align", ""))).lower()
    return side[0] if side in ("left", "center", "right") else None


def code_in(tag: Tag) -> str:
    """A listing's text, without its line numbers."""
    if tag.name == "br":
        return "\n"
    return "".join(
        code_in(child) if isinstance(child, Tag) else str(child)
        for child in tag.children
        if (not is_unprinted(child) if isinstance(child, Tag) else type(child) is NavigableString)
    )
