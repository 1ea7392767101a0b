"""Read one line of markup as a sequence of runs."""

import re

from dataset_builder.document import Inline, Inlines, Math, Style, Text
from dataset_builder.markup.inlines import tidy
from dataset_builder.markup.scripts import script_text
from dataset_builder.markup.syntax import BACKSLASH, Kind, MathEnds, find_marks, unescape

_MATH_OPENER = re.compile(r"\\\(")


def parse_inlines(line: str, *, in_cell: bool = False) -> Inlines:
    """The runs of a line. Code holds escapes only in a table cell."""
    runs: list[Inline] = []
    style = Style.PLAIN
    position = 0
    for start, end, kind in find_marks(line):
        runs.append(Text(unescape(line[position:start]), style))
        position = end
        if kind is Kind.MATH:
            tex = line[start + 2 : end - 2]
            # Two raised runs in a row would merge into one, and two formulas do not.
            follows_script = len(runs) > 1 and runs[-1] == Text("", style) and _is_script(runs[-2])
            runs.append((None if follows_script else script_text(tex)) or Math(tex))
        elif kind is Kind.CODE:
            code = line[start:end].strip("`").strip()
            runs.append(Text(unescape(code) if in_cell else code, style | Style.CODE))
        else:
            style ^= Style.BOLD if kind is Kind.BOLD else Style.ITALIC
    runs.append(Text(unescape(line[position:])))
    return tidy(runs)


def parse_listing_line(line: str) -> Inlines:
    """A line inside a fence, where formulas are the only markup."""
    runs: list[Inline] = []
    math_ends = MathEnds(line)
    position = 0
    while (opener := _MATH_OPENER.search(line, position)) and (end := math_ends.after(opener)):
        runs += Text(line[position : opener.start()].replace(BACKSLASH, "\\")), Math(line[opener.end() : end - 2])
        position = end
    runs.append(Text(line[position:].replace(BACKSLASH, "\\")))
    return tuple(run for run in runs if run != Text(""))


def _is_script(run: Inline) -> bool:
    return isinstance(run, Text) and run.style in (Style.RAISED, Style.LOWERED)
