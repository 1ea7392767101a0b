"""Read ALTO, versions 1 to 4."""

from collections.abc import Iterator
from dataclasses import replace
from statistics import fmean

from lxml.etree import _Element as Element

from dataset_builder.readers.safe_xml import parse
from dataset_builder.scans.reading import OcrLine, OcrPage, Word, make_word, page_size


def read_alto(data: bytes, name: str) -> list[OcrPage]:
    """Raises ValueError for a file that is damaged."""
    root, _ = parse(data, name)
    # Whatever the unit, a page that states its size needs no more than proportions.
    in_pixels = (root.findtext("Description/MeasurementUnit") or "mm10").strip().lower() == "pixel"
    return [_page(page, in_pixels=in_pixels) for page in root.iter("Page")]


def _page(page: Element, *, in_pixels: bool) -> OcrPage:
    size = page_size(_number(page, "WIDTH", 0), _number(page, "HEIGHT", 0))
    if size is None and not in_pixels:
        raise ValueError("a Page has no WIDTH and HEIGHT, and is not measured in pixels")
    # The standard rates words from 0 to 1. Some engines write percentages.
    full_marks = 100 if any(_number(word, "WC", 0) > 1 for word in page.iter("String")) else 1
    lines = []
    for number, block in enumerate(page.iter("TextBlock")):
        running = next(block.iterancestors("TopMargin", "BottomMargin"), None) is not None
        for line in block.iterchildren("TextLine"):
            if words := list(_words(line, full_marks)):
                if line.find("HYP") is not None and not words[-1].text.endswith("-"):
                    words[-1] = replace(words[-1], text=words[-1].text + "-")
                lines.append(OcrLine(tuple(words), number, running))
    return OcrPage(tuple(lines), size)


def _words(line: Element, full_marks: int) -> Iterator[Word]:
    for string in line.iterchildren("String"):
        if text := string.get("CONTENT", "").strip():
            placed = string if "HPOS" in string.attrib else line
            left, top, width, height = (_number(placed, side) for side in ("HPOS", "VPOS", "WIDTH", "HEIGHT"))
            yield make_word(text, (left, top, left + width, top + height), _confidence(string, full_marks))


def _confidence(string: Element, full_marks: int) -> float | None:
    if string.get("WC"):
        return _number(string, "WC") / full_marks
    # A digit for each character, from 0 for sure to 9 for unsure.
    doubts = [int(digit) for digit in string.get("CC", "") if digit in "0123456789"]
    return 1 - fmean(doubts) / 9 if doubts else None


def _number(element: Element, attribute: str, default: float | None = None) -> float:
    value = element.get(attribute)
    if not value and default is not None:
        return default
    try:
        return float((value or "").replace(",", "."))
    except ValueError:
        raise ValueError(f"line {element.sourceline}: {attribute} of {element.tag!s} is not a number") from None
