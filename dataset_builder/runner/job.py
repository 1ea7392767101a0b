"""Build one paper into a folder of its own. This runs in the workers."""

import hashlib
import os
import pickle
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from pathlib import Path

import msgspec

from dataset_builder import pipeline
from dataset_builder.discover.paper import Paper
from dataset_builder.document import Document, Metadata, Part
from dataset_builder.errors import PaperError
from dataset_builder.files import MemberLimits, read_file
from dataset_builder.folding import fold
from dataset_builder.images import is_image
from dataset_builder.latex.conversion import Conversion
from dataset_builder.names import is_pdf
from dataset_builder.ocr.need import LEAST_GLYPHS
from dataset_builder.pdf.reading import open_pdf, read_plain_text
from dataset_builder.processes.isolation import Limits, run_isolated
from dataset_builder.readers import JATS, LATEXML, Readers
from dataset_builder.results import PageResult
from dataset_builder.runner.recipe import recipe_of
from dataset_builder.scans import build_scan
from dataset_builder.source import Source
from dataset_builder.store import layout
from dataset_builder.store.identity import SplitRule, describe
from dataset_builder.store.records import DocumentRecord, Entry, InputFile, Status, encode
from dataset_builder.store.writer import write_page

# Imported once here, and not again in the fork of every paper. numpy.unique imports numpy.ma on its first call.
import_module("numpy.ma")
LATEXML.load()
JATS.load()

_UNPAIRED = ("no_pdf", "no_source")


@dataclass(frozen=True, slots=True)
class JobSettings:
    root: Path
    scratch: Path
    dpi: int
    rule: SplitRule
    limits: Limits
    readers: Readers


@dataclass(frozen=True, slots=True)
class _Pairing:
    record: DocumentRecord
    document: Document
    pdf: bytes
    guessed: bool
    """It is no error if the PDF is another paper's."""


def build_paper(settings: JobSettings, job: tuple[Paper, Metadata]) -> tuple[str, Path]:
    """Returns the paper's name, and a folder that holds its pages or the record of its failure."""
    paper, supplied = job
    recipe = recipe_of(paper, settings.root, settings.dpi)
    source = recipe.files[0] if paper.source else None
    pdf = recipe.files[-1] if len(paper.pdfs) == 1 and not paper.guessed else None
    record = DocumentRecord(
        doc=paper.doc, status=Status.BUILT, source=source, pdf=pdf, ocr_label=bool(paper.ocr_format)
    )
    entry = Entry(record, recipe)
    # Ray runs a job again if its node is lost, so the folder may exist.
    shutil.rmtree(folder := settings.scratch / layout.digest(paper.doc), ignore_errors=True)
    folder.mkdir()
    build = partial(_build_scan if paper.ocr_format else partial(_build, settings), paper, entry, folder)
    try:
        entry = run_isolated(build, Path(paper.files[0]).name, settings.limits)
    except PaperError as error:
        # What LaTeX has yielded stays, so that the next try goes on from it.
        for file in folder.iterdir():
            if not file.name.startswith(layout.CONVERTED):
                file.unlink()
        entry = _refused(entry, error)
    (folder / layout.ENTRY).write_bytes(encode(describe(entry, supplied, settings.rule)))
    return paper.doc, folder


def _refused(entry: Entry, error: PaperError) -> Entry:
    status = Status.UNPAIRED if error.reason in _UNPAIRED else Status.FAILED
    return replace(entry, document=replace(entry.document, status=status, reason=error.reason, message=error.message))


def _build(settings: JobSettings, paper: Paper, entry: Entry, folder: Path) -> Entry:
    record = entry.document
    if paper.source is None or record.source is None:
        raise PaperError("no_source", f"{Path(paper.pdfs[0]).name}: no source has this name")
    source = Source(Path(paper.source), settings.readers)
    record = replace(record, source=replace(record.source, member=source.member))
    pair = partial(_pair_latex, settings, folder) if source.project else _pair_source
    for each in pair(source, paper, replace(entry, document=record)):
        assert each.record.pdf
        name = f"{source.name}, typeset" if each.record.typeset else _display_name(each.record.pdf)
        record = replace(each.record, unknown=dict(sorted(each.document.unknown.items())))
        built = Entry(record, entry.recipe, each.document.metadata, _text_hash(each.document))
        try:
            return _with_pages(built, pipeline.build_pages(each.document, each.pdf, name, dpi=entry.recipe.dpi), folder)
        except PaperError as error:
            if not (each.guessed and error.reason == "wrong_pdf"):
                raise
    raise PaperError("no_pdf", f"{source.name}: no PDF has its name, and none beside it prints it")


def _pair_source(source: Source, paper: Paper, entry: Entry) -> Iterator[_Pairing]:
    packed = _packed_pdfs(source, filter(is_pdf, source.packed), entry)
    if not packed and not paper.pdfs:
        raise PaperError("no_pdf", f"{source.name}: found no PDF for it")
    kind, documents = (JATS.kind, [pickle.loads(Path(paper.parsed).read_bytes())]) if paper.parsed else source.read()
    if len(documents) != 1:
        raise PaperError("several_papers", f"{source.name}: it holds {len(documents)} articles; unpack it")
    pdfs, guessed = packed or _loose_pdfs(paper, entry), paper.guessed and not packed
    if pdf := _choose(documents[0], pdfs, guessed, source.name):
        yield _Pairing(replace(entry.document, source_kind=kind, pdf=pdf), documents[0], pdfs[pdf], guessed)


def _pair_latex(settings: JobSettings, folder: Path, source: Source, paper: Paper, entry: Entry) -> Iterator[_Pairing]:
    """The PDF is the one named for the project, or else one in or near it that prints it, or else it is typeset."""
    project, home = source.project, layout.document_folder(paper.doc)
    assert project and paper.source
    conversion = Conversion(project, settings.limits.for_programs, folder, earlier=settings.root / home)
    pdfs = _loose_pdfs(paper, entry)
    if guessed := paper.guessed or not pdfs:
        top = Path(paper.source) if source.member else Path(paper.source).parent
        for name in [] if source.packed else project.prints():
            pdfs[_file(os.path.relpath(top / name, settings.root), project.files[name])] = project.files[name]
        pdfs |= _packed_pdfs(source, project.prints() if source.packed else [], entry)
        # An unused figure must not pass for a scan of the paper.
        pdfs = {file: data for file, data in pdfs.items() if _has_text(data)}
    if not pdfs:
        # TeX fails sooner than LaTeXML, and says better why.
        conversion.pdf()
    (document,) = LATEXML.read(conversion.html(), source.name)
    record = replace(entry.document, source_kind="latex")
    if pdf := _choose(document, pdfs, guessed, source.name):
        yield _Pairing(replace(record, pdf=pdf), document, pdfs[pdf], guessed)
    data = conversion.pdf().read_bytes()
    pdf = _file(f"{home}/{conversion.pdf().name}", data)
    yield _Pairing(replace(record, pdf=pdf, typeset=True, message=conversion.error), document, data, guessed=False)


def _has_text(data: bytes) -> bool:
    with suppress(PaperError), open_pdf(data, "") as pdf:
        return len(fold(read_plain_text(pdf))) >= LEAST_GLYPHS * len(pdf)
    return False


def _build_scan(paper: Paper, entry: Entry, folder: Path) -> Entry:
    name = Path(paper.files[0]).name
    if len(paper.pdfs) != 1 and not any(map(is_image, paper.parts)):
        raise PaperError("no_pdf", f"{name}: found no page images for it, and no one PDF")
    limits, ocr_files, pictures = MemberLimits(name), dict[str, bytes](), dict[str, bytes]()
    for path in map(Path, paper.files):
        limits.add(path.name, len(data := read_file(path)))
        (pictures if is_image(path.name) or is_pdf(path.name) else ocr_files)[path.name] = data
    record = replace(entry.document, source_kind=paper.ocr_format, pdf=entry.recipe.files[-1] if paper.pdfs else None)
    text_hash = hashlib.sha256(b"".join(ocr_files.values())).hexdigest()
    entry = Entry(record, entry.recipe, text_sha256=text_hash)
    try:
        return _with_pages(entry, build_scan(ocr_files, pictures, dpi=entry.recipe.dpi), folder)
    except PaperError as error:
        if paper.guessed and error.reason == "wrong_image":
            raise PaperError("no_pdf", f"{name}: no PDF has its name, and the one beside it is another") from error
        raise


def _with_pages(entry: Entry, results: Iterable[PageResult], folder: Path) -> Entry:
    pages = tuple(write_page(folder, page) for page in results)
    record = replace(entry.document, pages=len(pages), kept=sum(page.reason is None for page in pages))
    return replace(entry, document=record, pages=pages)


def _loose_pdfs(paper: Paper, entry: Entry) -> dict[InputFile, bytes]:
    return {file: read_file(Path(pdf)) for file, pdf in zip(entry.recipe.files[1:], paper.pdfs, strict=True)}


def _packed_pdfs(source: Source, members: Iterable[str], entry: Entry) -> dict[InputFile, bytes]:
    return {replace(entry.recipe.files[0], member=name): source.packed[name] for name in members}


def _file(path: str, data: bytes) -> InputFile:
    return InputFile(path, hashlib.sha256(data).hexdigest())


def _choose(document: Document, pdfs: dict[InputFile, bytes], guessed: bool, source: str) -> InputFile | None:
    """None if they were guessed, and none prints it."""
    if len(pdfs) == 1 and not guessed:
        return next(iter(pdfs))
    by_name = {file.member or file.path: file for file in pdfs}
    try:
        return by_name[pipeline.choose_pdf(document, {name: pdfs[file] for name, file in by_name.items()})]
    except PaperError as error:
        if guessed:
            return None
        raise PaperError(error.reason, f"{source}: {error}") from error


def _display_name(file: InputFile) -> str:
    name = Path(file.path).name
    return f"{name}: {file.member}" if file.member else name


def _text_hash(document: Document) -> str:
    """Of all but the byline, whose date changes each time that a source is converted."""
    blocks = [block for block in document.blocks if block.part is not Part.BYLINE]
    return hashlib.sha256(msgspec.json.encode(blocks)).hexdigest()
