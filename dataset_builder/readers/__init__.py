"""Readers turn a source file into a `Document`. A new kind of source is one more row of `READERS`."""

from __future__ import annotations

from dataclasses import dataclass
from importlib import import_module
from pathlib import PurePath

from dataset_builder.document import Document
from dataset_builder.errors import PaperError


@dataclass(frozen=True, slots=True)
class Reader:
    kind: str
    suffixes: tuple[str, ...]
    module: str
    """Imported on first use."""
    function: str
    """It takes the file's bytes and name, and returns a `Document` or a list of them."""

    def read(self, data: bytes, name: str) -> list[Document]:
        found = getattr(import_module(self.module), self.function)(data, name)
        return [found] if isinstance(found, Document) else list(found)


READERS = (
    Reader("latexml", (".html", ".htm", ".xhtml"), "dataset_builder.readers.latexml", "read_latexml"),
    Reader("jats", (".xml", ".nxml"), "dataset_builder.readers.jats", "read_jats"),
)

SOURCE_SUFFIXES = tuple(suffix for reader in READERS for suffix in reader.suffixes)


def reader_for(name: str) -> Reader:
    for reader in READERS:
        if PurePath(name).suffix.lower() in reader.suffixes:
            return reader
    raise PaperError("unsupported_source", f"{name}: not a source that can be read ({', '.join(SOURCE_SUFFIXES)})")
