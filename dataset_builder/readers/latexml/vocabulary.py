"""The classes and tags that need no reader of their own."""

import re

from dataset_builder.document import Style

BOLD, ITALIC, CODE, RAISED, LOWERED = map(int, (Style.BOLD, Style.ITALIC, Style.CODE, Style.RAISED, Style.LOWERED))

STYLES_ON = {
    **dict.fromkeys(("ltx_font_bold", "b", "strong"), BOLD),
    **dict.fromkeys(("ltx_font_italic", "ltx_font_slanted", "em", "i"), ITALIC),
    **dict.fromkeys(("ltx_font_typewriter", "code", "tt"), CODE),
    **dict.fromkeys(("ltx_sup", "sup"), RAISED),
    **dict.fromkeys(("ltx_sub", "sub"), LOWERED),
}
STYLES_OFF = {
    "ltx_font_medium": BOLD,
    **dict.fromkeys(("ltx_font_upright", "ltx_font_smallcaps"), ITALIC),
    **dict.fromkeys(("ltx_font_serif", "ltx_font_sansserif"), CODE),
    "ltx_sup": LOWERED,
    "ltx_sub": RAISED,
}

UNPRINTED = frozenset(
    (
        *("script", "style", "button", "template", "noscript"),
        *("ltx_rdf", "ltx_pagination", "ltx_phantom", "ltx_nodisplay", "ltx_indexmark", "ltx_describedby"),
        # Additions of the web version: a download link, back references, field names and site navigation.
        *("ltx_listing_data", "ltx_bib_cited", "ltx_contact_name", "ltx_note_type", "ltx_note_name", "ltx_page_navbar"),
        *("ltx_page_header", "ltx_page_footer"),
    )
)

BLOCK_TAGS = frozenset(
    ("div", "section", "article", "aside", "header", "footer", "nav", "figure", "figcaption", "table", "pre")
) | {"ul", "ol", "dl", "li", "dt", "dd", "h1", "h2", "h3", "h4", "h5", "h6"}
"""Even an unknown element with one of these tags does not share a paragraph with its neighbours."""

_PLAIN = frozenset(
    (
        *("span", "div", "a", "u", "del", "small", "abbr", *STYLES_ON),
        *("ltx_text", "ltx_emph", "ltx_anchor", "ltx_del", "ltx_personname", "ltx_constraint", "ltx_verbatim"),
        *("ltx_inline-item", "ltx_inline-itemize", "ltx_inline-enumerate", "ltx_inline-description"),
        *("ltx_transformed_inner", "ltx_transformed_outer", "ltx_glossaryref", "ltx_indexphrase", "ltx_indexrefs"),
        *("ltx_thead", "ltx_tbody", "ltx_tfoot", "tbody", "thead", "tfoot", "ltx_author_notes", "ltx_author_before"),
    )
)
_PLAIN_FAMILIES = ("ltx_font_", "ltx_align_", "ltx_bib_", "ltx_lst_", "ltx_pubnotes", "ltx_framed")
_HIDDEN = re.compile(r"visibility:\s*hidden|display:\s*none")


def is_plain(name: str) -> bool:
    """Whether the element is known to add nothing to its text but a font."""
    return name in _PLAIN or name.startswith(_PLAIN_FAMILIES)


def is_hidden(css: str | None) -> bool:
    return css is not None and _HIDDEN.search(css) is not None
