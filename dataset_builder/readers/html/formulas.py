"""Find the formula in an element: MathML, or what KaTeX, MathJax, pandoc, Sphinx or MediaWiki made of one."""

from bs4 import Tag
from lxml import etree

from dataset_builder.document import Equation, Inline, Unreadable
from dataset_builder.markup.tex import numbered_rows
from dataset_builder.readers.formula import read_equations, read_formula
from dataset_builder.readers.html.elements import classes
from dataset_builder.readers.loose.formulas import displayed_formula, inline_formula
from dataset_builder.readers.loose.islands import PLACEHOLDER

_RENDERINGS = {"katex", "katex-display", "mwe-math-element"}
_DISPLAYED = {"display", "katex-display", "mwe-math-element-block"}
_TEX_IMAGES = {"math", "latex", "tex"}
_DELIMITERS = ((r"\(", r"\)"), (r"\[", r"\]"), ("$$", "$$"), ("$", "$"))


def formula_in(tag: Tag) -> list[Inline | Equation] | None:
    """None if the element is no formula. Only a displayed one is an `Equation`."""
    names = classes(tag)
    display = bool(names & _DISPLAYED) or tag.get("display") in ("block", "true")
    if _is_mathml(tag):
        return _from_mathml(tag, display=display)
    if tag.name == "script" and (kind := str(tag.get("type", ""))).startswith("math/tex"):
        return _from_tex(tag.string or "", display="display" in kind)
    if tag.name == "mjx-container" or names & _RENDERINGS:
        mathml = tag.find(_is_mathml)
        return _from_mathml(mathml, display=display) if mathml else [Unreadable("formula")]
    if any(name.startswith(("MathJax", "MJXc-")) for name in names):
        return []  # MathJax 2 keeps the source in a script after its rendering
    if tag.name == "img" and names & _TEX_IMAGES:
        tex = str(tag.get("alt", ""))
        return _from_tex(tex, display=display) if tex.strip() else [Unreadable("formula")]
    if "math" in names and not tag.find(True) and not PLACEHOLDER.search(text := tag.get_text().strip()):
        return _from_tex(text, display=display or tag.name == "div")
    return None


def _is_mathml(tag: Tag) -> bool:
    return tag.name.rpartition(":")[2] == "math"


def _from_mathml(tag: Tag, *, display: bool) -> list[Inline | Equation]:
    mathml = etree.HTML(f"<div>{tag}</div>")[0][0][0]
    annotation = tag.find("annotation", encoding="application/x-tex")
    tex = annotation.get_text() if annotation else None
    return [*read_equations(mathml, tex)] if display or tag.get("display") == "block" else [read_formula(mathml, tex)]


def _from_tex(tex: str, *, display: bool) -> list[Inline | Equation]:
    for opener, closer in _DELIMITERS:
        if tex.startswith(opener) and tex.endswith(closer):
            tex, display = tex[len(opener) : -len(closer)], display or opener in (r"\[", "$$")
            break
    return [*(numbered_rows(tex) or [displayed_formula(tex)])] if display else [inline_formula(tex)]
