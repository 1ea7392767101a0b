"""Pick a formula's readable form from among its alternatives."""

from itertools import zip_longest

from lxml.etree import _Element as Element

from dataset_builder.document import Equation
from dataset_builder.readers.formula import read_equations, read_formula
from dataset_builder.readers.jats.vocabulary import text_of

FORMS = ("math", "tex-math")
IMAGES = ("graphic", "inline-graphic")


def forms(holder: Element) -> list[tuple[Element | None, str | None]]:
    """The MathML and TeX of each formula that is a child of the element, or of the element itself."""
    children = [holder] if holder.tag in FORMS else list(holder)
    mathml = [child for child in children if child.tag == "math"]
    tex = ["".join(child.itertext()) for child in children if child.tag == "tex-math"]
    if mathml and tex and len(mathml) != len(tex):
        tex = []
    pairs = list(zip_longest(mathml, tex))
    return pairs[:1] if holder.tag == "alternatives" else pairs


def equations(formula: Element) -> list[Equation]:
    """The rows of a `disp-formula` that holds only maths and punctuation. Otherwise none."""
    holders = [formula, *formula.iterchildren("alternatives")]
    if any(child.tag not in _BESIDE_MATHS for child in formula):
        return []
    loose = "".join(((formula.text or "") + "".join(child.tail or "" for child in formula)).split())
    if loose.strip(".,;:"):
        return []
    rows = [row for holder in holders for pair in forms(holder) for row in read_equations(*pair) if row.math.tex]
    if not rows:
        return []
    math = rows[-1].math
    if loose and not math.fault:
        math = read_formula(None, math.tex + loose, display=True)
    tag = rows[-1].tag if len(rows) > 1 and rows[-1].tag else number(formula) or rows[-1].tag
    return [*rows[:-1], Equation(math, tag)]


def number(formula: Element) -> str:
    label = text_of(formula.find("label"))
    return label[1:-1].strip() if label[:1] + label[-1:] in ("()", "[]") else label


_BESIDE_MATHS = {*FORMS, *IMAGES, "alternatives", "label", "object-id", "alt-text", "long-desc", "textual-form"}
