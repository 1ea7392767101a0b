"""A paper's files, as discovery finds them. Paths are strings, because a run may hold millions of them."""

from dataclasses import dataclass


@dataclass(slots=True)
class Paper:
    doc: str
    source: str | None
    """A source file, an archive, a LaTeX project's folder or a scan's first OCR file. None for a lone PDF."""
    pdfs: tuple[str, ...] = ()
    """Where there are several, the content decides."""
    guessed: bool = False
    """No name ties the PDFs to the source, so it is no error if none fits."""
    parsed: str | None = None
    """For an article of a set, the file that holds its pickled `Document`."""
    ocr_format: str | None = None
    """For a scan."""
    parts: tuple[str, ...] = ()
    """A scan's other OCR files, and its images."""
    reader_version: str = ""
    """For a source that a reader of the user's may read."""

    @property
    def files(self) -> tuple[str, ...]:
        return (self.source, *self.parts, *self.pdfs) if self.source else self.pdfs
