"""What reads as markup. The parser reads by these rules, and the writer escapes by them, so the two cannot drift."""

import re
from enum import Enum, auto
from typing import NamedTuple

HEADING = re.compile(r"(#{1,6})(?: |$)")
BULLET = re.compile(r"\*(?: |$)")
FENCE = re.compile(r"(`{3,}+)[^`]*+$")
FOOTNOTE = re.compile(r"Footnote(?: ([^\s\\`]+?))?(:)(?: |$)")
_COUNTER = r"(?:\d{1,3}(?:\.\d{1,3}){0,4}|[A-Za-z]\d{0,2}|[ivx]{2,6}|[IVX]{2,6})"
MARKER = re.compile(rf"({_COUNTER}[.)]|\({_COUNTER}\))(?: |$)")

BACKSLASH = r"\textbackslash{}"
_LATEX_ESCAPES = {"\\": BACKSLASH, "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"} | {
    character: f"\\{character}" for character in "&%$#_{}"
}
_ESCAPE_TABLE = str.maketrans(_LATEX_ESCAPES)
_UNESCAPED = {escape: character for character, escape in _LATEX_ESCAPES.items()} | {
    f"\\{character}": character for character in "*`>:"
}
_ESCAPE = re.compile("|".join(map(re.escape, _UNESCAPED)))

_SPECIAL = re.compile(r"\\.|`+|\*\*?|_")
_BACKTICKS = re.compile(r"`+")
_MATH_BODY = {r"\(": re.compile(r"(?:[^\\]++|\\[^)])*+\\\)"), r"\[": re.compile(r"(?:[^\\]++|\\[^\]])*+\\\]")}


class Kind(Enum):
    MATH = auto()
    CODE = auto()
    BOLD = auto()
    ITALIC = auto()


class Mark(NamedTuple):
    """A whole formula or code span, or one of the two delimiters of emphasis."""

    start: int
    end: int
    kind: Kind


def escape_latex(text: str) -> str:
    return text.translate(_ESCAPE_TABLE)


def unescape(text: str) -> str:
    return _ESCAPE.sub(lambda match: _UNESCAPED[match[0]], text) if "\\" in text else text


class MathEnds:
    """Finds where formulas close. It remembers a failed search, so that many stray openers stay linear."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._bodies = dict(_MATH_BODY)

    def after(self, opener: re.Match[str]) -> int | None:
        body = self._bodies.get(opener[0])
        if body is None:
            return None
        if match := body.match(self._text, opener.end()):
            return match.end()
        del self._bodies[opener[0]]
        return None


def find_marks(line: str) -> list[Mark]:
    """The inline markup of a line, in order. A delimiter without a partner is literal text."""
    marks: list[Mark] = []
    openers: dict[str, int] = {}
    math_ends = MathEnds(line)
    last_backticks = {len(run[0]): run.start() for run in _BACKTICKS.finditer(line)}
    position = 0
    while match := _SPECIAL.search(line, position):
        token, start, position = match[0], match.start(), match.end()
        if token[0] == "\\":
            if end := math_ends.after(match):
                marks.append(Mark(start, end, Kind.MATH))
                position = end
        elif token[0] == "`":
            if last_backticks.get(len(token), -1) > start:
                position = next(run.end() for run in _BACKTICKS.finditer(line, position) if run[0] == token)
                marks.append(Mark(start, position, Kind.CODE))
        elif token in openers and _closes(line, token, openers[token], start):
            opener = openers.pop(token)
            kind = Kind.BOLD if token == "**" else Kind.ITALIC
            marks += Mark(opener, opener + len(token), kind), Mark(start, position, kind)
        elif _can_edge(token, line[position : position + 1]):
            openers[token] = start
    marks.sort()
    return marks


def _can_edge(token: str, inside: str) -> bool:
    """Whether emphasis may begin or end with this character. A lone star is mostly a note mark, so it needs a word."""
    return inside.isalnum() if token == "*" else bool(inside.strip())


def _closes(line: str, token: str, opener: int, closer: int) -> bool:
    if closer == opener + len(token) or not _can_edge(token, line[closer - 1]):
        return False
    # Two underscores inside words are a file name or a URL.
    return token != "_" or not (_inside_word(line, opener) and _inside_word(line, closer))


def _inside_word(line: str, index: int) -> bool:
    return line[index - 1 : index].isalnum() and line[index + 1 : index + 2].isalnum()
