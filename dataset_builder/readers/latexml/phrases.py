"""Elements that stand inside a line: formulas, links, citations, labels and images."""

from lxml.etree import _Element as Element

from dataset_builder.document import Picture, Style, Text, Unreadable
from dataset_builder.readers.formula import read_formula
from dataset_builder.readers.latexml.elements import all_text, classes, has_class
from dataset_builder.readers.latexml.walker import LINE_BREAK, SPACE, Context, ElementReader, Walker

_WEB_LINKS = frozenset(("ltx_url", "ltx_href", "ltx_nolink", "ltx_bib_external"))
_ADDRESS_FIELDS = ("position", "institution", "department", "streetaddress", "city", "state", "postcode", "country")


def _formula(walker: Walker, element: Element, context: Context) -> None:
    display = element.get("display") == "block"
    if element.tag == "math":
        math = read_formula(element, element.get("alttext"), display=display)
    # Without MathML, LaTeXML gives the TeX as an image's description, or as text.
    elif tex := element.get("alt") or "".join(element.itertext()):
        math = read_formula(None, tex, display=display)
    else:
        walker.runs.append(Unreadable("formula"))
        return
    walker.runs.append(math if math.tex or math.fault else SPACE)


def _reference(walker: Walker, element: Element, context: Context) -> None:
    target = element.get("href", "#")
    if "#" in target and _WEB_LINKS.isdisjoint(classes(element)):
        _generated(walker, element, context)
    else:
        walker.children(element, context._replace(style=context.style & ~Style.CODE, in_link=True))


def _generated(walker: Walker, element: Element, context: Context) -> None:
    walker.children(element, context._replace(generated=True))


def _undefined_macro(walker: Walker, element: Element, context: Context) -> None:
    walker.unknown[all_text(element) or "ltx_ERROR"] += 1


def _picture(walker: Walker, element: Element, context: Context) -> None:
    walker.deferred.append(Picture(part=context.part, floating=context.floating))


def _box(walker: Walker, element: Element, context: Context) -> None:
    """A box of plain lines stays in the paragraph that it interrupts."""
    if walker.runs and context.floating is None and len(element) and all(has_class(line, "ltx_p") for line in element):
        walker.runs += walker.gather(element, context)
    else:
        walker.children(element, context)


def _inline_code(walker: Walker, element: Element, context: Context) -> None:
    walker.children(element, context._replace(style=context.style | Style.CODE))


def _logo(walker: Walker, element: Element, context: Context) -> None:
    """The logos are set in capitals, moved up and down."""
    walker.text(all_text(element).replace("A", "a").replace("E", "e"), context)


def _address_field(walker: Walker, element: Element, context: Context) -> None:
    """The document class supplies the punctuation between fields."""
    if element.getprevious() is not None:
        walker.runs.append(Text(", ", generated=True))
    walker.children(element, context)


def _spaced(walker: Walker, element: Element, context: Context) -> None:
    walker.runs.append(SPACE)
    walker.children(element, context)
    walker.runs.append(SPACE)


def _line_break(walker: Walker, element: Element, context: Context) -> None:
    walker.runs.append(LINE_BREAK)


READERS: dict[str, ElementReader] = {
    **dict.fromkeys(("math", "ltx_Math"), _formula),
    **dict.fromkeys(("ltx_cite", "ltx_tag"), _generated),
    **dict.fromkeys(("ltx_graphics", "ltx_picture", "img", "svg", "object"), _picture),
    **dict.fromkeys(("ltx_inline-block", "ltx_inline-para", "ltx_inline-logical-block"), _box),
    **dict.fromkeys(("ltx_LaTeX_logo", "ltx_TeX_logo"), _logo),
    **dict.fromkeys(("ltx_td", "td", "th", "ltx_eqn_cell", "ltx_bibblock", "ltx_rule"), _spaced),
    **dict.fromkeys(("ltx_break", "br", "hr"), _line_break),
    **{f"ltx_affiliation_{field}": _address_field for field in _ADDRESS_FIELDS},
    "ltx_lstlisting": _inline_code,
    "ltx_ref": _reference,
    "ltx_ERROR": _undefined_macro,
}
