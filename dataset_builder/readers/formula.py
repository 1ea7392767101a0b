"""One formula, from its TeX, its MathML, or both."""

from __future__ import annotations

from dataclasses import replace

from lxml.etree import _Element as Element

from dataset_builder.document import Math
from dataset_builder.markup.tex import read_tex
from dataset_builder.readers.mathml import MathMLError, mathml_to_tex


def read_formula(mathml: Element | None, tex: str | None, *, display: bool = False) -> Math:
    """The author's TeX where it is sound, otherwise TeX made from the MathML."""
    written = read_tex(tex, display=display).math if tex and not tex.isspace() else None
    if mathml is None:
        return written or Math("")
    if written and not written.fault:
        return written
    try:
        converted = read_tex(mathml_to_tex(mathml), display=display).math
    except MathMLError as error:
        text = "".join("".join(mathml.itertext()).split())
        return replace(written or Math(r"\ldots", text), fault=str(error))
    return written if written and converted.fault else converted
