r"""Raised and lowered text as a formula with an empty base, such as `{}^{\text{th}}`, and back."""

import re
from functools import lru_cache
from itertools import groupby

from dataset_builder.document import Style, Text
from dataset_builder.markup.syntax import escape_latex, unescape
from dataset_builder.markup.tex import read_tex
from dataset_builder.markup.tex_symbols import PRINTED, SPELLING

_LOOK_ALIKES = str.maketrans("−∗⁎", "-**")
_CHARACTERS = PRINTED | {"\\ ": " "}
_BARE = frozenset("0123456789+-*/=<>()[],.:;!?|#%&$")
_TOKEN = re.compile(r"[A-Za-zÀ-ÖØ-öø-ɏ]+|.")
_TEX_TOKEN = re.compile(r"\\text\{((?:\\text[a-z]+\{\}|\\.|[^\\{}])*+)\}|\\[A-Za-z]+|\\.|\S")


@lru_cache(maxsize=1024)
def script_tex(text: str, style: Style) -> str:
    """The formula for raised or lowered text. Marks and single letters are maths; words are `\\text`."""
    groups = groupby(_TOKEN.findall(text.translate(_LOOK_ALIKES).replace(", ", ",")), _is_symbol)
    body = "".join(
        "".join(map(escape_latex, tokens)) if symbols else rf"\text{{{escape_latex(''.join(tokens))}}}"
        for symbols, tokens in groups
    )
    opening = "{}^{" if style & Style.RAISED else "{}_{"
    math = read_tex(f"{opening}{body}}}").math
    if math.fault or not math.tex.startswith(opening):
        return rf"{opening}\text{{{escape_latex(text)}}}}}"
    return math.tex


def _is_symbol(token: str) -> bool:
    if token.isascii():
        return token in _BARE or (len(token) == 1 and token.isalpha())
    return token in SPELLING


def script_text(tex: str) -> Text | None:
    """The raised or lowered text that writes exactly this formula, if there is one."""
    if not tex.startswith(("{}^{", "{}_{")) or not tex.endswith("}"):
        return None
    style = Style.RAISED if tex[2] == "^" else Style.LOWERED
    text = "".join(
        _CHARACTERS.get(match[0], match[0]) if match[1] is None else unescape(match[1])
        for match in _TEX_TOKEN.finditer(tex, 4, len(tex) - 1)
    )
    return Text(text, style) if text and text == text.strip() and script_tex(text, style) == tex else None
