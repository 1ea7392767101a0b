"""Figures, tables and algorithms, with their blocks put in the order that labels use."""

import re
from dataclasses import replace
from itertools import pairwise

from lxml.etree import _Element as Element

from dataset_builder.document import Block, Float, FloatKind, Listing, Paragraph, Picture, Table, Text, Unreadable
from dataset_builder.readers.latexml.elements import all_text, classes, find_class, has_class
from dataset_builder.readers.latexml.walker import Context, ElementReader, Walker

_NUMBERED = re.compile(r"[^\W\d]{3}")
"""A figure's label opens with a word. A panel's is only a letter."""


def _float(walker: Walker, element: Element, context: Context) -> None:
    floating = context.floating or Float(_kind(element), next(walker.float_serials))
    inside = context._replace(floating=floating, depth=0, quoted=False)
    if has_class(element, "ltx_transformed_outer"):
        # A rotated float has its content in a bare figure, inside the elements that turn it.
        element = next(element.iterfind("*/figure"), element)
    caption_elements = [child for child in element if has_class(child, "ltx_caption")]
    with walker.aside() as body:
        walker.flow(element, inside, set(caption_elements))
    with walker.aside() as captions:
        # Where one float has several captions, LaTeXML writes the first one twice.
        for caption in {all_text(caption): caption for caption in caption_elements}.values():
            _caption(walker, caption, inside)
    # Footnotes are printed outside the float, and follow it.
    caption_is_first = bool(caption_elements) and caption_elements[0].getprevious() is None
    in_source_order = [*captions, *body] if caption_is_first else [*body, *captions]
    outside = [block for block in in_source_order if block.floating is None]
    body = [block for block in body if block.floating is not None]
    captions = [block for block in captions if _is_caption(block)]
    if floating.kind is FloatKind.LISTING:
        blocks = [*captions, *body] if caption_is_first or _is_ruled(element) else [*body, *captions]
    else:
        blocks = _arranged(body, captions)
    if context.floating is None:
        blocks = _as_separate_figures(walker, _with_one_picture(blocks, floating, context))
    walker.blocks += *blocks, *outside


def _kind(element: Element) -> FloatKind:
    names = classes(element)
    if "ltx_table" in names:
        return FloatKind.TABLE
    if "ltx_figure" in names:
        return FloatKind.FIGURE
    if (
        any("algorithm" in name or "listing" in name for name in names)
        or find_class(element, "ltx_listing") is not None
    ):
        return FloatKind.LISTING
    # A float of the author's own kind: a scheme, a plate, a box.
    return FloatKind.BOX if next(element.iter("img", "svg"), None) is None else FloatKind.FIGURE


def _caption(walker: Walker, caption: Element, context: Context) -> None:
    if content := walker.inlines(caption, context):
        walker.add(Paragraph(content, caption=True, part=context.part, floating=context.floating))


def _is_ruled(element: Element) -> bool:
    """A ruled float prints its caption on top, wherever the source has it."""
    # The HTML does not give the style of an algorithm2e float. Most are ruled.
    return has_class(element, "ltx_framed_top") or has_class(element, "ltx_algorithm")


def _arranged(body: list[Block], captions: list[Block]) -> list[Block]:
    """A caption goes after its table and before the table's notes. Without a table it comes last."""
    tables = [index for index, block in enumerate(body) if isinstance(block, Table)]
    if not tables:
        return [*body, *captions]
    if len(tables) == len(captions) > 1:
        own_caption = dict(zip(tables, captions, strict=True))
        return [block for at, own in enumerate(body) for block in (own, own_caption.get(at)) if block is not None]
    if len(tables) == 1 and not any(map(_is_caption, body)):
        return [body[tables[0]], *captions, *body[: tables[0]], *body[tables[0] + 1 :]]
    end = 1 + max(index for index, block in enumerate(body) if isinstance(block, Table) or _is_caption(block))
    return [*body[:end], *captions, *body[end:]]


def _is_caption(block: Block) -> bool:
    return isinstance(block, Paragraph) and block.caption


def _with_one_picture(blocks: list[Block], floating: Float, context: Context) -> list[Block]:
    """One `Picture` stands for all the images of a float."""
    others: list[Block] = [block for block in blocks if not isinstance(block, Picture)]
    picture = Picture(part=context.part, floating=floating)
    has_picture = len(others) < len(blocks)
    if floating.kind is not FloatKind.TABLE:
        # A figure with nothing but captions has an image that LaTeXML could not follow.
        has_picture |= floating.kind is FloatKind.FIGURE and all(map(_is_caption, others))
        return [picture, *others] if has_picture else others
    if has_picture and not any(isinstance(block, Table | Listing) for block in others):
        return [Paragraph((Unreadable("table"),), part=context.part, floating=floating), *others]
    return [*others, picture] if has_picture else others


def _as_separate_figures(walker: Walker, blocks: list[Block]) -> list[Block]:
    """One float may hold several figures, each with a number of its own. Each then ends with its caption."""
    ends = [index for index, block in enumerate(blocks) if _is_numbered_caption(block)]
    if len(ends) < 2 or not isinstance(picture := blocks[0], Picture):
        return blocks
    figures: list[Block] = []
    for start, stop in pairwise([1, *(end + 1 for end in ends[:-1]), len(blocks)]):
        floating = Float(FloatKind.FIGURE, next(walker.float_serials))
        figures += (replace(block, floating=floating) for block in (picture, *blocks[start:stop]))
    return figures


def _is_numbered_caption(block: Block) -> bool:
    label = block.content[0] if isinstance(block, Paragraph) and block.caption else None
    return isinstance(label, Text) and label.generated and bool(_NUMBERED.match(label.text))


READERS: dict[str, ElementReader] = {
    **dict.fromkeys(("ltx_figure", "ltx_table", "ltx_float"), _float),
    "ltx_caption": _caption,
}
