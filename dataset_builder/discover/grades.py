"""Which files are sources, and which of one paper's sources gives the best labels."""

import re
from collections.abc import Callable
from contextlib import suppress
from enum import IntEnum, auto
from pathlib import Path

from dataset_builder import names
from dataset_builder.readers import HTML, JATS, MARKDOWN, MMD, Readers
from dataset_builder.scans import HEAD_BYTES, OCR_SUFFIXES, ocr_format

_LATEXML = re.compile(rb"ltx_(?:document|page_)|Generated [^<>]{0,80}by LaTeXML")
_JATS = re.compile(rb"<(?:\w+:)?(?:article|pmc-articleset)[\s>/]")


class Grade(IntEnum):
    """The best comes first."""

    OWN = auto()
    JATS = auto()
    LATEXML = auto()
    LATEX = auto()
    ARCHIVE = auto()
    MMD = auto()
    MARKDOWN = auto()
    HTML = auto()
    OCR = auto()
    OTHER_XML = auto()

    @property
    def is_surely_a_paper(self) -> bool:
        """The other kinds are as often notes, listings or metadata."""
        return self <= Grade.ARCHIVE


def grade_of(name: str, read_head: Callable[[], bytes], readers: Readers) -> Grade | None:
    """None for what is no source. Only HTML, XML and JSON are looked into."""
    if readers.own_for(name):
        return Grade.OWN
    if names.is_tex(name) or names.is_archive(name):
        return Grade.LATEX if names.is_tex(name) else Grade.ARCHIVE
    head = read_head()[:HEAD_BYTES] if name.lower().endswith(OCR_SUFFIXES) else b""
    if ocr_format(name, head):
        return Grade.OCR
    reader = readers.find(name)
    # A file that is empty or cannot be read is taken for a source, so that its fault is reported.
    head = head.replace(b"\0", b"")
    if reader is HTML:
        return Grade.LATEXML if not head or _LATEXML.search(head) else Grade.HTML
    if reader is JATS:
        return Grade.JATS if not head or _JATS.search(head) else Grade.OTHER_XML
    return Grade.MMD if reader is MMD else Grade.MARKDOWN if reader is MARKDOWN else None


def head_of(path: str, size: int = HEAD_BYTES) -> bytes:
    """Empty unless it is a regular file that can be read."""
    with suppress(OSError):
        if Path(path).is_file():
            with Path(path).open("rb") as file:
                return file.read(size)
    return b""
