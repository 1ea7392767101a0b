"""Read the formulas that were lifted out of a text."""

import re
from collections.abc import Iterable, Iterator, Sequence

from lxml import etree

from dataset_builder.document import Block, Equation, Inline, Math, Paragraph, Style, Text
from dataset_builder.markup.scripts import script_text
from dataset_builder.markup.tex import read_tex
from dataset_builder.readers.formula import read_formula
from dataset_builder.readers.loose.islands import PLACEHOLDER, Island, Kind

_MATHML = re.compile(r"\s*<(?:m[a-z]+|semantics)\b")
_NUMBER_AT_END = re.compile(r"\\q?quad(?:\\text\{)?\(([A-Z]?[\d.]+[a-z]?)\)\}?$")
_EQUATION_NUMBER = re.compile(r"\(([A-Z]?[\d.]+[a-z]?)\)")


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
    math = equation.math
    return Equation(Math(source, fault=math.fault)) if math.fault and math.tex == r"\ldots" else equation


def as_run(run: Inline | Island) -> Inline:
    """For a heading or a cell, where nothing can be displayed."""
    if not isinstance(run, Island):
        return run
    return inline_formula(run.content) if run.kind is Kind.DISPLAY else Text(run.content)


def with_numbers(blocks: Iterable[Block]) -> list[Block]:
    """A bare `(1)` after a displayed formula is its number."""
    joined: list[Block] = []
    for block in blocks:
        match joined[-1:], block:
            case [Equation(math, None)], Paragraph((Text(text),)) if number := _EQUATION_NUMBER.fullmatch(text):
                joined[-1] = Equation(math, number[1])
            case _:
                joined.append(block)
    return joined
