"""Plain-text pairs from scans that come with OCR files: hOCR, ALTO or Textract JSON.

    ocr_format(name, head)                  "hocr", "alto", "textract" or None, from a file's name and its first
                                            HEAD_BYTES. Only names that end in OCR_SUFFIXES can have a format.
    build_scan(ocr_files, images, dpi=96)   a `PageResult` for every page of one document. Both arguments map file
                                            names to bytes; `images` are PNG, JPEG or TIFF files, or PDFs.

Importing this package is cheap. `build_scan` loads the parsers and image libraries when it is called.
"""

from collections.abc import Iterator, Mapping

from dataset_builder.results import PageResult
from dataset_builder.scans.formats import HEAD_BYTES, OCR_SUFFIXES, ocr_format

__all__ = ["HEAD_BYTES", "OCR_SUFFIXES", "build_scan", "ocr_format"]


def build_scan(ocr_files: Mapping[str, bytes], images: Mapping[str, bytes], *, dpi: int = 96) -> Iterator[PageResult]:
    """A result for every page, in the natural order of the images' names (`2.png` before `10.png`).

    An OCR file goes with the image of the same name, or else the pages of both sides go together in order.
    Raises PaperError if a file cannot be read, or if the OCR files are not these images'.
    """
    from dataset_builder.scans.pairs import scan_results

    return scan_results(ocr_files, images, dpi)
