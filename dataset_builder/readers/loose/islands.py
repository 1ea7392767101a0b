"""Lift formulas and tables out of a text before Markdown's rules can break them, in linear time.

Markdown would split `$|x|$` in a pipe table, start a list inside `$$`, and end an HTML table at a blank line.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

# Noncharacters, which Unicode sets aside for such use inside a program.
PLACEHOLDER = re.compile("\ufdd0(\\d{1,9})\ufdd1")
_RESERVED = dict.fromkeys((0xFDD0, 0xFDD1))

_DISPLAYS = r"(?:equation|displaymath|align|alignat|flalign|eqnarray|gather|multline)\*?"
_FORMULA_OPENERS = rf"\\begin\{{{_DISPLAYS}\}}|\\.|\$\$?|`+|<math\b[^<>]*+>"
_OPENER_IN_TABLE = re.compile(_FORMULA_OPENERS)
_OPENER = re.compile(
    r"^[ \t]*+(?P<fence>`{3,}+(?=[^`\n]*+$)|~{3,}+)|(?P<tabular>\\begin\{(?:tabular[x*]?|longtable)\})"
    rf"|(?P<html>(?i:<table\b[^<>]*+>))|{_FORMULA_OPENERS}",
    re.MULTILINE,
)
_TABULAR_END = re.compile(r"\\end\{(?:tabular[x*]?|longtable)\}|\Z")
_HTML_END = re.compile(r"</table\s*+>|\Z", re.IGNORECASE)
_PARAGRAPH_END = r"\n[ \t]*+\n"
_CLOSERS = {r"\(": r"\)", r"\[": r"\]", "<math": "</math>"}
_TEX_SIGN = re.compile(r"[\\^_={]")
_WORD = re.compile(r"\s[A-Za-z]{2}")
_LINE_END = re.compile(r"[ \t]*+(?:\n|\Z)")


class Kind(Enum):
    INLINE = auto()
    DISPLAY = auto()
    TABULAR = auto()
    HTML_TABLE = auto()


@dataclass(frozen=True, slots=True)
class Island:
    kind: Kind
    content: str
    """A formula's TeX or MathML, or what follows a table's opening, with placeholders for its formulas."""
    written: str = ""
    """All of it, as the text had it."""


def lift_islands(text: str) -> tuple[str, list[Island]]:
    """The text with a placeholder for each island, which holds its position in the list. Code is left alone."""
    islands: list[Island] = []
    return _Scanner(text.translate(_RESERVED), islands).lifted(_OPENER), islands


def lift_formulas(text: str, islands: list[Island]) -> str:
    """The same for a text that has no tables. Its formulas are added to `islands`."""
    return _Scanner(text.translate(_RESERVED), islands).lifted(_OPENER_IN_TABLE)


def as_written(text: str, islands: Sequence[Island]) -> str:
    """Put the islands back, where they turn out to stand in code."""
    return PLACEHOLDER.sub(lambda match: islands[int(match[1])].written if int(match[1]) < len(islands) else "", text)


class _Scanner:
    def __init__(self, text: str, islands: list[Island]) -> None:
        self._text = text
        self._islands = islands
        self._absent_before: dict[str, int] = {}
        """Where the search for each closer last gave up, so that a flood of openers costs one search."""

    def lifted(self, openers: re.Pattern[str]) -> str:
        parts: list[str] = []
        copied = position = 0
        while opener := openers.search(self._text, position):
            island, position = self._read(opener)
            if island:
                parts += self._text[copied : opener.start()], f"\ufdd0{len(self._islands)}\ufdd1"
                self._islands.append(replace(island, written=self._text[opener.start() : position]))
                copied = position
        return "".join(parts) + self._text[copied:]

    def _read(self, opener: re.Match[str]) -> tuple[Island | None, int]:
        """What the opener begins, and where to go on."""
        token, start = opener[0], opener.end()
        if opener.lastgroup == "fence":
            fence = opener["fence"]
            closer = re.compile(rf"^[ \t]*+{fence[0]}{{{len(fence)},}}+[ \t]*+$", re.MULTILINE).search(
                self._text, start
            )
            return None, closer.end() if closer else len(self._text)
        if opener.lastgroup == "tabular":
            return self._table(Kind.TABULAR, _TABULAR_END, start)
        if opener.lastgroup == "html":
            return self._table(Kind.HTML_TABLE, _HTML_END, start)
        if token[0] == "`":
            return None, self._find(rf"(?<!`)`{{{len(token)}}}(?!`)", start, escapes=False) or start
        if token[0] == "\\" and len(token) == 2 and token not in _CLOSERS:
            return None, start
        return self._formula(opener)

    def _table(self, kind: Kind, ending: re.Pattern[str], start: int) -> tuple[Island, int]:
        """One that never ends, as in output that was cut short, takes the rest."""
        end = ending.search(self._text, start)
        assert end
        body = _Scanner(self._text[start : end.start()], self._islands).lifted(_OPENER_IN_TABLE)
        return Island(kind, body), end.end()

    def _formula(self, opener: re.Match[str]) -> tuple[Island | None, int]:
        token, start = opener[0], opener.end()
        closer = _CLOSERS.get(token[:5], token.replace(r"\begin", r"\end"))
        if not (end := self._find(re.escape(closer), start)):
            return None, start
        tex = self._text[start : end - len(closer)]
        if token == "$" and not _is_dollar_formula(tex, self._text[end : end + 1]):
            return None, start
        if token == r"\[" and not _TEX_SIGN.search(tex) and not self._fills_line(opener.start(), end):
            # Markdown's escaped brackets, as in a citation. Any opener inside them would fail in the same way.
            return None, end
        if token.startswith(r"\begin"):
            return Island(Kind.DISPLAY, token + tex + closer), end
        return Island(Kind.DISPLAY if token in ("$$", r"\[") or "block" in token else Kind.INLINE, tex), end

    def _find(self, closer: str, start: int, *, escapes: bool = True) -> int | None:
        """The end of the next match in this paragraph."""
        if start < self._absent_before.get(closer, 0):
            return None
        pattern = re.compile(rf"({closer})|({_PARAGRAPH_END}|\Z)" + (r"|\\." if escapes else ""))
        found = next(match for match in pattern.finditer(self._text, start) if match.lastindex)
        if found.lastindex == 1:
            return found.end()
        self._absent_before[closer] = found.start()
        return None

    def _fills_line(self, start: int, end: int) -> bool:
        if not _LINE_END.match(self._text, end):
            return False
        return not self._text[self._text.rfind("\n", 0, start) + 1 : start].strip()


def _is_dollar_formula(tex: str, following: str) -> bool:
    """Whether the text between two dollar signs is a formula, and not what stands between two prices."""
    if not tex.strip() or r"\(" in tex:
        return False
    if tex[0].isspace() and tex[-1].isspace():
        return bool(_TEX_SIGN.search(tex)) or len(tex.split()) == 1
    is_price = tex[0].isdigit() and (following.isdigit() or _WORD.search(tex)) and not _TEX_SIGN.search(tex)
    return not (tex[0].isspace() or tex[-1].isspace() or is_price)
