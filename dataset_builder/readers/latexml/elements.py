"""Look-ups by class. LaTeXML writes any element as a `span` where HTML allows no block, so tags say little."""

from collections.abc import Iterator

from lxml.etree import _Element as Element

from dataset_builder.readers.tables import span


def classes(element: Element) -> list[str]:
    return element.get("class", "").split()


def has_class(element: Element, name: str) -> bool:
    names = element.get("class", "")
    return name in names and name in names.split()


def class_suffix(element: Element, prefix: str) -> str | None:
    """What follows the prefix in the first class that has it: `footnote` for `ltx_role_`."""
    return next((name.removeprefix(prefix) for name in classes(element) if name.startswith(prefix)), None)


def find_class(element: Element, name: str) -> Element | None:
    """The first element with this class, at any depth."""
    return next((found for found in element.iter() if has_class(found, name)), None)


def child_with_class(element: Element, name: str) -> Element | None:
    return next((child for child in element if has_class(child, name)), None)


def outermost(element: Element, name: str) -> Iterator[Element]:
    """The descendants with this class, without those inside them."""
    for child in element:
        if has_class(child, name):
            yield child
        elif child.tag != "math":
            yield from outermost(child, name)


def cell_span(cell: Element, attribute: str) -> int:
    """`colspan` or `rowspan`, which a cell written as a `span` has in its class."""
    return span(cell.get(attribute) or class_suffix(cell, f"ltx_{attribute}_"))


def all_text(element: Element) -> str:
    return " ".join("".join(element.itertext()).split())
