"""Formulas as MathML that is safe to put in a page."""

import re
from functools import lru_cache

import nh3
from markupsafe import Markup
from math_core import LatexError, LatexToMathML

# The converter recurses in native code, where a formula nested many thousand deep overflows the stack.
_MOST_NESTING_MARKS = 1500
# A short macro can expand to such a formula. No label defines one.
_DEFINITION = re.compile(r"\\(?:[gex]?def|let|(?:new|renew|provide)command)(?![A-Za-z])")

_ELEMENTS = (
    "math menclose merror mfrac mi mmultiscripts mn mo mover mpadded mphantom mprescripts mroot mrow mspace msqrt "
    "mstyle msub msubsup msup mtable mtd mtext mtr munder munderover"
)
_ATTRIBUTES = (
    "accent accentunder columnspan depth display displaystyle fence form height largeop linethickness lspace "
    "mathvariant maxsize minsize movablelimits notation rspace scriptlevel stretchy style symmetric voffset width"
)
_STYLES = "border-bottom border-left border-right border-top justify-items padding-left padding-right text-align"

_converter = LatexToMathML(fancy_error=False, allow_unreliable_rendering=True)
_cleaner = nh3.Cleaner(
    tags=set(_ELEMENTS.split()),
    attributes={"*": set(_ATTRIBUTES.split())},
    filter_style_properties=set(_STYLES.split()),
)


@lru_cache(maxsize=4096)
def formula_html(tex: str, *, display: bool = False) -> Markup:
    """MathML, or the TeX itself where it cannot be converted."""
    if sum(map(tex.count, "{\\^_")) > _MOST_NESTING_MARKS:
        return _as_tex(tex, "Too long to draw")
    if _DEFINITION.search(tex):
        return _as_tex(tex, "Macros are not expanded")
    try:
        return clean_mathml(_converter.convert_with_local_state(tex, displaystyle=display))
    except (LatexError, UnicodeError) as error:
        return _as_tex(tex, str(error))


def clean_mathml(mathml: str) -> Markup:
    """Only the elements and attributes that lay a formula out. A paper wrote the TeX, so its MathML is not trusted."""
    return Markup(_cleaner.clean(mathml))


def _as_tex(tex: str, why: str) -> Markup:
    return Markup('<code class="tex" title="{}">{}</code>').format(why, tex)
