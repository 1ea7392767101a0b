"""One spelling for each formula, and a check that KaTeX can read it."""

import re
from functools import lru_cache

from dataset_builder.document import Equation, Math
from dataset_builder.markup.tex_atoms import printed, spell, trimmed
from dataset_builder.markup.tex_parser import MATH_DELIMITERS, MAX_DEPTH, Parser, TooDeepError
from dataset_builder.markup.tex_symbols import LENGTH
from dataset_builder.markup.tex_tokens import END

MAX_LENGTH = 50_000

_NUMBERED_GROUP = re.compile(
    r"[\s$]*(?:\\\[)?\s*\\begin\{(?:align|flalign|eqnarray|gather)\*?\}(.*)\\end\{\w+\*?\}", re.DOTALL
)


def normalize_tex(tex: str, *, display: bool = False) -> str:
    """The formula on one line, in the spelling that labels use."""
    return read_tex(tex, display=display).math.tex


@lru_cache(maxsize=1024)
def read_tex(tex: str, *, display: bool = False) -> Equation:
    """The normalised formula with the characters that it prints and any fault, and the number that `\\tag` gives it."""
    source = _document_body(tex)
    if len(source) > MAX_LENGTH:
        return Equation(Math(r"\ldots", fault=f"longer than {MAX_LENGTH} characters"))
    parser = Parser(source, display=display)
    try:
        if source != tex and any(delimiter in source.replace("\\\\", "") for delimiter in MATH_DELIMITERS):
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


def numbered_rows(tex: str) -> list[Equation]:
    """A group whose rows have their own `\\tag`, cut after each numbered row. For anything else, nothing."""
    group = _NUMBERED_GROUP.match(_document_body(tex)) if tex.count(r"\tag") > 1 else None
    if not group:
        return []
    rows: list[Equation] = []
    pending: list[str] = []
    for line in re.split(rf"\\\\(?:\[{LENGTH}\])?", group[1])[::3]:
        pending.append(line)
        if r"\tag" in line:
            rows.append(read_tex(r"\\ ".join(pending), display=True))
            pending = []
    rows.append(read_tex(r"\\ ".join(pending), display=True))
    return [] if any(row.math.fault for row in rows) else [row for row in rows if row.math.tex]


def _document_body(tex: str) -> str:
    _, wrapped, body = tex.partition(r"\begin{document}")
    return body.partition(r"\end{document}")[0] if wrapped else tex
