"""Build one paper into a folder of its own. This runs in the workers."""

from __future__ import annotations

import hashlib
import pickle
import shutil
from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from pathlib import Path

import msgspec

from dataset_builder import pipeline
from dataset_builder.discover.files import read_file
from dataset_builder.discover.names import is_pdf
from dataset_builder.discover.pairing import Paper
from dataset_builder.document import Document, Metadata, Part
from dataset_builder.errors import PaperError
from dataset_builder.readers import READERS
from dataset_builder.runner.isolation import Limits, run_isolated
from dataset_builder.runner.recipe import recipe_of
from dataset_builder.source import Source
from dataset_builder.store import layout
from dataset_builder.store.identity import SplitRule, describe
from dataset_builder.store.records import DocumentRecord, Entry, InputFile, Status, encode
from dataset_builder.store.writer import write_page

# Imported once here, and not again in the fork of every paper. numpy.unique imports numpy.ma on its first call.
for _module in ("numpy.ma", *(reader.module for reader in READERS)):
    import_module(_module)

_UNPAIRED = ("no_pdf", "no_source")


@dataclass(frozen=True, slots=True)
class JobSettings:
    root: Path
    scratch: Path
    dpi: int
    rule: SplitRule
    limits: Limits


def build_paper(settings: JobSettings, job: tuple[Paper, Metadata]) -> tuple[str, Path]:
    """Returns the paper's name, and a folder that holds its pages or the record of its failure."""
    paper, supplied = job
    recipe = recipe_of(paper, settings.root, settings.dpi)
    source = recipe.files[0] if paper.source else None
    pdf = recipe.files[-1] if len(paper.pdfs) == 1 and not paper.guessed else None
    entry = Entry(DocumentRecord(doc=paper.doc, status=Status.BUILT, source=source, pdf=pdf), recipe)
    # Ray runs a job again if its node is lost, so the folder may exist.
    folder = _emptied(settings.scratch / layout.digest(paper.doc))
    try:
        entry = run_isolated(partial(_build, paper, entry, folder), Path(paper.files[0]).name, settings.limits)
    except PaperError as error:
        _emptied(folder)
        entry = _refused(entry, error)
    (folder / layout.ENTRY).write_bytes(encode(describe(entry, supplied, settings.rule)))
    return paper.doc, folder


def _emptied(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    return folder


def _refused(entry: Entry, error: PaperError) -> Entry:
    status = Status.UNPAIRED if error.reason in _UNPAIRED else Status.FAILED
    return replace(entry, document=replace(entry.document, status=status, reason=error.reason, message=error.message))


def _build(paper: Paper, entry: Entry, folder: Path) -> Entry:
    record, files = entry.document, entry.recipe.files
    if paper.source is None or record.source is None:
        raise PaperError("no_source", f"{Path(paper.pdfs[0]).name}: no source has this name")
    source = Source(Path(paper.source))
    packed = {replace(files[0], member=name): data for name, data in source.packed.items() if is_pdf(name)}
    if not packed and not paper.pdfs:
        raise PaperError("no_pdf", f"{source.name}: found no PDF for it")
    document = pickle.loads(Path(paper.parsed).read_bytes()) if paper.parsed else _only_document(source)
    record = replace(
        record,
        source=replace(record.source, member=source.member),
        source_kind=source.reader.kind,
        unknown=dict(sorted(document.unknown.items())),
    )
    pdfs = packed or {file: read_file(Path(pdf)) for file, pdf in zip(files[1:], paper.pdfs, strict=True)}
    pdf = _choose(document, pdfs, paper.guessed and not packed, source.name)
    results = pipeline.build_pages(document, pdfs[pdf], _display_name(pdf), dpi=entry.recipe.dpi)
    pages = tuple(write_page(folder, page) for page in results)
    record = replace(record, pdf=pdf, pages=len(pages), kept=sum(page.reason is None for page in pages))
    return Entry(record, entry.recipe, document.metadata, _text_hash(document), pages=pages)


def _only_document(source: Source) -> Document:
    documents = source.documents()
    if len(documents) != 1:
        raise PaperError("several_papers", f"{source.name}: it holds {len(documents)} articles; unpack it")
    return documents[0]


def _choose(document: Document, pdfs: dict[InputFile, bytes], guessed: bool, source: str) -> InputFile:
    if len(pdfs) == 1 and not guessed:
        return next(iter(pdfs))
    by_name = {file.member or file.path: file for file in pdfs}
    try:
        return by_name[pipeline.choose_pdf(document, {name: pdfs[file] for name, file in by_name.items()})]
    except PaperError as error:
        if guessed:
            raise PaperError("no_pdf", f"{source}: no PDF has its name, and none beside it prints it") from error
        raise PaperError(error.reason, f"{source}: {error}") from error


def _display_name(file: InputFile) -> str:
    name = Path(file.path).name
    return f"{name}: {file.member}" if file.member else name


def _text_hash(document: Document) -> str:
    """Of all but the byline, whose date changes each time that a source is converted."""
    blocks = [block for block in document.blocks if block.part is not Part.BYLINE]
    return hashlib.sha256(msgspec.json.encode(blocks)).hexdigest()
