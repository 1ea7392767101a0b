"""Tell an OCR file from a paper's source or any other file of the same suffix."""

import re
from pathlib import PurePath

HEAD_BYTES = 16_384

_HOCR = ("hocr", re.compile(rb"""class\s*=\s*["']?[\w\s-]{0,80}\bocr_page\b|name\s*=\s*["']?ocr-capabilities""", re.I))
_ALTO = ("alto", re.compile(rb"<(?:[\w.-]+:)?alto[\s>]", re.I))
_TEXTRACT = ("textract", re.compile(rb'"(?:BlockType|DocumentMetadata)"\s*:|"Blocks"\s*:\s*\['))
_CANDIDATES = {
    ".html": (_HOCR,),
    ".htm": (_HOCR,),
    ".xhtml": (_HOCR,),
    ".xml": (_ALTO, _HOCR),
    ".json": (_TEXTRACT,),
}
_BY_SUFFIX = {".hocr": "hocr", ".alto": "alto"}
_NAMED_FORMAT = re.compile(r"(?:[._-](?:hocr|alto|textract|ocr|png|jpe?g|tiff?|pdf))+$", re.IGNORECASE)

OCR_SUFFIXES = (*_BY_SUFFIX, *_CANDIDATES)


def ocr_format(name: str, head: bytes) -> str | None:
    """`hocr`, `alto` or `textract`, or None for any other file. `head` is the file's first HEAD_BYTES, or more."""
    suffix = PurePath(name).suffix.lower()
    # Without its zero bytes, the markup of a UTF-16 file is ASCII too.
    head = head[:HEAD_BYTES].replace(b"\0", b"")
    found = (kind for kind, sign in _CANDIDATES.get(suffix, ()) if sign.search(head))
    return _BY_SUFFIX.get(suffix) or next(found, None)


def scan_stem(name: str) -> str:
    """What an image and its OCR file have in common: `p1` of `p1.png`, `p1.png.hocr` and `p1-alto.xml`."""
    return _NAMED_FORMAT.sub("", PurePath(name).stem)
