"""One formula, from its TeX, its MathML, or both."""

import re
from dataclasses import replace

from lxml.etree import _Element as Element

from dataset_builder.document import Equation, Math
from dataset_builder.markup.tex import numbered_rows, read_tex
from dataset_builder.readers.mathml import MathMLError, children, local_name, mathml_to_tex

# Letters, digits and dashes, without the modifier letters that serve as accents.
_COUNTED = re.compile(r"[^\W_\u02b0-\u02ff]|–")
_UNPRINTED = ("annotation", "annotation-xml", "mphantom")
_TEX_ENCODINGS = ("application/x-tex", "application/x-latex", "tex", "latex")


def read_formula(mathml: Element | None, tex: str | None, *, display: bool = False) -> Math:
    """The author's TeX where it is sound, otherwise TeX made from the MathML."""
    tex = tex or _annotated_tex(mathml)
    written = read_tex(tex, display=display).math
    if mathml is None or (written.tex and not written.fault and not _disputes(mathml, written)):
        return written
    try:
        converted = read_tex(mathml_to_tex(mathml), display=display).math
    except MathMLError as error:
        if written.tex:
            return replace(written, fault=written.fault or str(error))
        return Math(r"\ldots", "".join("".join(mathml.itertext()).split()), str(error))
    return written if written.tex and (converted.fault or not converted.tex) else converted


def read_equations(mathml: Element | None, tex: str | None) -> list[Equation]:
    """A displayed formula, as one equation for each row that the formula itself numbers."""
    if rows := numbered_rows(tex or "") or _labelled_rows(mathml):
        return rows
    return [Equation(read_formula(mathml, tex, display=True), read_tex(tex or "", display=True).tag)]


def _disputes(mathml: Element, written: Math) -> bool:
    """Whether the MathML marks an error, or prints more: LaTeXML's TeX lacks the dash in a range of quantities."""
    if next(mathml.iter("{*}merror", "mml:merror", "m:merror"), None) is not None:
        return True
    text = "".join(mathml.itertext())
    if _count(text) <= _count(written.visible):
        return False
    hidden = (element for element in mathml.iter() if local_name(element) in _UNPRINTED)
    return _count(text) - sum(_count("".join(element.itertext())) for element in hidden) > _count(written.visible)


def _count(text: str) -> int:
    return len(_COUNTED.findall(text))


def _annotated_tex(mathml: Element | None) -> str:
    """The TeX that annotates the whole formula."""
    outer = children(mathml) if mathml is not None else []
    if len(outer) == 1 and local_name(outer[0]) == "semantics":
        for child in children(outer[0]):
            if local_name(child) == "annotation" and child.get("encoding", "").lower() in _TEX_ENCODINGS:
                return child.text or ""
    return ""


def _labelled_rows(element: Element | None) -> list[Equation]:
    while element is not None and local_name(element) in ("math", "mrow", "mstyle", "semantics"):
        inner = [child for child in children(element) if not local_name(child).startswith("annotation")]
        element = inner[0] if len(inner) == 1 else None
    rows = children(element) if element is not None and local_name(element) == "mtable" else []
    numbers = [
        "".join("".join(children(row)[0].itertext()).split())
        if local_name(row) == "mlabeledtr" and children(row)
        else ""
        for row in rows
    ]
    if not any(numbers):
        return []
    return [
        Equation(read_formula(row, None, display=True), number.removeprefix("(").removesuffix(")") or None)
        for row, number in zip(rows, numbers, strict=True)
    ]
