r"""Raised and lowered text as a formula with an empty base, such as `{}^{\text{th}}`, and back."""

from __future__ import annotations

import re

from dataset_builder.document import Style, Text
from dataset_builder.markup.syntax import escape_latex, unescape

_GREEK = (
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho varsigma sigma tau "
    "upsilon varphi chi psi omega"
)
_COMMANDS = {
    **{chr(ord("α") + index): f"\\{name}" for index, name in enumerate(_GREEK.split())},
    **{"†": r"\dagger", "‡": r"\ddagger", "§": r"\S", "¶": r"\P", "‖": r"\|", "⋆": r"\star", "#": r"\#"},
    **{"∘": r"\circ", "•": r"\bullet", "′": r"\prime", "±": r"\pm", "×": r"\times", "∞": r"\infty", "⋅": r"\cdot"},
    **{"Δ": r"\Delta", "%": r"\%", "&": r"\&", "$": r"\$"},
}
_CHARACTERS = {command: character for character, command in _COMMANDS.items()}
_LOOK_ALIKES = str.maketrans("−∗⁎", "-**")
_BARE = frozenset("0123456789+-*/=<>()[],.:;!?|")
_TOKEN = re.compile(r"[A-Za-z]+|.")
_TEX_TOKEN = re.compile(r"\\text\{((?:\\text[a-z]+\{\}|\\.|[^\\{}])*+)\}|\\[A-Za-z]+|\\.|\S")


def script_tex(text: str, style: Style) -> str:
    """The formula for raised or lowered text. Marks and single letters are maths; words are `\\text`."""
    parts: list[str] = []
    prose = ""
    for token in _TOKEN.findall(text.translate(_LOOK_ALIKES).replace(", ", ",")):
        single_letter = len(token) == 1 and token.isascii() and token.isalpha()
        symbol = token if token in _BARE or (single_letter and not prose) else _COMMANDS.get(token)
        if symbol is None:
            prose += token
            continue
        if prose:
            parts.append(rf"\text{{{escape_latex(prose)}}}")
            prose = ""
        elif single_letter and parts and parts[-1][0] == "\\" and parts[-1][-1].isalpha():
            parts.append(" ")
        parts.append(symbol)
    if prose:
        parts.append(rf"\text{{{escape_latex(prose)}}}")
    return f"{{}}{'^' if style & Style.RAISED else '_'}{{{''.join(parts)}}}"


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
