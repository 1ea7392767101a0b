"""Group a folder's OCR files into scans, each with its page images or its PDF."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from dataset_builder import names
from dataset_builder.discover.grades import head_of
from dataset_builder.discover.paper import Paper
from dataset_builder.images import is_image
from dataset_builder.scans.formats import ocr_format, scan_stem

_PAGE_NUMBER = re.compile(r"(?:(?<![a-z])(?:page|pg|p|img|image|scan))?[\s._-]?(?<!\d)\d*$", re.IGNORECASE)


@dataclass(slots=True)
class _Named:
    """Files under the name of their page, and under that of their series: `book_07.png` is `book_07` of `book`."""

    pages: dict[str, str]
    series: dict[str, list[str]]

    @classmethod
    def of(cls, paths: Iterable[str]) -> _Named:
        """Of several files for one page, the first counts."""
        named = cls({}, defaultdict(list))
        for path in paths:
            if named.pages.setdefault(scan_stem(path).casefold(), path) == path:
                named.series[_series(path).casefold()].append(path)
        return named


def find_scans(ocr_files: Sequence[str], files: Sequence[str]) -> list[Paper]:
    """`files` may be their images or PDFs. A scan's `doc` is empty where its files have only page numbers for names."""
    formats = {path: ocr_format(path, head_of(path)) for path in ocr_files}
    ocr = _Named.of(sorted(ocr_files, key=lambda path: (formats[path] or "", path)))
    pdfs = _Named.of(filter(names.is_pdf, files))
    images = _Named.of(sorted(filter(is_image, files), key=_lossy_last))

    def scan(doc: str, own: Sequence[str], pictures: Sequence[str] = (), pdf: str | None = None) -> Paper:
        return Paper(doc, own[0], (pdf,) if pdf else (), ocr_format=formats[own[0]], parts=(*own[1:], *pictures))

    scans = [
        scan(scan_stem(path), [path], pdf=pdfs.pages[page]) for page, path in ocr.pages.items() if page in pdfs.pages
    ]
    for series, paths in ocr.series.items():
        rest = [path for path in paths if scan_stem(path).casefold() not in pdfs.pages]
        # One file may cover all pages of `report2020`, whose own name ends in a number.
        whole = [path for path in rest if scan_stem(path).casefold() in images.series.keys() - {series}]
        scans += (scan(scan_stem(path), [path], images.series[scan_stem(path).casefold()]) for path in whole)
        if not (rest := [path for path in rest if path not in whole]):
            continue
        own = [images.pages[page] for path in rest if (page := scan_stem(path).casefold()) in images.pages]
        if len(own) == len(rest) and (series not in pdfs.pages or len(own) == len(images.series[series]) > 1):
            scans.append(scan(_series(rest[0]), rest, images.series[series]))
        elif series in pdfs.pages:
            scans.append(scan(_series(rest[0]), rest, pdf=pdfs.pages[series]))
        elif own:
            # OCR without its image must not cost the other pages.
            scans.append(
                scan(_series(rest[0]), [each for each in rest if scan_stem(each).casefold() in images.pages], own)
            )
            scans += (scan(scan_stem(path), [path]) for path in rest if scan_stem(path).casefold() not in images.pages)
        elif series in images.series:
            scans.append(scan(_series(rest[0]), rest, images.series[series]))
        elif len(ocr.series) == 1 and len(images.series) == 1 and not pdfs.pages:
            scans.append(scan("", rest, list(images.pages.values())))
        else:
            scans.append(scan(_series(rest[0]) if rest[1:] else scan_stem(rest[0]), rest))
    return scans


def has_pages(scan: Paper) -> bool:
    return bool(scan.pdfs) or any(map(is_image, scan.parts))


def _series(path: str) -> str:
    return _PAGE_NUMBER.sub("", scan_stem(path), count=1).rstrip(" ._-")


def _lossy_last(path: str) -> tuple[bool, str]:
    return path.lower().endswith((".jpg", ".jpeg")), path
