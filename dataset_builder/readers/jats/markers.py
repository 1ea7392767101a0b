"""The marker that each item of a list is printed with."""

from collections.abc import Iterator

from lxml.etree import _Element as Element

from dataset_builder.readers.jats.vocabulary import text_of

_ROMAN = (
    *((1000, "m"), (900, "cm"), (500, "d"), (400, "cd"), (100, "c"), (90, "xc"), (50, "l")),
    *((40, "xl"), (10, "x"), (9, "ix"), (5, "v"), (4, "iv"), (1, "i")),
)


def item_markers(element: Element) -> Iterator[tuple[Element, str | None]]:
    """An item of a `simple` list has no marker unless it has a label."""
    kind = element.get("list-type", "bullet")
    for number, item in enumerate(element.iterchildren("list-item"), _first_number(element)):
        if label := text_of(item.find("label")):
            yield item, label if any(char.isalnum() for char in label) else "*"
        else:
            yield item, None if kind == "simple" else list_marker(kind, number)


def _first_number(element: Element) -> int:
    earlier = element.get("continued-from")
    if not earlier:
        return 1
    number = 1
    for other in reversed(list(element.getroottree().iter("list"))):
        if earlier and other is not element and other.get("id") == earlier:
            number += len(other.findall("list-item"))
            earlier = other.get("continued-from")
    return number


def list_marker(kind: str, number: int) -> str:
    if kind in ("order", "ordered", "number", "arabic"):
        return f"{number}."
    if kind.startswith("alpha"):
        numeral = chr(ord("a") + (number - 1) % 26)
    elif kind.startswith("roman"):
        numeral = ""
        for value, letters in _ROMAN:
            count, number = divmod(number, value)
            numeral += letters * count
    else:
        return "*"
    return f"{numeral.upper() if kind.endswith('upper') else numeral}."
