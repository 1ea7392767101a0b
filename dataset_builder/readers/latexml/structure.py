"""Sections, paragraphs, theorems, quotations, and front and back matter."""

from dataclasses import replace

from lxml.etree import _Element as Element

from dataset_builder.document import Heading, Inline, Inlines, Paragraph, Part, Style, Text
from dataset_builder.markup.inlines import tidy
from dataset_builder.readers.latexml.elements import class_suffix, has_class
from dataset_builder.readers.latexml.walker import Context, ElementReader, Walker

_LEVELS_BELOW_SECTION = {"section": 0, "subsection": 1, "subsubsection": 2}
_RUN_IN = frozenset(("paragraph", "subparagraph", "theorem", "proof", "keywords", "classification"))
_NAMED_BY_THE_CLASS = frozenset(
    ("abstract", "acknowledgements", "bibliography", "classification", "contents", "index", "keywords")
)


def read_article(walker: Walker, article: Element) -> None:
    has_chapters = any(has_class(section, "ltx_chapter") for section in article.iter("section"))
    context = Context(section_level=3 if has_chapters else 2)
    walker.flow(article, context)
    walker.settle()


def _title(walker: Walker, title: Element, context: Context) -> None:
    kind = class_suffix(title, "ltx_title_") or ""
    if kind == "document":
        _document_title(walker, title, context)
        return
    content = walker.inlines(title, context._replace(generated=kind in _NAMED_BY_THE_CLASS))
    if kind in _RUN_IN or (has_class(title, "ltx_runin") and kind not in _LEVELS_BELOW_SECTION):
        walker.lead_with(emboldened(content), context)
    elif content:
        level = context.section_level + _LEVELS_BELOW_SECTION[kind] if kind in _LEVELS_BELOW_SECTION else 2
        walker.add(Heading(6 if kind == "abstract" else level, content, part=context.part, floating=context.floating))


def _document_title(walker: Walker, title: Element, context: Context) -> None:
    # Only a journal's banner is printed above a title. The rest is the arguments of undefined preamble macros.
    if all(isinstance(block, Paragraph) for block in walker.blocks):
        walker.blocks[:] = [replace(block, part=Part.BYLINE) for block in walker.blocks]
    if content := walker.inlines(title, context._replace(part=Part.FRONT, in_title_block=True)):
        walker.add(Heading(1, content, part=Part.FRONT))


def emboldened(content: Inlines) -> Inlines:
    """A run-in heading: bold throughout, whatever the document class makes of it."""
    runs = [run for run in content if isinstance(run, Text) and run.text.strip() and not run.generated]
    dropped = Style.ITALIC if all(run.style & Style.ITALIC for run in runs) else Style.PLAIN
    return tidy(_restyled(run, dropped) for run in content)


def _restyled(run: Inline, dropped: Style) -> Inline:
    if isinstance(run, Text) and not run.style & (Style.RAISED | Style.LOWERED):
        return replace(run, style=run.style & ~dropped | Style.BOLD)
    return run


def _plain_block(walker: Walker, element: Element, context: Context) -> None:
    walker.flow(element, context)


def _division(walker: Walker, element: Element, context: Context) -> None:
    walker.flow(element, context)
    walker.settle()


def _quotation(walker: Walker, element: Element, context: Context) -> None:
    walker.settle()
    walker.flow(element, context._replace(quoted=True))


def _in_part(part: Part) -> ElementReader:
    def read(walker: Walker, element: Element, context: Context) -> None:
        walker.settle()
        _division(walker, element, context._replace(part=part))

    return read


_PLAIN_BLOCKS = (
    *("ltx_p", "ltx_para", "ltx_block", "ltx_logical-block", "ltx_sectional-block", "ltx_sidebar", "ltx_epigraph"),
    *("ltx_flex_figure", "ltx_flex_cell", "ltx_flex_break", "ltx_TOC", "ltx_toclist", "ltx_tocentry"),
    *("ltx_indexlist", "ltx_indexentry", "ltx_biblist", "ltx_tr", "ltx_eqn_row", "ltx_listingline", "p", "tr"),
)
_DIVISIONS = (
    *("ltx_part", "ltx_chapter", "ltx_section", "ltx_subsection", "ltx_subsubsection", "ltx_paragraph"),
    *("ltx_subparagraph", "ltx_appendix", "ltx_slide", "ltx_glossary", "ltx_index", "ltx_theorem", "ltx_proof"),
)
READERS: dict[str, ElementReader] = {
    **dict.fromkeys(_PLAIN_BLOCKS, _plain_block),
    **dict.fromkeys(_DIVISIONS, _division),
    **dict.fromkeys(("ltx_abstract", "ltx_keywords", "ltx_classification", "ltx_subtitle"), _in_part(Part.FRONT)),
    **dict.fromkeys(("ltx_quote", "blockquote"), _quotation),
    "ltx_titlepage": _in_part(Part.FRONT),
    "ltx_bibliography": _in_part(Part.REFERENCES),
    "ltx_acknowledgements": _in_part(Part.BACK),
    "ltx_title": _title,
}
