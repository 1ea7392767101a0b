"""Verbatim text, code listings and algorithms."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import groupby

from lxml.etree import _Element as Element

from dataset_builder.document import Inline, Inlines, Listing, Style, Text
from dataset_builder.markup.inlines import plain_text, tidy, without_invisibles
from dataset_builder.readers.latexml.elements import child_with_class, has_class, outermost
from dataset_builder.readers.latexml.walker import Context, ElementReader, Walker

_INDENT = "  "
_NO_BREAK_SPACE = "\u00a0"


def _verbatim(walker: Walker, element: Element, context: Context) -> None:
    lines: list[list[Inline]] = [[]]
    for run in _unstyled(walker.gather(element, context)):
        if isinstance(run, Text):
            first, *others = run.text.replace("\r", "").split("\n")
            lines[-1].append(replace(run, text=first))
            lines += ([replace(run, text=text)] for text in others)
        else:
            lines[-1].append(run)
    _add(walker, [_merged(line) for line in lines], context)


def _listing(walker: Walker, listing: Element, context: Context) -> None:
    elements = list(outermost(listing, "ltx_listingline"))
    if not elements:
        _verbatim(walker, listing, context)
        return
    tags = [child_with_class(line, "ltx_tag") for line in elements]
    numbers = [() if tag is None else tidy(_unstyled(walker.read(tag, context))) for tag in tags]
    bodies = [_unstyled(walker.gather(line, context, [tag])) for line, tag in zip(elements, tags, strict=True)]
    if has_class(listing, "ltx_lstlisting"):
        lines = [_merged(map(_without_line_ends, body)) for body in bodies]
    else:
        lines = _indented(elements, bodies)
    # Numbers are set flush right, so that the indentation lines up after them.
    width = max(len(plain_text(number)) for number in numbers)
    numbered = [
        _merged((Text(" " * (width - len(plain_text(number)))), *number, Text(" " if width else ""), *line))
        for number, line in zip(numbers, lines, strict=True)
    ]
    _add(walker, numbered, context)


def _indented(elements: list[Element], bodies: list[list[Inline]]) -> list[Inlines]:
    """An algorithm's lines. Depth shows as vertical rules, or as no-break spaces of a width that LaTeXML guesses."""
    depths = [sum(has_class(child, "ltx_rule") for child in line) for line in elements]
    contents = [tidy(body) for body in bodies]
    if not any(depths):
        widths = [_margin(body) if content else 0 for body, content in zip(bodies, contents, strict=True)]
        used = sorted({width for width, content in zip(widths, contents, strict=True) if content})
        ranks = {width: rank for rank, width in enumerate(used)}
        depths = [ranks.get(width, 0) for width in widths]
    return [(Text(_INDENT * depth), *content) for depth, content in zip(depths, contents, strict=True)]


def _margin(runs: list[Inline]) -> int:
    width = 0
    for run in runs:
        if not isinstance(run, Text):
            break
        words = run.text.lstrip()
        width += sum(not space.isascii() for space in run.text[: len(run.text) - len(words)])
        if words:
            break
    return width


def _unstyled(runs: Iterable[Inline]) -> list[Inline]:
    """A fence shows no fonts."""
    scripts = Style.RAISED | Style.LOWERED
    return [replace(run, style=run.style & scripts) if isinstance(run, Text) and run.style else run for run in runs]


def _without_line_ends(run: Inline) -> Inline:
    """Inside a line of code, a line end belongs to the layout of the HTML."""
    return replace(run, text=run.text.replace("\n", "").replace("\r", "")) if isinstance(run, Text) else run


def _merged(runs: Iterable[Inline]) -> Inlines:
    """Like `tidy`, but it keeps all white space that does not end the line."""
    merged: list[Inline] = []
    for key, group in groupby(
        runs, lambda run: (run.style, run.generated, run.note) if isinstance(run, Text) else None
    ):
        if key is None:
            merged += group
        else:
            text = without_invisibles("".join(run.text for run in group if isinstance(run, Text)))
            merged += [Text(text.replace(_NO_BREAK_SPACE, " "), *key)] if text else []
    while merged and isinstance(last := merged[-1], Text) and last.text[-1].isspace():
        merged[-1:] = [replace(last, text=last.text.rstrip())] if last.text.strip() else []
    return tuple(merged)


def _add(walker: Walker, lines: list[Inlines], context: Context) -> None:
    filled = [index for index, line in enumerate(lines) if line]
    if filled:
        walker.add(Listing(tuple(lines[filled[0] : filled[-1] + 1]), part=context.part, floating=context.floating))


READERS: dict[str, ElementReader] = {"ltx_listing": _listing, "pre": _verbatim}
