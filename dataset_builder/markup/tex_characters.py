"""The atoms for one character or symbol command."""

import unicodedata

from dataset_builder.markup.tex_atoms import Atom, command, in_font
from dataset_builder.markup.tex_symbols import ACCENT_OF_MARK, KIND, PRINTED, SPACES, SPELLING, styled_letter

_TEXT_ESCAPES = {char: "\\" + char for char in "{}#$%&_"} | {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
}
_THIN_SPACES = "\u2006\u2009\u200a\u202f"
_SCRIPT_FORMS = ("<super>", "<sub>")


def math_symbol(token: str) -> Atom | None:
    """None for a token that KaTeX cannot print."""
    if token in SPACES:
        return Atom(token)
    if token[0] == "\\":
        kind = KIND.get(token)
        if kind == "text":
            return text_character(PRINTED.get(token, ""), r"\text")
        if token in PRINTED or kind == "symbol":
            return Atom(token, PRINTED.get(token, ""), operator=kind == "operator")
        return None
    if token.isascii():
        return Atom(token, token) if token.isprintable() and token not in "#&{}" else None
    if spelling := SPELLING.get(token):
        return math_symbol(spelling)
    if token.isspace():
        return Atom(r"\," if token in _THIN_SPACES else r"\quad" if token in "\u2001\u2003" else "\\ ")
    if not token.isprintable() or token == "\ufffd" or unicodedata.combining(token):
        return None
    if (styled := styled_letter(token)) and (letter := math_symbol(styled[1])):
        return in_font(styled[0], [letter])[0] if styled[0] else letter
    base, *marks = list(unicodedata.normalize("NFD", token))
    if len(marks) == 1 and marks[0] in ACCENT_OF_MARK and marks[0] != "\u030a" and base.isascii():
        return command(ACCENT_OF_MARK[marks[0]], [Atom(base, base)])
    # KaTeX defines ‼ for maths alone.
    return (
        Atom(token, token) if unicodedata.category(token) == "Sm" or token == "‼" else text_character(token, r"\text")
    )


def text_character(char: str, font: str) -> Atom:
    char = unicodedata.normalize("NFC", char)
    return Atom(_TEXT_ESCAPES.get(char, char), char.strip(), font)


def script_character(char: str) -> tuple[str, str] | None:
    """`^` or `_` and the plain form of a character such as ² or ′, which is a script by itself."""
    if char in "′″‴⁗":
        return "^", unicodedata.normalize("NFKC", char)
    if char == "°":
        return "^", "∘"
    form = unicodedata.decomposition(char).partition(" ")[0]
    if form in _SCRIPT_FORMS:
        return "^" if form == "<super>" else "_", unicodedata.normalize("NFKC", char)
    return None


def is_prose(char: str) -> bool:
    """Whether a character belongs in text, unlike a symbol that has a spelling in maths."""
    if char.isascii() or char in "’‘“”–—":
        return char.isprintable()
    return char.isalpha() and char not in SPELLING and not unicodedata.decomposition(char).startswith("<")


def delimiter_character(delimiter: str) -> str:
    return "" if delimiter == "." else PRINTED.get(delimiter, delimiter)
