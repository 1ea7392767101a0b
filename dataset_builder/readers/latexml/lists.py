"""Bulleted, numbered and description lists, the notes under a table, and the entries of a bibliography."""

import re

from lxml.etree import _Element as Element

from dataset_builder.document import FloatKind, Inlines, ListItem, Style, Text
from dataset_builder.markup.inlines import plain_text, tidy
from dataset_builder.markup.syntax import MARKER
from dataset_builder.readers.latexml.elements import child_with_class, classes
from dataset_builder.readers.latexml.structure import emboldened
from dataset_builder.readers.latexml.walker import SPACE, Context, ElementReader, Walker

_BULLETS = frozenset("•∙·⋅◦∘○●–—-−*∗⋆★▪■□◼◻▶►▸▷⊳⋄◇◆♢⧫")
_TABLE_NOTE_MARK_LENGTH = 3
# Any other label is natbib's "Smith et al. (2012)", which only citations print.
_PRINTED_LABEL = re.compile(r"\[.*\]|\(?\d+[.)]?")


def _list(walker: Walker, element: Element, context: Context) -> None:
    walker.settle()
    walker.flow(element, context)
    walker.settle()


def _item(walker: Walker, item: Element, context: Context) -> None:
    tag = child_with_class(item, "ltx_tag")
    label = () if tag is None else walker.inlines(tag, context)
    parent = item.getparent()
    if parent is not None and not {"ltx_description", "ltx_glossarylist"}.isdisjoint(classes(parent)):
        # The term and its definition are siblings.
        if item.tag == "dt" or tag is not None:
            walker.settle()
            walker.lead_with(emboldened(tidy((*label, *walker.gather(item, context, [tag])))), context)
            return
    elif context.floating and context.floating.kind is FloatKind.TABLE:
        walker.lead_with(_table_note_mark(label), context)
        walker.flow(item, context, [tag])
        walker.settle()
        return
    else:
        _start_item(walker, label if tag is not None else (Text("•"),), context)
    walker.flow(item, context._replace(depth=context.depth + 1), [tag])
    walker.settle()


def _start_item(walker: Walker, label: Inlines, context: Context) -> None:
    marker = plain_text(label)
    if marker in _BULLETS:
        walker.lead_with((), context, "*")
    elif MARKER.fullmatch(marker):
        walker.lead_with((), context, marker)
    else:
        walker.lead_with(label, context)


def _table_note_mark(label: Inlines) -> Inlines:
    """threeparttable raises its marks, and prints no bullet for a note without one."""
    mark = plain_text(label)
    if mark == "•":
        return ()
    is_mark = 0 < len(mark) <= _TABLE_NOTE_MARK_LENGTH and not MARKER.fullmatch(mark)
    return (Text(mark, Style.RAISED, generated=True),) if is_mark else label


def _reference(walker: Walker, entry: Element, context: Context) -> None:
    tag = child_with_class(entry, "ltx_tag")
    label = "" if tag is None else plain_text(walker.inlines(tag, context))
    content = walker.inlines(entry, context, [tag])
    if not content:
        return
    if _PRINTED_LABEL.fullmatch(label):
        content = tidy((Text(label, generated=True), SPACE, *content))
    walker.add(ListItem("*", content, part=context.part, floating=context.floating))


READERS: dict[str, ElementReader] = {
    **dict.fromkeys(("ltx_itemize", "ltx_enumerate", "ltx_description", "ltx_glossarylist"), _list),
    **dict.fromkeys(("ltx_item", "ltx_glossaryentry"), _item),
    "ltx_bibitem": _reference,
}
