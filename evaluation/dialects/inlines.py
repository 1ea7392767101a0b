"""Turn the inline tokens of Markdown, with any HTML among them, into runs."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence

from lxml import etree
from markdown_it.token import Token

from dataset_builder.document import Equation, Inline, Math, Style, Text
from dataset_builder.markup.scripts import script_text
from dataset_builder.markup.syntax import BACKSLASH
from dataset_builder.markup.tex import read_tex
from dataset_builder.readers.formula import read_formula
from evaluation.dialects.islands import PLACEHOLDER, Island, Kind

_TAG = re.compile(r"<(/?)([A-Za-z][A-Za-z0-9]*)")
_STYLES = {
    "b": Style.BOLD,
    "strong": Style.BOLD,
    "i": Style.ITALIC,
    "em": Style.ITALIC,
    "code": Style.CODE,
    "tt": Style.CODE,
    "sup": Style.RAISED,
    "sub": Style.LOWERED,
}
_UNSEEN_TAGS = {"a", "del", "font", "img", "ins", "mark", "s", "small", "span", "u"}
_SPACING_TAGS = {"body", "br", "center", "div", "figcaption", "figure", "hr", "html", "li", "ol", "p", "ul"}
_MATHML = re.compile(r"\s*<(?:m[a-z]+|semantics)\b")
_NUMBER_AT_END = re.compile(r"\\q?quad(?:\\text\{)?\(([A-Z]?[\d.]+[a-z]?)\)\}?$")


def read_runs(tokens: Iterable[Token], islands: Sequence[Island]) -> Iterator[Inline | Island]:
    """Inline formulas become runs. Displayed ones and tables are left for the caller, who knows where they stand."""
    style = Style.PLAIN
    for token in tokens:
        match token.type:
            case "text":
                yield from with_islands(token.content.replace(BACKSLASH, "\\"), style, islands)
            case "code_inline":
                yield from with_islands(token.content, style | Style.CODE, islands)
            case "softbreak" | "hardbreak":
                yield Text(" ", style)
            case "strong_open" | "em_open":
                style |= _STYLES[token.tag]
            case "strong_close" | "em_close":
                style &= ~_STYLES[token.tag]
            case "footnote_ref":
                yield Text(token.content, Style.RAISED)
            case "html_inline" if tag := _TAG.match(token.content):
                name = tag[2].lower()
                if name in _STYLES:
                    style = style & ~_STYLES[name] if tag[1] else style | _STYLES[name]
                elif name not in _UNSEEN_TAGS:
                    # What only looks like a tag, such as <unk>, is the paper's text.
                    yield from with_islands(" " if name in _SPACING_TAGS else token.content, style, islands)


def with_islands(text: str, style: Style, islands: Sequence[Island]) -> Iterator[Inline | Island]:
    for position, part in enumerate(PLACEHOLDER.split(text)):
        # Character references in HTML can spell a placeholder that stands for nothing.
        if position % 2 == 0 or int(part) >= len(islands):
            yield Text(part, style)
        elif (island := islands[int(part)]).kind is Kind.INLINE:
            yield inline_formula(island.content)
        else:
            yield island


def inline_formula(source: str) -> Inline:
    math = _read(source, display=False).math
    return script_text(math.tex) or math


def displayed_formula(source: str) -> Equation:
    equation = _read(source, display=True)
    if not equation.tag and (number := _NUMBER_AT_END.search(equation.math.tex)):
        return Equation(_read(equation.math.tex[: number.start()], display=True).math, number[1])
    return equation


def _read(source: str, *, display: bool) -> Equation:
    """A formula that has no spelling, being too long or too deep, stays as it was written."""
    if _MATHML.match(source):
        equation = Equation(read_formula(next(etree.HTML(f"<math>{source}</math>").iter("math")), None))
    else:
        equation = read_tex(source, display=display)
    return Equation(Math(source)) if equation.math.fault and equation.math.tex == r"\ldots" else equation
