"""Parse a formula into atoms, keeping what it prints and dropping how its author happened to type it."""

import unicodedata
from collections.abc import Callable

from dataset_builder.markup import tex_symbols as symbols
from dataset_builder.markup.tex_atoms import Atom, attach, command, glue, in_font, printed, spell, trimmed
from dataset_builder.markup.tex_characters import (
    delimiter_character,
    is_prose,
    math_symbol,
    script_character,
    text_character,
)
from dataset_builder.markup.tex_grids import (
    ENVIRONMENTS,
    ROW_END,
    RULE,
    Grid,
    fenced,
    grid_atoms,
    grid_printed,
    spell_rows,
    stack,
)
from dataset_builder.markup.tex_tokens import END, Tokens

MAX_DEPTH = 80
MATH_DELIMITERS = {"$": "$", r"\(": r"\)", r"\[": r"\]"}
_ORDINARY = frozenset("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+-=()[,.;:/|<>*!?")
_CLOSERS = frozenset({END, "}", "&", ROW_END, r"\right", r"\end"})
_INFIXES = {r"\over": r"\frac", r"\choose": r"\binom", r"\atop": r"\substack"}
_BEFORE_CENTRED_DOTS = frozenset({*"+-=<>*", r"\times", r"\cdot", r"\leq", r"\geq", r"\otimes", r"\oplus", r"\cup"})
_TEXT_LIGATURES = {("-", "-"): "–", ("–", "-"): "—", ("`", "`"): "“", ("'", "'"): "”"}


class TooDeepError(Exception):
    """Groups nest past `MAX_DEPTH`."""


class Parser:
    def __init__(self, tex: str, *, display: bool) -> None:
        self.tokens = Tokens(tex)
        self.tags: list[str] = []
        self._display = display
        self._depth = 0
        self._math_closer = END

    def formula(self, closer: str = END) -> list[Atom]:
        """Everything up to the delimiter that ends maths mode."""
        outer, self._math_closer = self._math_closer, closer
        row = grid_atoms("", self._grid())
        while (token := self.tokens.take()) != closer:
            self.tokens.fail(f"unbalanced {token or closer}")
            if not token:
                break
            row += grid_atoms("", self._grid())
        self._math_closer = outer
        return row

    def text(self, font: str, closer: str) -> list[Atom]:
        """Text mode. Maths inside it comes out between the runs of text, so no delimiter is left."""
        self._descend()
        row: list[Atom] = []
        while (token := self.tokens.next()) != closer:
            if not token:
                self.tokens.fail("unbalanced braces")
                break
            if token in symbols.TEXT_SWITCHES:
                font = symbols.TEXT_SWITCHES[token]
            elif row and row[-1].font == font and (ligature := _TEXT_LIGATURES.get((row[-1].tex, token))):
                row[-1] = text_character(ligature, font)
            else:
                row += self._text_item(token, font)
        self._depth -= 1
        return row

    def _text_item(self, token: str, font: str) -> list[Atom]:
        if token == "{":
            return self.text(font, "}")
        if token in MATH_DELIMITERS:
            doubled = token == "$" and self.tokens.accept("$")
            row = self.formula(MATH_DELIMITERS[token])
            if doubled and not self.tokens.accept("$"):
                self.tokens.fail("unbalanced $")
            return row
        if token in symbols.TEXT_FONTS:
            return self._text_argument(font if token == r"\text" else token)
        if token in symbols.TEXT_ACCENTS:
            letter = printed(self._text_argument(font)).replace("ı", "i")
            accented = unicodedata.normalize("NFC", letter + symbols.TEXT_ACCENTS[token])
            if len(accented) > 1 or not letter:
                self.tokens.fail(f"no letter has the accent {token} on '{letter}'")
            return [text_character(accented, font)]
        if token == "\\ " or token in " \u00a0":
            return [Atom(" ", "", font)]
        if symbols.KIND.get(token) == "text" or token in (r"\{", r"\}", r"\#", r"\$", r"\%", r"\&", r"\_"):
            return [text_character(symbols.PRINTED.get(token, ""), font)]
        if token[0] != "\\" and token not in "}^_&#" and is_prose(token):
            return [text_character(token, font)]
        row = []
        self._append(token, row)
        return row

    def _text_argument(self, font: str) -> list[Atom]:
        self._descend()
        token = self.tokens.take()
        row = self._text_item(token, font) if token else self._missing_argument()
        self._depth -= 1
        return row

    def _descend(self) -> None:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise TooDeepError

    def _row(self, closer: str = END) -> list[Atom]:
        """Atoms up to the next closing token, which is left unread."""
        self._descend()
        tokens = self.tokens
        row: list[Atom] = []
        while True:
            token = tokens.next()
            if token in _ORDINARY:
                row.append(Atom(token, token))
            elif token in _CLOSERS or token in (closer, self._math_closer):
                tokens.put_back(token)
                break
            elif token in symbols.MATH_SWITCHES:
                row += in_font(symbols.MATH_SWITCHES[token], self._row(closer))
            elif token in _INFIXES:
                row = [stack(_INFIXES[token], row, self._row(closer))]
            elif token != " ":
                self._append(token, row)
        self._depth -= 1
        return row

    def _grid(self) -> Grid:
        grid: Grid = [[]]
        while True:
            rules = []
            while not grid[-1] and self.tokens.accept(RULE):
                rules.append(Atom(RULE))
            grid[-1].append(rules + self._row())
            if self.tokens.accept(ROW_END):
                self.tokens.skip_option(symbols.LENGTH)
                grid.append([])
            elif not self.tokens.accept("&"):
                return grid

    def _group(self) -> list[Atom]:
        row = self._row()
        if not self.tokens.accept("}"):
            self.tokens.fail("unbalanced braces")
        return row

    def _argument(self) -> list[Atom]:
        token = self.tokens.take()
        if token == "{":
            return self._group()
        if token in _CLOSERS or token in ("^", "_", self._math_closer):
            self.tokens.put_back(token)
            return self._missing_argument()
        self._descend()
        row: list[Atom] = []
        if token in symbols.MATH_SWITCHES:
            row = in_font(symbols.MATH_SWITCHES[token], self._argument())
        else:
            self._append(token, row)
        self._depth -= 1
        return row

    def _missing_argument(self) -> list[Atom]:
        self.tokens.fail("missing argument")
        return []

    def _append(self, token: str, row: list[Atom]) -> None:
        if token in ("^", "_"):
            attach(row, token, self._argument())
        elif token == "{":
            self._append_group(self._group(), row)
        elif token in ("'", "’"):
            attach(row, "^", [Atom(r"\prime", "′")])
        elif token in _HANDLERS:
            row += _HANDLERS[token](self, token)
        elif token in (r"\limits", r"\nolimits"):
            if row and row[-1].operator:
                self._place_limits(row[-1], token)
        elif token in symbols.SILENT or token in ("$", r"\(", r"\)", r"\[", r"\]"):
            pass
        elif symbols.KIND.get(token) in ("1", "2"):
            row.append(command(token, *(self._argument() for _ in range(int(symbols.KIND[token])))))
        elif token in symbols.ACCENT_OF_MARK and row and not row[-1].scripted:
            row[-1] = command(symbols.ACCENT_OF_MARK[token], [row[-1]])
        elif len(token) == 1 and (script := script_character(token)):
            attach(row, script[0], [self._symbol(char) for char in script[1]])
        else:
            row.append(self._symbol(token))

    def _symbol(self, token: str) -> Atom:
        if atom := math_symbol(token):
            return atom
        self.tokens.fail(f"unknown command {token}" if token[0] == "\\" else f"misplaced character {token!a}")
        return Atom(token if token.isprintable() else "")

    def _append_group(self, group: list[Atom], row: list[Atom]) -> None:
        """Braces stay only where they change the print."""
        scripted = self.tokens.peek() in ("^", "_", "'")
        if not group:
            row += [Atom("")] if scripted else []
        elif scripted and group[-1].scripted and group[-1].tex and not group[-1].operator:
            row += [*group[:-1], command("", group[-1:])]
        elif len(group) == 1 and group[0].tex == "," and not group[0].scripted and self.tokens.peek().isdigit():
            row.append(Atom("{,}", ","))
        else:
            row += group

    def _place_limits(self, operator: Atom, placement: str) -> None:
        stacks = operator.tex in symbols.TAKES_LIMITS or operator.tex.startswith((r"\mathop", r"\operatorname*"))
        usual = r"\limits" if stacks and self._display else r"\nolimits"
        operator.limits = "" if placement == usual else placement
        if operator.limits == r"\limits" and operator.tex.startswith(r"\operatorname{"):
            operator.tex = operator.tex.replace("{", "*{", 1)
            self._place_limits(operator, placement)

    def _font(self, token: str) -> list[Atom]:
        return in_font(token, self._argument())

    def _text(self, token: str) -> list[Atom]:
        row = self._text_argument(token)
        return [Atom("\\ ")] if row and all(atom.tex == " " for atom in row) else row

    def _frame(self, token: str) -> list[Atom]:
        return [command(r"\boxed", self._text_argument(r"\text"))]

    def _text_accent(self, token: str) -> list[Atom]:
        return self._text_item(token, r"\text")

    def _transparent(self, token: str) -> list[Atom]:
        if token == r"\smash":
            self.tokens.skip_option("[tb]*")
        elif token in (r"\textcolor", r"\raisebox", r"\scalebox"):
            self.tokens.skip_option("[A-Za-z]+")
            self.tokens.verbatim()
            if token != r"\textcolor":
                return self._text(r"\text")
        return self._argument()

    def _discard(self, token: str) -> list[Atom]:
        self.tokens.accept("*")
        self.tokens.skip_option("[A-Za-z]+")
        self.tokens.verbatim()
        return []

    def _tag(self, token: str) -> list[Atom]:
        self.tokens.accept("*")
        self.tags.append(printed(self._text_argument(r"\text")))
        return []

    def _space(self, token: str) -> list[Atom]:
        self.tokens.accept("*")
        return [Atom(space)] if (space := self.tokens.space()) else []

    def _phantom(self, token: str) -> list[Atom]:
        return [Atom("\\ ")] if self._argument() else []

    def _dots(self, token: str) -> list[Atom]:
        return [self._symbol(r"\cdots" if self.tokens.peek() in _BEFORE_CENTRED_DOTS else r"\ldots")]

    def _not(self, token: str) -> list[Atom]:
        row = self._argument()
        if len(row) != 1 or row[0].scripted or row[0].is_space:
            self.tokens.fail(r"\not needs one symbol")
        elif row[0].tex in symbols.NEGATED:
            return [self._symbol(symbols.NEGATED[row[0].tex])]
        return [Atom(glue(token, spell(row)), unicodedata.normalize("NFC", printed(row) + "\u0338"))]

    def _optional_argument(self, token: str) -> list[Atom]:
        """A root or an arrow that stretches."""
        option: list[Atom] = []
        if self.tokens.accept("["):
            option = self._row("]")
            if not self.tokens.accept("]"):
                self.tokens.fail("unbalanced [")
        inner = spell(option)
        atom = command(token + (f"[{{{inner}}}]" if "]" in inner else inner and f"[{inner}]"), self._argument())
        if token == r"\sqrt":
            atom.printed += printed(option)
        else:
            atom.printed = symbols.ARROWS[token] + printed(option) + atom.printed
        return [atom]

    def _enclosing(self, token: str) -> list[Atom]:
        """A command that prints characters of its own around its argument."""
        atom = command(token, self._argument())
        atom.printed = symbols.ENCLOSING[token].format(atom.printed)
        return [atom]

    def _fraction(self, token: str) -> list[Atom]:
        return [stack(token, self._argument(), self._argument())]

    def _general_fraction(self, token: str) -> list[Atom]:
        opening, closing, thickness, _ = (self.tokens.verbatim().strip() for _ in range(4))
        ruled = not thickness or any(digit in thickness for digit in "123456789")
        above, below = self._argument(), self._argument()
        if not ruled and (opening, closing) == ("(", ")"):
            return [stack(r"\binom", above, below)]
        row = [stack(r"\frac" if ruled else r"\substack", above, below)]
        return [self._fence(opening or ".", row, closing or ".")] if opening or closing else row

    def _over_or_under(self, token: str) -> list[Atom]:
        script, base = self._argument(), self._argument()
        over = token == r"\overset"
        if len(base) == 1 and (base[0].sup if over else base[0].sub) is None:
            if base[0].operator:
                self._place_limits(base[0], r"\limits")
            if base[0].operator or base[0].tex.startswith(r"\overbrace" if over else r"\underbrace"):
                attach(base, "^" if over else "_", script)
                return base
        if not script:
            return base
        atom = command(token, script, base)
        atom.printed = printed(base) + printed(script)
        return [atom]

    def _operator(self, token: str) -> list[Atom]:
        star = "*" if token == r"\operatorname" and self.tokens.accept("*") else ""
        row = trimmed(self._argument())
        if not row or (len(row) == 1 and row[0].operator):
            return row
        name = printed(row)
        if token == r"\operatorname" or all(atom.font in (r"\mathrm", r"\text") or atom.is_space for atom in row):
            if "\\" + name in symbols.FUNCTIONS:
                return [self._symbol("\\" + name)]
            for atom in row:
                if atom.font == r"\mathrm" or (atom.font == r"\text" and atom.tex.isalnum()):
                    atom.font = ""
            token = r"\operatorname" + (star if token == r"\operatorname" else "*")
        atom = command(token, row)
        atom.operator = True
        return [atom]

    def _substack(self, token: str) -> list[Atom]:
        if not self.tokens.accept("{"):
            return self._missing_argument()
        grid = [row for row in self._grid() if any(row)]
        if not self.tokens.accept("}") or any(len(row) > 1 for row in grid):
            self.tokens.fail(r"unbalanced \substack")
        return [Atom(f"{token}{{{spell_rows(grid)}}}", grid_printed(grid))]

    def _delimiter(self, token: str) -> str:
        if token == "{":
            self.tokens.put_back(token)
            token = self.tokens.verbatim().strip() or "."
        token = symbols.SPELLING.get(token, token)
        token = {"<": r"\langle", ">": r"\rangle", r"\mid": "|", r"\parallel": r"\|"}.get(token, token)
        if token not in symbols.DELIMITERS:
            self.tokens.fail(f"{token or 'nothing'} is not a delimiter")
        return token

    def _sized(self, token: str) -> list[Atom]:
        delimiter = self._delimiter(self.tokens.take())
        return [] if delimiter == "." else [Atom(token + delimiter, delimiter_character(delimiter))]

    def _middle(self, token: str) -> list[Atom]:
        """Outside a pair of fences KaTeX refuses it, so `_fence` alone gives it its command."""
        delimiter = self._delimiter(self.tokens.take())
        return [] if delimiter == "." else [_Middle(delimiter, delimiter_character(delimiter))]

    def _left(self, token: str) -> list[Atom]:
        opening = self._delimiter(self.tokens.take())
        row = self._row()
        if not self.tokens.accept(r"\right"):
            self.tokens.fail(r"unbalanced \left")
            return [self._fence(opening, row, ".")]
        closing = self._delimiter(self.tokens.take())
        return row if opening == closing == "." else [self._fence(opening, row, closing)]

    def _fence(self, opening: str, row: list[Atom], closing: str) -> Atom:
        opening, closing, row = self._delimiter(opening), self._delimiter(closing), trimmed(row)
        for atom in row:
            if isinstance(atom, _Middle) and not atom.font and not atom.scripted:
                atom.tex = r"\middle" + atom.tex
        return Atom(
            fenced(opening, spell(row), closing, single=len(row) == 1),
            delimiter_character(opening) + printed(row) + delimiter_character(closing),
        )

    def _environment(self, token: str) -> list[Atom]:
        name = self.tokens.verbatim()
        kind = name.removesuffix("*")
        if kind not in ENVIRONMENTS:
            self.tokens.fail(f"unknown environment {name}")
        if kind in ("array", "aligned", "alignedat", "gathered") or name.endswith("matrix*"):
            self.tokens.skip_option("[tbclr]?")
        columns = self.tokens.verbatim() if kind in ("array", "darray", "subarray", "alignat", "alignedat") else ""
        grid = self._grid()
        if not self.tokens.accept(r"\end") or self.tokens.verbatim() != name:
            self.tokens.fail(f"unbalanced environment {name}")
        if kind == "eqnarray":
            grid = [[row[0], [atom for cell in row[1:] for atom in cell]] if len(row) > 1 else row for row in grid]
        if kind == "subarray" and any(len(row) > 1 for row in grid):
            kind = "array"
        row = grid_atoms(ENVIRONMENTS.get(kind, kind), grid, columns)
        if row and (fences := symbols.ENVIRONMENT_FENCES.get(ENVIRONMENTS.get(kind, ""))):
            row[0].printed = fences[0] + row[0].printed + fences[1]
        return row


class _Middle(Atom):
    """A delimiter that was given with `\\middle`."""

    __slots__ = ()


_HANDLERS: dict[str, Callable[[Parser, str], list[Atom]]] = {
    **dict.fromkeys(symbols.MATH_FONTS, Parser._font),
    **dict.fromkeys(symbols.TEXT_FONTS, Parser._text),
    **dict.fromkeys(symbols.TEXT_ACCENTS, Parser._text_accent),
    **dict.fromkeys((*symbols.TRANSPARENT, r"\textcolor", r"\raisebox", r"\scalebox"), Parser._transparent),
    **dict.fromkeys(symbols.SILENT_WITH_ARGUMENT, Parser._discard),
    **dict.fromkeys(symbols.SIZED, Parser._sized),
    **dict.fromkeys((r"\hspace", r"\hskip", r"\mskip", r"\mspace", r"\kern", r"\mkern"), Parser._space),
    **dict.fromkeys((r"\phantom", r"\hphantom"), Parser._phantom),
    **dict.fromkeys((r"\sqrt", *symbols.ARROWS), Parser._optional_argument),
    **dict.fromkeys(symbols.ENCLOSING, Parser._enclosing),
    **dict.fromkeys((r"\frac", r"\binom"), Parser._fraction),
    **dict.fromkeys((r"\overset", r"\underset"), Parser._over_or_under),
    **dict.fromkeys((r"\operatorname", r"\mathop"), Parser._operator),
    r"\fbox": Parser._frame,
    r"\genfrac": Parser._general_fraction,
    r"\substack": Parser._substack,
    r"\dots": Parser._dots,
    r"\not": Parser._not,
    r"\tag": Parser._tag,
    r"\left": Parser._left,
    r"\middle": Parser._middle,
    r"\begin": Parser._environment,
}
