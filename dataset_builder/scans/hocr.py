"""Read hOCR, as Tesseract, OCRopus, Kraken and ABBYY's converters write it."""

import re
import warnings
from collections.abc import Iterator
from statistics import fmean

from bs4 import BeautifulSoup, Tag

from dataset_builder.scans.reading import OcrLine, OcrPage, Word, make_word, page_size

_WORDS = ("ocrx_word", "ocr_word")
_LINES = ("ocr_line", "ocrx_line")
_BLOCKS = {"ocr_par", "ocr_carea", "ocrx_block"}
_RUNNING = {"ocr_pageno", "ocr_footer"}
"""Not `ocr_header`, which Tesseract also gives to the headings of sections."""
_PROPERTY = re.compile(r'\s*(\w+)((?:"[^"]*+"|[^;])*+);?')


def read_hocr(data: bytes) -> list[OcrPage]:
    """Raises ValueError for a file that is damaged."""
    with warnings.catch_warnings(action="ignore"):
        soup = BeautifulSoup(data, "lxml")
    # An HTML parser closes whatever is open, so a file that was cut short would pass for a shorter page.
    if soup.html and b"<html" in (text := data.replace(b"\0", b"").lower()) and b"</html" not in text:
        raise ValueError("it is cut short")
    return [_page(page) for page in soup.find_all(class_="ocr_page")]


def _page(page: Tag) -> OcrPage:
    box = _numbers(page, "bbox")
    blocks: dict[int, int] = {}
    lines = []
    for element, words in _lines(page):
        around = [element, *element.parents]
        block = next((tag for tag in around if _BLOCKS.intersection(tag.get_attribute_list("class"))), None)
        running = any(_RUNNING.intersection(tag.get_attribute_list("class")) for tag in around)
        number = None if block is None else blocks.setdefault(id(block), len(blocks))
        height = next(iter(_numbers(element, "x_size")), None)
        lines.append(OcrLine(tuple(words), number, running, _baseline(element), height))
    return OcrPage(tuple(lines), page_size(*box[2:]) if len(box) == 4 else None)


def _lines(page: Tag) -> Iterator[tuple[Tag, list[Word]]]:
    """A line is whatever holds words: Tesseract has several classes for it. Some engines write no words."""
    lines: dict[int, tuple[Tag, list[Word]]] = {}
    for element in page.find_all(class_=[*_WORDS, *_LINES]):
        is_word = not set(_WORDS).isdisjoint(element.get_attribute_list("class"))
        if not is_word and element.find(class_=list(_WORDS)):
            continue
        line = next((tag for tag in element.parents if tag.get("class")), page) if is_word else element
        if text := _text(element, is_word=is_word):
            word = make_word(text, _numbers(element, "bbox"), _confidence(element) or _confidence(line))
            lines.setdefault(id(line), (line, []))[1].append(word)
    yield from lines.values()


def _text(element: Tag, *, is_word: bool) -> str:
    """Without the other readings that an engine may list for a word or for each of its characters."""
    if len(element.contents) > 1:
        for other in [*element.find_all("del"), *element.find_all(id=re.compile("^(?:lstm_choices|timestep|symbol)_"))]:
            other.extract()
    return element.get_text(strip=is_word).strip()


def _confidence(element: Tag) -> float | None:
    if word := _numbers(element, "x_wconf"):
        return word[0] / 100 or 1e-9
    characters = _numbers(element, "x_confs") or _numbers(element, "x_conf")
    # Kraken rates characters from 0 to 1, and the standard from 0 to 100.
    return (fmean(characters) / (100 if max(characters) > 1 else 1) or 1e-9) if characters else None


def _baseline(line: Tag) -> float | None:
    """At the middle of the line."""
    box, polynomial = _numbers(line, "bbox"), _numbers(line, "baseline")
    if len(box) != 4 or len(polynomial) != 2:
        return None
    return box[3] + polynomial[1] + polynomial[0] * (box[2] - box[0]) / 2


def _numbers(element: Tag, name: str) -> list[float]:
    values = dict(_PROPERTY.findall(str(element.get("title", ""))))
    try:
        return [float(value) for value in values.get(name, "").replace(",", " ").split()]
    except ValueError:
        raise ValueError(f"its {name} '{values[name].strip()[:40]}' is not a list of numbers") from None
