"""The records that a dataset's JSON files hold. docs/dataset.md describes them for users."""

import json
from dataclasses import dataclass, field
from enum import StrEnum

import msgspec

from dataset_builder.document import Metadata
from dataset_builder.results import PageBlock, PageResult, Scores

FORMAT = "torrone"
FORMAT_VERSION = 1
SPLITS = ("train", "validation", "test")


class Status(StrEnum):
    BUILT = "built"
    DUPLICATE = "duplicate"
    FAILED = "failed"
    UNPAIRED = "unpaired"


@dataclass(frozen=True, slots=True)
class InputFile:
    path: str
    """Relative to the dataset."""
    sha256: str | None
    """Of the file at `path`, or for LaTeX on disk of its whole project. None if it could not be read."""
    member: str | None = None
    """The name inside the file, if that is an archive or a project's folder."""


@dataclass(frozen=True, slots=True, kw_only=True)
class DocumentRecord:
    """A row of documents.jsonl."""

    doc: str
    status: Status
    reason: str | None = None
    message: str | None = None
    split: str | None = None
    title: str | None = None
    doi: str | None = None
    licence: str | None = None
    arxiv_id: str | None = None
    pmcid: str | None = None
    source_kind: str | None = None
    ocr_label: bool = False
    """Its labels are an OCR engine's plain text, not a source's markup."""
    source: InputFile | None = None
    pdf: InputFile | None = None
    typeset: bool = False
    """The PDF was made from its LaTeX, and lies in the dataset."""
    pages: int = 0
    kept: int = 0
    unknown: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Recipe:
    """All that a document's pages depend on."""

    builder: str
    dpi: int
    files: tuple[InputFile, ...]
    """The source, a scan's other files, then every PDF that was considered."""


@dataclass(frozen=True, slots=True)
class Entry:
    """A document's meta.json."""

    document: DocumentRecord
    recipe: Recipe
    found: Metadata = field(default_factory=Metadata)
    """What the source itself says."""
    text_sha256: str | None = None
    split_rule: str | None = None
    pages: tuple[PageResult, ...] = ()
    """A kept page's label and image are files of their own, and are left empty here."""


@dataclass(frozen=True, slots=True)
class IndexRow:
    """A row of a split's index. Nougat's rows have only the first three fields."""

    image: str
    markdown: str
    meta: tuple[PageBlock, ...]
    doc: str
    page: int
    scores: Scores
    ocr_label: bool = False


@dataclass(slots=True)
class Totals:
    documents: dict[str, int] = field(default_factory=dict)
    """By status."""
    pages: int = 0
    kept: int = 0
    rejected: dict[str, int] = field(default_factory=dict)
    """By reason."""
    splits: dict[str, int] = field(default_factory=lambda: dict.fromkeys(SPLITS, 0))
    """Kept pages."""

    def add(self, document: DocumentRecord, pages: tuple[PageResult, ...]) -> None:
        self.documents[document.status] = self.documents.get(document.status, 0) + 1
        if document.status is Status.BUILT and document.split:
            self.pages += document.pages
            self.kept += document.kept
            self.splits[document.split] += document.kept
            for page in pages:
                if page.reason:
                    self.rejected[page.reason] = self.rejected.get(page.reason, 0) + 1


@dataclass(frozen=True, slots=True)
class DatasetSettings:
    dpi: int
    split_rules: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Header:
    """dataset.json."""

    format: str
    version: int
    settings: DatasetSettings
    totals: Totals | None = None
    """None while the indexes do not match the documents."""


def encode(record: object, indent: int | None = None) -> bytes:
    """One line of ASCII, so that no reader splits it at a Unicode line separator or trips over a file's name."""
    return json.dumps(msgspec.to_builtins(record), indent=indent).encode() + b"\n"


def decode[Record](data: bytes, kind: type[Record]) -> Record:
    """Raises ValueError."""
    return msgspec.convert(json.loads(data), kind)
