"""Read a dataset: its pairs in any order, its documents, and the result of every page."""

import json
from array import array
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from os import PathLike
from pathlib import Path
from typing import BinaryIO, overload

import msgspec

from dataset_builder.errors import TorroneError, check_choice
from dataset_builder.files import hash_file, read_archive, read_file, read_label
from dataset_builder.results import PageBlock, PageResult, Scores
from dataset_builder.scans import OCR_SUFFIXES
from dataset_builder.store import layout
from dataset_builder.store.records import SPLITS, DocumentRecord, Entry, Header, IndexRow, InputFile, decode

NOUGAT_IMAGES = "arxiv"
"""The folder beside an index in which Nougat's trainer looks for images."""


@dataclass(frozen=True, slots=True)
class Pair:
    doc: str
    page: int
    split: str
    image: Path
    markdown: str
    blocks: tuple[PageBlock, ...] = ()
    scores: Scores | None = None
    """None in an index made by Nougat."""
    ocr_label: bool = False
    """The label is an OCR engine's plain text, not a source's markup."""


class Dataset(Sequence[Pair]):
    """The kept pairs of a dataset, or of one split. It holds no open file, so it can be sent to other processes.

    `path` is a dataset's folder, one of its indexes, or an index or a folder of indexes made by Nougat. `pdfs` is where
    to look for PDFs that no longer lie where they did.
    """

    def __init__(
        self, path: str | PathLike[str], split: str | None = None, *, pdfs: str | PathLike[str] | None = None
    ) -> None:
        path = Path(path)
        if split is not None:
            check_choice("split", split, SPLITS)
        self.root = (path.parent if path.is_file() else path).resolve()
        self.header: Header | None = layout.read_header(self.root)
        """None for Nougat's indexes."""
        if self.header and self.header.totals is None:
            raise TorroneError(f"{path}: its build has not ended; finish it, or run `torrone index` on what is there")
        named = [path.name] if path.is_file() else [f"{name}.jsonl" for name in SPLITS if split in (None, name)]
        self._indexes = [self.root / name for name in named if (self.root / name).is_file()]
        if not self._indexes:
            raise TorroneError(f"{path}: not a dataset; it has no {' or '.join(named)}")
        self._pdfs = Path(pdfs) if pdfs else None

    def __len__(self) -> int:
        return self._starts[-1]

    @overload
    def __getitem__(self, position: int) -> Pair: ...
    @overload
    def __getitem__(self, position: slice) -> list[Pair]: ...
    def __getitem__(self, position: int | slice) -> Pair | list[Pair]:
        if isinstance(position, slice):
            return [self[each] for each in range(len(self))[position]]
        position = range(len(self))[position]
        which = bisect_right(self._starts, position) - 1
        row = position - self._starts[which]
        with self._indexes[which].open("rb") as file:
            file.seek(self._offsets[which][row])
            return self._pair(file.readline(), self._indexes[which], row + 1)

    def __iter__(self) -> Iterator[Pair]:
        for index in self._indexes:
            with index.open("rb") as file:
                yield from (self._pair(line, index, number) for number, line in enumerate(file, 1) if line.strip())

    def documents(self) -> Iterator[DocumentRecord]:
        """Every input of the whole dataset, whether or not it was built. Nougat's indexes record none."""
        if self.header:
            with (self.root / layout.DOCUMENT_INDEX).open("rb") as file:
                for number, line in enumerate(file, 1):
                    try:
                        yield decode(line, DocumentRecord)
                    except ValueError as error:
                        raise TorroneError(f"{file.name}, line {number}: damaged ({error})") from error

    def document(self, doc: str) -> DocumentRecord:
        return self._entry(doc).document

    def pages(self, doc: str) -> list[PageResult]:
        """Every page of a document, the rejected ones with their draft and mismatches. Images stay on disk."""
        folder = self.root / layout.document_folder(doc)
        return [
            page if page.reason else replace(page, markdown=read_label(folder / layout.label_name(page.page)))
            for page in self._entry(doc).pages
        ]

    def image(self, doc: str, page: int) -> Path:
        """The image of a kept page."""
        return self.root / layout.document_folder(doc) / layout.image_name(page)

    def pdf(self, doc: str) -> bytes:
        """The very PDF that a document was built from."""
        wanted = self.document(doc).pdf
        if wanted is None:
            raise TorroneError(f"{doc}: it has no PDF")
        return self._read(wanted, doc)

    def scan(self, doc: str) -> dict[str, bytes]:
        """The page images or the PDF that a document with OCR labels was built from, by name."""
        files = [file for file in self._entry(doc).recipe.files if not file.path.lower().endswith(OCR_SUFFIXES)]
        return {Path(file.path).name: self._read(file, doc) for file in files}

    def _read(self, wanted: InputFile, doc: str) -> bytes:
        changed = None
        for path in self._places(wanted.path):
            if hash_file(path) == wanted.sha256:
                return read_archive(path)[wanted.member] if wanted.member else read_file(path)
            changed = changed or path
        if changed:
            raise TorroneError(f"{changed}: not the file that {doc} was built from; its hash differs")
        raise TorroneError(f"{doc}: {wanted.path} is not where it was; name the folder that holds it with --pdfs")

    def _places(self, recorded: str) -> Iterator[Path]:
        if (self.root / recorded).is_file():
            yield self.root / recorded
        yield from map(Path, self._moved_files.get(Path(recorded).name, ()))

    @cached_property
    def _moved_files(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in self._pdfs.rglob("*") if self._pdfs else ():
            if path.is_file():
                found[path.name].append(str(path))
        return found

    def _entry(self, doc: str) -> Entry:
        if entry := layout.read_entry(self.root / layout.document_folder(doc)):
            return entry
        raise TorroneError(f"{self.root}: it has no document {doc}")

    @cached_property
    def _offsets(self) -> list[array[int]]:
        return [_line_offsets(index) for index in self._indexes]

    @cached_property
    def _starts(self) -> list[int]:
        return list(accumulate(map(len, self._offsets), initial=0))

    def _pair(self, line: bytes, index: Path, number: int) -> Pair:
        try:
            fields = json.loads(line)
            name = Path(fields["image"])
            if self.header is None and "scores" not in fields:
                # Nougat names an image <paper>/<page>.png, and its `meta` is not a list of blocks.
                image = self.root / name if (self.root / name).exists() else self.root / NOUGAT_IMAGES / name
                page = int(name.stem) if name.stem.isdecimal() else number
                ocr_label = fields.get("ocr_label") is True
                return Pair(name.parent.as_posix(), page, index.stem, image, fields["markdown"], ocr_label=ocr_label)
            if name.is_absolute() or ".." in name.parts:
                raise ValueError("its image lies outside the dataset")
            row = msgspec.convert(fields, IndexRow)
            image = self.root / name
            return Pair(row.doc, row.page, index.stem, image, row.markdown, row.meta, row.scores, row.ocr_label)
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            raise TorroneError(f"{index}, line {number}: not a row of an index ({error})") from error


def _line_offsets(index: Path) -> array[int]:
    with index.open("rb") as file:
        if (offsets := _mapped_offsets(layout.seek_map(index))) and _is_last_line(file, offsets[-1]):
            return offsets
        file.seek(0)
        offsets, position = array("q"), 0
        for line in file:
            if line.strip():
                offsets.append(position)
            position += len(line)
    return offsets


def _mapped_offsets(seek_map: Path) -> array[int]:
    try:
        return array("q", json.loads(seek_map.read_bytes()) if seek_map.is_file() else ())
    except (ValueError, TypeError, OverflowError) as error:
        raise TorroneError(f"{seek_map}: not a JSON array of offsets; delete it to do without") from error


def _is_last_line(file: BinaryIO, offset: int) -> bool:
    """If not, the index was edited after its seek map was written."""
    file.seek(max(offset - 1, 0))
    return (offset == 0 or file.read(1) == b"\n") and bool(file.readline().strip()) and not file.read(1)
