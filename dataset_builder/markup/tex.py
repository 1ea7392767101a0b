"""One spelling for each formula, and a check that KaTeX can read it."""

from __future__ import annotations

from functools import lru_cache

from dataset_builder.document import Equation, Math
from dataset_builder.markup.tex_atoms import printed, spell, trimmed
from dataset_builder.markup.tex_parser import MATH_DELIMITERS, MAX_DEPTH, Parser, TooDeepError
from dataset_builder.markup.tex_tokens import END


def normalize_tex(tex: str, *, display: bool = False) -> str:
    """The formula on one line, in the spelling that labels use."""
    return read_tex(tex, display=display).math.tex


@lru_cache(maxsize=1024)
def read_tex(tex: str, *, display: bool = False) -> Equation:
    """The normalised formula with the characters that it prints and any fault, and the number that `\\tag` gives it."""
    _, wrapped, body = tex.partition(r"\begin{document}")
    source = body.partition(r"\end{document}")[0] if wrapped else tex
    parser = Parser(source, display=display)
    try:
        if wrapped and any(delimiter in source.replace("\\\\", "") for delimiter in MATH_DELIMITERS):
            row = parser.text(r"\text", END)
        else:
            if parser.tokens.count("$") % 2:
                parser.tokens.fail("unbalanced $")
            row = parser.formula()
    except TooDeepError:
        return Equation(Math(r"\ldots", fault=f"nested more than {MAX_DEPTH} deep"))
    row = trimmed(row)
    fault = "several equation numbers" if len(parser.tags) > 1 else parser.tokens.fault
    return Equation(Math(spell(row), printed(row), fault), parser.tags[0] if parser.tags else None)
