"""Presentation MathML to TeX. `markup.tex` then gives it the same spelling as a formula that came as TeX."""

import re
import unicodedata
from collections.abc import Callable
from itertools import pairwise

from lxml.etree import XPath
from lxml.etree import _Element as Element

from dataset_builder.markup import tex_symbols as symbols

MAX_DEPTH = 60
TOKENS = frozenset({"mi", "mn", "mo", "mtext", "ms"})
SILENT = frozenset({"annotation", "annotation-xml", "none", "mprescripts", "maligngroup", "malignmark"})

_MATH_ESCAPES = str.maketrans(
    {char: "\\" + char for char in "{}#$%&_ "}
    | {"\\": r"\backslash ", "^": r"\text{\textasciicircum}", "~": r"\sim ", '"': "''"}
)
_TEXT_ESCAPES = str.maketrans(
    {char: "\\" + char for char in "{}#$%&_"}
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
)
_MATH_FONTS = {
    "normal": r"\mathrm",
    "italic": r"\mathit",
    "bold": r"\mathbf",
    "bold-italic": r"\boldsymbol",
    "double-struck": r"\mathbb",
    "script": r"\mathcal",
    "bold-script": r"\mathcal",
    "fraktur": r"\mathfrak",
    "bold-fraktur": r"\mathfrak",
    "sans-serif": r"\mathsf",
    "bold-sans-serif": r"\mathsf",
    "sans-serif-italic": r"\mathsf",
    "sans-serif-bold-italic": r"\mathsf",
    "monospace": r"\mathtt",
}
_TEXT_FONTS = {
    "bold": r"\textbf",
    "bold-italic": r"\textbf",
    "italic": r"\textit",
    "sans-serif": r"\textsf",
    "monospace": r"\texttt",
}


def _by_character(groups: dict[str, tuple[str, str]]) -> dict[str, tuple[str, str]]:
    return {char: commands for chars, commands in groups.items() for char in chars}


# The command for one letter, and for anything wider.
OVER_MARKS = _by_character(
    {
        "^ˆ\u0302": (r"\hat", r"\widehat"),
        "~˜∼\u0303": (r"\tilde", r"\widetilde"),
        "¯‾ˉ-−–—―_\u0304\u0305\u0332": (r"\bar", r"\overline"),
        "→⟶⇀\u20d7\u20d1": (r"\vec", r"\overrightarrow"),
        "←⟵\u20d6": (r"\overleftarrow", r"\overleftarrow"),
        "↔\u20e1": (r"\overleftrightarrow", r"\overleftrightarrow"),
        "˙.·⋅\u0307": (r"\dot", r"\dot"),
        "¨\u0308": (r"\ddot", r"\ddot"),
        "\u20db": (r"\dddot", r"\dddot"),
        "ˇ\u030c": (r"\check", r"\widecheck"),
        "˘\u0306": (r"\breve", r"\breve"),
        "´ˊ\u0301": (r"\acute", r"\acute"),
        "`ˋ\u0300": (r"\grave", r"\grave"),
        "˚\u030a": (r"\mathring", r"\mathring"),
        "⏞︷": (r"\overbrace", r"\overbrace"),
        "⏜⌢": (r"\overgroup", r"\overgroup"),
    }
) | {"..": (r"\ddot", r"\ddot")}
UNDER_MARKS = _by_character(
    {
        "_¯‾-−–—―\u0331\u0332": (r"\underline", r"\underline"),
        "~˜\u0330": (r"\utilde", r"\utilde"),
        "→": (r"\underrightarrow", r"\underrightarrow"),
        "←": (r"\underleftarrow", r"\underleftarrow"),
        "⏟︸": (r"\underbrace", r"\underbrace"),
    }
)
_ARROWS = {
    "→": r"\xrightarrow",
    "⟶": r"\xrightarrow",
    "←": r"\xleftarrow",
    "⟵": r"\xleftarrow",
    "⇌": r"\xrightleftharpoons",
}
_ENCLOSURES = {
    "box": r"\boxed",
    "roundedbox": r"\boxed",
    "top": r"\overline",
    "bottom": r"\underline",
    "radical": r"\sqrt",
    "updiagonalstrike": r"\cancel",
    "downdiagonalstrike": r"\bcancel",
}
_NAMED_SPACES = {
    "verythinmathspace": r"\,",
    "thinmathspace": r"\,",
    "mediummathspace": r"\:",
    "thickmathspace": r"\;",
    "verythickmathspace": r"\;",
    "veryverythickmathspace": r"\;",
    "negativethinmathspace": r"\!",
}
_OPENING = frozenset("([{⟨\u2329\u3008⌊⌈")
_CLOSING = frozenset(")]}⟩\u232a\u3009⌋⌉")
_BARS = frozenset("|∣‖∥")
_FENCES = _OPENING | _CLOSING | _BARS
_TALL = re.compile(r"\\(?:frac|binom|begin|genfrac)|[∑∏∫∮⋃⋂]")
_ARITHMETIC = re.compile(r"[-+=<>/().,0-9]+")
_XML_SPACE = re.compile(r"[ \t\r\n]+")
_FUNCTION_APPLICATION = "\u2061"


_is_too_deep = XPath(f"boolean(.{'/*' * MAX_DEPTH})")


class MathMLError(Exception):
    """The MathML cannot be trusted to say what is printed."""


def local_name(element: Element) -> str:
    """Without a namespace, or the prefix that an HTML parser leaves. Comments have no name."""
    tag = element.tag
    return tag.rpartition("}")[2].rpartition(":")[2] if isinstance(tag, str) else ""


def children(element: Element) -> list[Element]:
    return [child for child in element if isinstance(child.tag, str)]


def token_text(element: Element) -> str:
    return "".join(element.itertext()) if len(element) else element.text or ""


def mark(element: Element) -> str:
    """The text of a lone token, through any rows around it."""
    while local_name(element) in ("mrow", "mstyle") and len(inner := children(element)) == 1:
        element = inner[0]
    return token_text(element).strip() if local_name(element) in TOKENS else ""


def fences(element: Element) -> tuple[str, list[str], str]:
    """What `mfenced` prints: its opening, what follows each child, and its closing."""
    given = "".join(element.get("separators", ",").split())
    items = children(element)
    separators = [
        # Converters forget to switch the default comma off around an operator, where no print has one.
        given[min(index, len(given) - 1)]
        if given and ("separators" in element.attrib or not any(map(_is_infix, pair)))
        else ""
        for index, pair in enumerate(pairwise(items))
    ]
    return element.get("open", "(").strip(), [*separators, ""][: len(items)], element.get("close", ")").strip()


def _is_infix(element: Element) -> bool:
    return local_name(element) == "mo" and mark(element) not in "…⋯∞"


def mathml_to_tex(element: Element) -> str:
    """Raises `MathMLError` for `merror`, and for elements that are unknown or have the wrong children."""
    if _is_too_deep(element):
        raise MathMLError(f"MathML nested more than {MAX_DEPTH} deep")
    return _convert(element, "")


def _convert(element: Element, variant: str) -> str:
    name = local_name(element)
    if name in SILENT:
        return ""
    if name not in _CONVERTERS:
        raise MathMLError("MathML marks an error" if name == "merror" else f"unknown MathML element {name}")
    return _CONVERTERS[name](element, element.get("mathvariant", variant))


def _operands(element: Element, count: int) -> list[Element]:
    found = children(element)
    if len(found) != count:
        raise MathMLError(f"{local_name(element)} has {len(found)} children, not {count}")
    return found


def _token(element: Element, variant: str) -> str:
    if len(element) and any(local_name(child) not in ("malignmark", "") for child in element):
        raise MathMLError(f"markup inside {local_name(element)}")
    name = local_name(element)
    raw = _XML_SPACE.sub(" ", token_text(element))
    text = unicodedata.normalize("NFC", raw.strip(" "))
    if "\\" + text.strip() in symbols.FUNCTIONS and name != "mtext" and variant in ("", "normal"):
        return f"\\{text.strip()} "
    accented_word = len(text) > 1 and any("À" <= char <= "ž" and char.isalpha() for char in text)
    # Equation editors put numbers, signs and bold letters in mtext too.
    is_maths = _ARITHMETIC.fullmatch(raw) or (len(raw) == 1 and raw.isalpha() and variant not in ("", "normal"))
    if name == "ms" or (name == "mtext" and not is_maths) or accented_word:
        # Publishers rely on the spaces at the ends of text, although MathML says to trim them.
        text = f'"{text}"' if name == "ms" else unicodedata.normalize("NFC", raw)
        if variant in ("double-struck", "script", "fraktur"):
            return f"{_MATH_FONTS[variant]}{{{text.translate(_MATH_ESCAPES)}}}"
        font = _TEXT_FONTS.get(variant, r"\text")
        return f"{font}{{{text.translate(_TEXT_ESCAPES)}}}"
    tex = text.translate(_MATH_ESCAPES)
    if len(text) > 1 and text.isascii() and text.isalpha() and variant in ("", "normal"):
        following = element.getnext()
        if name == "mo" or (following is not None and following.text == _FUNCTION_APPLICATION):
            return f"\\operatorname{{{tex}}}"
    if name == "mo" and not text.isalnum():
        return "|" if text == "∣" and element.get("fence") == "true" else tex
    # A lone letter is italic, and anything else upright, unless a variant says otherwise.
    usual = "italic" if name == "mi" and len(text) == 1 else "normal"
    font = "" if usual == "italic" and variant in ("", usual) else _MATH_FONTS.get(variant or usual, "")
    if font == r"\mathbf" and not text.isascii() and text.islower():
        font = r"\boldsymbol"
    return f"{font}{{{tex}}}" if font else tex


def _row(element: Element, variant: str) -> str:
    if (element.text or "").strip() or any((child.tail or "").strip() for child in element):
        raise MathMLError(f"text directly inside {local_name(element)}")
    items = children(element)
    parts = [_convert(child, variant) for child in items]
    if not _TALL.search("".join(parts)):
        return "".join(parts)
    return _stretch_fences([_stretchy_fence(item) for item in items], parts)


def _stretchy_fence(element: Element) -> str:
    stretches = local_name(element) == "mo" and element.get("stretchy") != "false"
    return text if stretches and (text := mark(element)) in _FENCES else ""


def _stretch_fences(marks: list[str], parts: list[str]) -> str:
    """Pair the fences of a row, and let those around something tall grow."""
    opened: list[tuple[str, list[str]]] = [("", [])]
    for fence, part in zip(marks, parts, strict=True):
        closes = fence == opened[-1][0] if fence in _BARS else fence in _CLOSING and opened[-1][0] in _OPENING
        if closes:
            opening, inner = opened.pop()
            opened[-1][1].append(_fenced(opening, "".join(inner), fence))
        elif fence and fence not in _CLOSING:
            opened.append((fence, []))
        else:
            opened[-1][1].append(part)
    tex = ""
    for opening, inner in reversed(opened):
        tex = "".join(inner) + tex
        is_cases = opening == "{" and tex.startswith(r"\begin")
        tex = _fenced(opening, tex, "") if is_cases else opening.translate(_MATH_ESCAPES) + tex
    return tex


def _fenced(opening: str, body: str, closing: str) -> str:
    if (opening, closing) == ("(", ")") and body.startswith(r"\genfrac") and _is_one_stack(body):
        return body.replace("{}{}", "{(}{)}", 1)
    left, right = (fence.replace("∣", "|").replace("∥", "‖").translate(_MATH_ESCAPES) for fence in (opening, closing))
    if not _TALL.search(body) or not {opening, closing} <= _FENCES | {""}:
        return left + body + right
    return f"\\left{left or '.'}{body}\\right{right or '.'}"


def _is_one_stack(tex: str) -> bool:
    """Whether the text is one `\\genfrac` with its six arguments."""
    depth = groups = 0
    for brace in re.findall(r"\\.|[{}]", tex):
        depth += (brace == "{") - (brace == "}")
        groups += brace == "}" and not depth
    return groups == 6 and tex.endswith("}")


def _mfenced(element: Element, variant: str) -> str:
    opening, separators, closing = fences(element)
    pairs = zip(children(element), separators, strict=True)
    body = "".join(_convert(child, variant) + separator.translate(_MATH_ESCAPES) for child, separator in pairs)
    return _fenced(opening, body, closing)


def _fraction(element: Element, variant: str) -> str:
    above, below = (_convert(child, variant) for child in _operands(element, 2))
    if element.get("bevelled") == "true":
        return f"{above}/{below}"
    unruled = re.fullmatch(r"0*\.?0+[a-z]*", element.get("linethickness", ""))
    return (r"\genfrac{}{}{0pt}{}" if unruled else r"\frac") + f"{{{above}}}{{{below}}}"


def _root(element: Element, variant: str) -> str:
    base, index = (_convert(child, variant) for child in _operands(element, 2))
    return f"\\sqrt[{{{index}}}]{{{base}}}"


def _scripts(element: Element, variant: str) -> str:
    sides = {"msub": "_", "msup": "^", "msubsup": "_^"}[local_name(element)]
    base, *scripts = (_convert(child, variant) for child in _operands(element, len(sides) + 1))
    return f"{{{base}}}" + "".join(f"{side}{{{script}}}" for side, script in zip(sides, scripts, strict=True))


def _multiscripts(element: Element, variant: str) -> str:
    items = children(element)
    split = next((index for index, item in enumerate(items) if local_name(item) == "mprescripts"), len(items))
    parts = [_convert(item, variant) for item in items]

    def pairs(scripts: list[str]) -> str:
        return "{}".join(
            "".join(f"{side}{{{script}}}" for side, script in zip("_^", scripts[at : at + 2], strict=False) if script)
            for at in range(0, len(scripts), 2)
        )

    return f"{{}}{pairs(parts[split + 1 :])}{{{''.join(parts[:1])}}}{pairs(parts[1:split])}"


def _under_over(element: Element, variant: str) -> str:
    sides = {"munder": "_", "mover": "^", "munderover": "_^"}[local_name(element)]
    base, *scripts = _operands(element, len(sides) + 1)
    tex = _convert(base, variant)
    if mark(base) in _ARROWS and mark(scripts[-1]) not in OVER_MARKS and "^" in sides:
        below = f"[{{{_convert(scripts[0], variant)}}}]" if len(scripts) == 2 else ""
        return f"{_ARROWS[mark(base)]}{below}{{{_convert(scripts[-1], variant)}}}"
    if "\\" + mark(base) in symbols.FUNCTIONS:
        tex = f"\\{mark(base)} "
    for side, script in zip(sides, scripts, strict=True):
        if accents := (OVER_MARKS if side == "^" else UNDER_MARKS).get(mark(script)):
            wide = len("".join(token_text(base).split())) > 1
            tex = f"{accents[wide]}{{{tex}}}"
        else:
            command = r"\overset" if side == "^" else r"\underset"
            tex = f"{command}{{{_limit(script, variant)}}}{{{tex}}}"
    return tex


def _limit(element: Element, variant: str) -> str:
    """Limits on several lines are a stack, not a matrix."""
    tex = _convert(element, variant)
    match = re.fullmatch(r"\\begin\{array\}\{c\}(.*)\\end\{array\}", tex)
    return f"\\substack{{{match[1]}}}" if match and r"\begin" not in match[1] else tex


def cells(row: Element) -> list[Element]:
    """A row's cells, without the equation number of a labelled row."""
    name = local_name(row)
    return children(row)[name == "mlabeledtr" :] if name in ("mtr", "mlabeledtr") else [row]


def _table(element: Element, variant: str) -> str:
    rows = children(element)
    grid = [[item for cell in cells(row) for item in _spanned(cell)] for row in rows]
    if any(cell.get("rowspan", "1") != "1" for row in grid for cell in row):
        raise MathMLError("no TeX for a cell that spans rows")
    columns = ""
    for row, items in zip(rows, grid, strict=True):
        inherited = (row.get("columnalign") or element.get("columnalign") or "").split() or ["center"]
        for index in range(len(columns), len(items)):
            alignment = items[index].get("columnalign") or inherited[min(index, len(inherited) - 1)]
            columns += alignment[0] if alignment[0] in "lr" else "c"
    body = r"\\{}".join("&".join(_convert(cell, variant) for cell in row) for row in grid)
    if len(columns) > 1 and columns in ("rl" * len(columns))[: len(columns)]:
        return f"\\begin{{aligned}}{{}}{body}\\end{{aligned}}"
    return f"\\begin{{array}}{{{columns}}}{body}\\end{{array}}"


def _spanned(cell: Element) -> list[Element]:
    span = cell.get("columnspan", "1")
    extra = min(int(span[:3]), 20) - 1 if span.isdecimal() else 0
    return [cell, *(cell.makeelement("mtd") for _ in range(extra))]


def _space(element: Element, variant: str) -> str:
    width = element.get("width", "").strip()
    match = re.fullmatch(symbols.LENGTH, width)
    space = symbols.nearest_space(match[1], match[2]) if match else _NAMED_SPACES.get(width, "")
    return space + " " if space else "\\ " if element.get("linebreak") == "newline" else ""


def _enclose(element: Element, variant: str) -> str:
    tex = _row(element, variant)
    for notation in element.get("notation", "longdiv").split():
        if notation not in _ENCLOSURES:
            raise MathMLError(f"no TeX for the enclosure {notation}")
        tex = f"{_ENCLOSURES[notation]}{{{tex}}}"
    return tex


def _first_child(element: Element, variant: str) -> str:
    return "".join(_convert(child, variant) for child in children(element)[:1])


_CONVERTERS: dict[str, Callable[[Element, str], str]] = {
    **dict.fromkeys(TOKENS, _token),
    **dict.fromkeys(("math", "mrow", "mstyle", "mpadded", "mtd", "mtr", "semantics"), _row),
    **dict.fromkeys(("msub", "msup", "msubsup"), _scripts),
    **dict.fromkeys(("munder", "mover", "munderover"), _under_over),
    "mlabeledtr": lambda row, variant: "".join(_convert(cell, variant) for cell in cells(row)),
    "msqrt": lambda element, variant: f"\\sqrt{{{_row(element, variant)}}}",
    "mphantom": lambda element, variant: r"\ ",
    "maction": _first_child,
    "mmultiscripts": _multiscripts,
    "mfenced": _mfenced,
    "mfrac": _fraction,
    "mroot": _root,
    "mtable": _table,
    "mspace": _space,
    "menclose": _enclose,
}
