"""What KaTeX knows, and the one spelling that labels use for each symbol."""

import unicodedata
from pathlib import Path


def _pairs(words: str) -> dict[str, str]:
    return dict(pair.split("=", 1) for pair in words.split())


def _commands(names: str) -> frozenset[str]:
    return frozenset("\\" + name for name in names.split())


def _aliases(groups: dict[str, str]) -> dict[str, str]:
    return {alias: spelling for spelling, names in groups.items() for alias in _commands(names)}


_LINES = Path(__file__).with_name("katex_commands.txt").read_text(encoding="utf-8").splitlines()
_ROWS = [line.split(" ") for line in _LINES if not line.startswith("#")]

KIND = {row[0]: row[1] for row in _ROWS}
"""`symbol`, `delimiter`, `operator`, `text`, or the number of arguments."""

PRINTED = {row[0]: row[2] for row in _ROWS if len(row) > 2}
PRINTED |= {"\\" + char: char for char in "{}#$%&_"}
# KaTeX builds these from pieces, or borrows a neighbour's character.
PRINTED |= _pairs(r"\|=‖ \perp=⊥ \neq=≠ \notin=∉ \colon=: \cdots=⋯ \vdots=⋮ \surd=√ \bmod=mod \ncong=≇")

FUNCTIONS = frozenset(name for name, kind in KIND.items() if kind == "operator" and PRINTED.get(name) == name[1:])
INTEGRALS = _commands("int iint iiint oint oiint oiiint")
TAKES_LIMITS = (
    _commands("det gcd inf lim liminf limsup max min Pr sup")
    | {name for name, kind in KIND.items() if kind == "operator" and len(PRINTED.get(name, "")) == 1} - INTEGRALS
)
"""Operators whose scripts go under and over them in a displayed formula."""

DELIMITERS = {name for name, kind in KIND.items() if kind == "delimiter"} | {*"()[]|/.", r"\{", r"\}", r"\|"}
SIZED = frozenset("\\" + size + side for size in ("big", "Big", "bigg", "Bigg") for side in ("", "l", "r", "m"))

ALIASES = _aliases(
    {
        r"\{": "lbrace textbraceleft",
        r"\}": "rbrace textbraceright",
        "[": "lbrack",
        "]": "rbrack",
        "(": "lparen",
        ")": "rparen",
        "|": "vert lvert rvert textbar",
        r"\|": "Vert lVert rVert",
        "<": "lt",
        ">": "gt",
        "*": "ast",
        ":": "colon",
        ".": "ldotp",
        "/": "slash",
        "'": "rq",
        "`": "lq",
        "\\\\": "cr newline",
        r"\leq": "le",
        r"\geq": "ge",
        r"\neq": "ne",
        r"\rightarrow": "to rarr",
        r"\leftarrow": "gets larr",
        r"\Longrightarrow": "implies",
        r"\Longleftarrow": "impliedby",
        r"\Longleftrightarrow": "iff",
        r"\wedge": "land",
        r"\vee": "lor",
        r"\neg": "lnot",
        r"\ni": "owns",
        r"\in": "isin",
        r"\exists": "exist",
        r"\infty": "infin",
        r"\emptyset": "empty",
        r"\langle": "lang",
        r"\rangle": "rang",
        r"\dagger": "dag",
        r"\ddagger": "ddag",
        r"\square": "Box",
        r"\lozenge": "Diamond",
        r"\bowtie": "Join",
        r"\vartriangleleft": "lhd",
        r"\vartriangleright": "rhd",
        r"\trianglelefteq": "unlhd",
        r"\trianglerighteq": "unrhd",
        r"\rightsquigarrow": "leadsto",
        r"\coloneqq": "colonequals",
        r"\cdot": "cdotp sdot",
        r"\ldots": "dotsc dotso mathellipsis hdots",
        r"\cdots": "dotsb dotsm dotsi",
        r"\int": "intop",
        r"\frac": "dfrac tfrac",
        r"\binom": "dbinom tbinom",
        r"\overset": "stackrel",
        r"\underline": "underbar",
        r"\boldsymbol": "bm pmb varvec mathbfit",
        r"\mathbf": "bold",
        r"\mathbb": "Bbb mathbbm mathds",
        r"\mathfrak": "frak",
        r"\mathrm": "mathup",
        r"\text": "mbox hbox textrm textnormal textup textmd textsc llap rlap clap",
        r"\textit": "emph textsl",
        r"\,": "thinspace",
        r"\:": "> medspace",
        r"\;": "thickspace",
        r"\!": "negthinspace negmedspace negthickspace",
        "\\ ": "space nobreakspace enspace enskip",
        "°": "degree textdegree",
        "Å": "AA",
        "å": "aa",
        "ℝ": "R reals Reals",
        "ℕ": "N natnums",
        "ℤ": "Z",
        "ℂ": "Complex cnums",
    }
)
ALIASES |= {"~": "\\ ", "\\\n": "\\ ", "\\\t": "\\ ", "\\\r": "\\ "}
_GREEK = [name for name, char in PRINTED.items() if len(char) == 1 and "Α" <= char <= "Ͽ"]
ALIASES |= {"\\up" + name[1:]: name for name in _GREEK}
ALIASES |= {"\\Up" + name[1:].lower(): name for name in _GREEK if name[1].isupper()}

SPELLING = {
    char: name
    for name, char in sorted(PRINTED.items(), key=lambda item: -len(item[0]))
    if len(char) == 1 and not char.isascii() and KIND.get(name) != "text" and name not in ALIASES
}
"""The maths-mode spelling of a character: the shortest command that prints it, unless chosen below."""
SPELLING |= _pairs(
    r"""−=- ‐=- ‑=- ∗=* ∕=/ ⁄=/ ∶=: ;=; ’=' ∣=\mid ∥=\parallel ‖=\| ·=\cdot ⋅=\cdot •=\bullet ∙=\bullet ◦=\circ
    〈=\langle 〉=\rangle ⟨=\langle ⟩=\rangle ⊥=\perp ∅=\emptyset ℏ=\hbar ħ=\hbar µ=\mu ∆=\Delta △=\triangle
    ∼=\sim ˜=\sim ≈=\approx ∝=\propto ∖=\setminus ∫=\int ⊨=\models ≔=\coloneqq …=\ldots ⋯=\cdots ℵ=\aleph
    ℜ=\Re ℑ=\Im ℘=\wp ⇒=\Rightarrow ⇐=\Leftarrow ⇔=\Leftrightarrow ↔=\leftrightarrow ↑=\uparrow ↓=\downarrow
    ⇑=\Uparrow ⇓=\Downarrow ±=\pm ⊂=\subset ⊆=\subseteq ⊇=\supseteq ‡=\ddagger ♣=\clubsuit ♠=\spadesuit
    ♡=\heartsuit ♢=\diamondsuit §=\S ϑ=\vartheta ϒ=\Upsilon ı=\imath ȷ=\jmath ⨯=\times ⫽=\parallel ℎ=h ⅆ=d ⅇ=e ⅈ=i
    Α=A Β=B Ε=E Ζ=Z Η=H Ι=I Κ=K Μ=M Ν=N Ο=O Ρ=P Τ=T Χ=X ο=o ▷=\triangleright ◁=\triangleleft ′=\prime"""
)
SPELLING |= {"\u2329": r"\langle", "\u232a": r"\rangle", "\u3008": r"\langle", "\u3009": r"\rangle"}
SPELLING |= {"\u2126": r"\Omega", "\u037e": ";"}

ARROWS = {
    name: PRINTED.get("\\" + name[2:], "=")
    for name, kind in KIND.items()
    if kind == "1" and name.startswith(r"\x") and name != r"\xcancel"
}
"""The arrows that stretch under their argument, and the character of each."""

ENCLOSING = {
    r"\pmod": "(mod{})",
    r"\pod": "({})",
    r"\mod": "mod{}",
    r"\bra": "⟨{}|",
    r"\ket": "|{}⟩",
    r"\braket": "⟨{}⟩",
    r"\Bra": "⟨{}|",
    r"\Ket": "|{}⟩",
}
ENVIRONMENT_FENCES = {
    "pmatrix": ("(", ")"),
    "bmatrix": ("[", "]"),
    "Bmatrix": ("{", "}"),
    "vmatrix": ("|", "|"),
    "Vmatrix": ("‖", "‖"),
    "cases": ("{", ""),
    "rcases": ("", "}"),
}

NEGATED = _pairs(r"\in=\notin \mid=\nmid \exists=\nexists") | {"=": r"\neq"}

ACCENTS = {
    r"\hat": "\u0302",
    r"\tilde": "\u0303",
    r"\bar": "\u0304",
    r"\breve": "\u0306",
    r"\dot": "\u0307",
    r"\ddot": "\u0308",
    r"\dddot": "\u20db",
    r"\mathring": "\u030a",
    r"\check": "\u030c",
    r"\acute": "\u0301",
    r"\grave": "\u0300",
    r"\vec": "\u20d7",
}
ACCENT_OF_MARK = {mark: name for name, mark in ACCENTS.items()} | {"\u0305": r"\bar"}
TEXT_ACCENTS = {
    "\\" + name: mark
    for name, mark in zip(
        "`'^~=u.\"rHvck", "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328", strict=True
    )
}

MATH_FONTS = _commands("mathrm mathit mathbf mathbb mathcal mathscr mathfrak mathsf mathtt boldsymbol")
TEXT_FONTS = _commands("text textbf textit textsf texttt")
MATH_SWITCHES = _pairs(
    r"""\rm=\mathrm \it=\mathit \bf=\mathbf \cal=\mathcal \sf=\mathsf \tt=\mathtt \boldmath=\boldsymbol"""
)
TEXT_SWITCHES = _pairs(
    r"""\rm=\text \sc=\text \normalfont=\text \upshape=\text \scshape=\text \rmfamily=\text \it=\textit \em=\textit
    \itshape=\textit \bf=\textbf \bfseries=\textbf \sf=\textsf \sffamily=\textsf \tt=\texttt \ttfamily=\texttt"""
)

SILENT = _commands(
    """displaystyle textstyle scriptstyle scriptscriptstyle tiny sixptsize scriptsize footnotesize small normalsize
    large Large LARGE huge Huge nonumber notag relax protect nobreak allowbreak displaybreak mathstrut strut hfill
    hfil noindent unboldmath xspace qedhere / -"""
)
"""They change size, numbering or line breaks, and print nothing."""
SILENT_WITH_ARGUMENT = _commands("label color vphantom vspace noalign cellcolor")
TRANSPARENT = _commands(
    "ensuremath mathnormal mathord mathinner mathopen mathclose mathpunct mathbin mathrel smash lefteqn vcenter "
    "mathclap mathllap mathrlap shoveleft shoveright"
)
"""They only adjust the room around their argument."""

SPACES = {r"\!": -0.167, "": 0.0, r"\,": 0.167, r"\:": 0.222, r"\;": 0.278, "\\ ": 0.4, r"\quad": 1.0, r"\qquad": 2.0}
"""Widths in ems."""
_EMS = {"em": 1, "ex": 0.43, "mu": 1 / 18, "pt": 0.1, "bp": 0.1, "px": 0.075, "pc": 1.2, "mm": 0.285, "cm": 2.85}
_EMS["in"] = 7.2
LENGTH = r"([-+]?(?:\d+\.?\d*|\.\d+))\s*(" + "|".join(_EMS) + ")"

INVISIBLE = frozenset("\u00ad\u034f\u200b\u200c\u200d\u2060\u2061\u2062\u2063\u2064\ufe00\ufe0e\ufe0f\ufeff")

_ALPHABETS = {
    "DOUBLE-STRUCK": r"\mathbb",
    "FRAKTUR": r"\mathfrak",
    "BLACK-LETTER": r"\mathfrak",
    "SCRIPT": r"\mathcal",
    "SANS-SERIF": r"\mathsf",
    "MONOSPACE": r"\mathtt",
    "BOLD ITALIC": r"\boldsymbol",
    "BOLD": r"\mathbf",
}


def nearest_space(amount: str, unit: str) -> str:
    ems = max(-1.0, min(2.0, float(amount) * _EMS[unit]))
    return min(SPACES, key=lambda name: abs(SPACES[name] - ems))


def styled_letter(char: str) -> tuple[str, str] | None:
    """The font command and plain letter of a character such as 𝐱 or ℝ. Maths italic needs no command."""
    decomposition = unicodedata.decomposition(char)
    if not decomposition.startswith("<font>"):
        return None
    letter = chr(int(decomposition.split()[1], 16))
    name = unicodedata.name(char)
    font = next((command for words, command in _ALPHABETS.items() if words in name), "")
    # \mathbf leaves small Greek letters light.
    if font == r"\mathbf" and not (letter.isascii() or letter.isupper()):
        font = r"\boldsymbol"
    return font, letter
