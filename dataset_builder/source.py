"""Read one source on its own, without a PDF."""

from __future__ import annotations

from collections.abc import Mapping
from os import PathLike
from pathlib import Path

from dataset_builder.discover import names
from dataset_builder.discover.files import read_archive, read_file
from dataset_builder.document import Document
from dataset_builder.errors import PaperError
from dataset_builder.markup.writer import write
from dataset_builder.readers import reader_for


class Source:
    """A source file, or the archive of one paper."""

    def __init__(self, path: Path) -> None:
        self.packed = read_archive(path) if names.is_archive(path.name) else {}
        """An archive's sources and PDFs."""
        self.member = _article_member(self.packed, path.name) if names.is_archive(path.name) else None
        self.name = f"{path.name}: {self.member}" if self.member else path.name
        self.reader = reader_for(self.name)
        self._path = path

    def documents(self) -> list[Document]:
        """Several for an article set."""
        return self.reader.read(self.packed[self.member] if self.member else read_file(self._path), self.name)


def source_markup(path: str | PathLike[str]) -> str:
    return "\n\n".join(write(document.blocks).rstrip("\n") for document in Source(Path(path)).documents())


def _article_member(packed: Mapping[str, bytes], archive: str) -> str:
    sources = names.main_sources([name for name in packed if names.is_source(name)], names.without_suffix(archive))
    printed = {names.stem(name) for name in packed if names.is_pdf(name)}
    sources = [name for name in sources if names.stem(name) in printed] or sources
    if not sources:
        raise PaperError("unsupported_source", f"{archive}: it holds no JATS XML or LaTeXML HTML")
    if len(sources) > 1:
        raise PaperError("several_papers", f"{archive}: it holds {len(sources)} sources; unpack it into a folder")
    return sources[0]
