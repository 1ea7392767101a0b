"""The page images of a scan, from image files or PDFs, and which page of OCR goes with each."""

import re
from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from math import isfinite

from PIL import Image

from dataset_builder.errors import PaperError
from dataset_builder.images import MAX_PIXELS, count_frames, is_image, read_frame
from dataset_builder.pdf.reading import MAX_PAGES, open_pdf
from dataset_builder.pdf.render import render
from dataset_builder.scans.alto import read_alto
from dataset_builder.scans.formats import ocr_format, scan_stem
from dataset_builder.scans.hocr import read_hocr
from dataset_builder.scans.reading import OcrPage
from dataset_builder.scans.textract import read_textract

_PAGE_INCHES = (4, 24)
"""A resolution that gives the longer side another length is a program's default, and not the scanner's."""
_USUAL_INCHES = 11


@dataclass(frozen=True, slots=True)
class Sheet:
    image: Image.Image
    inches: tuple[float, float]
    own_pixels: bool
    """Whether the image is the scan as it was saved, and no rendering of a PDF."""

    def size_at(self, dpi: int) -> tuple[int, int]:
        return max(round(self.inches[0] * dpi), 1), max(round(self.inches[1] * dpi), 1)

    def at(self, dpi: int) -> Image.Image:
        return self.image.resize(self.size_at(dpi), Image.Resampling.LANCZOS, reducing_gap=3)


def natural_order(names: Mapping[str, bytes]) -> list[str]:
    def key(name: str) -> tuple[list[str], str]:
        return [part.zfill(20) if part.isdecimal() else part for part in re.split(r"(\d+)", name.casefold())], name

    return sorted(names, key=key)


def read_ocr(data: bytes, name: str) -> list[OcrPage]:
    kind = ocr_format(name, data)
    if kind is None:
        raise PaperError("unsupported_source", f"{name}: not hOCR, ALTO or Textract JSON")
    try:
        pages = read_hocr(data) if kind == "hocr" else read_alto(data, name) if kind == "alto" else read_textract(data)
    except ValueError as error:
        raise PaperError("unreadable_ocr", f"{name}: a damaged OCR file: {error}") from error
    if not pages:
        raise PaperError("unreadable_ocr", f"{name}: the OCR file has no pages")
    return pages


def ocr_by_page(ocr_files: Mapping[str, bytes], images: Mapping[str, bytes]) -> list[OcrPage | None]:
    """For each page of the images, its OCR. It is None where other images have a file of their own and this has not."""
    read = {name: read_ocr(ocr_files[name], name) for name in natural_order(ocr_files)}
    counts = {name: _count(images[name], name) for name in natural_order(images)}
    if sum(counts.values()) > MAX_PAGES:
        raise PaperError("too_large", f"{next(iter(counts))}: the scan has over {MAX_PAGES:,} pages")
    by_stem = {scan_stem(name).casefold(): name for name in read}
    stems = [scan_stem(name).casefold() for name in counts]
    if len(by_stem) == len(read) and len(set(stems)) == len(stems) and by_stem.keys() <= set(stems):
        groups = [
            ([by_stem[stem]] if stem in by_stem else [], [name]) for stem, name in zip(stems, counts, strict=True)
        ]
    else:
        groups = [(list(read), list(counts))]
    pages: list[OcrPage | None] = []
    for ocr_names, image_names in groups:
        own, count = [page for name in ocr_names for page in read[name]], sum(counts[name] for name in image_names)
        if own and len(own) != count:
            message = f"{named(ocr_names)}: OCR of {len(own)} page(s), but {named(image_names)} has {count}"
            raise PaperError("wrong_image", message)
        pages += own or [None] * count
    return pages


def named(names: list[str]) -> str:
    return " to ".join(dict.fromkeys((*names[:1], *names[-1:]))) or "the scan"


def _count(data: bytes, name: str) -> int:
    if is_image(name):
        return count_frames(data, name)
    with open_pdf(data, name) as pdf:
        return len(pdf)


def read_sheets(images: Mapping[str, bytes], dpi: int) -> Iterator[Sheet]:
    """A PDF is rendered at `dpi`."""
    for name in natural_order(images):
        data = images[name]
        if is_image(name):
            frames = (read_frame(data, name, index) for index in range(count_frames(data, name)))
            yield from (Sheet(frame, _inches(frame), own_pixels=True) for frame in frames)
            continue
        with open_pdf(data, name) as pdf:
            for page in pdf:
                with closing(page):
                    width, height = (max(points, 1) / 72 for points in page.get_size())
                    pixels = render(page, min(dpi, int((MAX_PIXELS / (width * height)) ** 0.5)))
                # Programs that wrap a scan in a PDF often give each pixel a point.
                scale = _USUAL_INCHES / max(width, height) if max(width, height) > _PAGE_INCHES[1] else 1
                yield Sheet(Image.fromarray(pixels), (width * scale, height * scale), own_pixels=False)


def _inches(image: Image.Image) -> tuple[float, float]:
    across, down = map(float, image.info.get("dpi", (0, 0)))
    if isfinite(across + down) and across > 0 and down > 0:
        inches = image.width / across, image.height / down
        if _PAGE_INCHES[0] <= max(inches) <= _PAGE_INCHES[1]:
            return inches
    scale = _USUAL_INCHES / max(image.size)
    return image.width * scale, image.height * scale
